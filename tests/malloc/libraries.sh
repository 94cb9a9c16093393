#!/usr/bin/env bash
# libcuddev-malloc in libraries and plugins: all of a process's binaries have one heap.
# shellcheck source=tests/support/malloc.sh
. "$SOURCE_DIR/tests/support/malloc.sh"

build() {
    compile part.cu
    compile part-user.cu
    cc opener.c -ldl -o opener
    link_with libcuddev-malloc libown.so -shared part.o
    link_with libcuddev-malloc libshared.so -shared --cudart=shared part.o
    link_with libcuddev-malloc user part-user.o --cudart=shared -lshared
}
check "libraries link" build

exports_no_hook() {
    nm -D --defined-only libown.so >symbols.txt
    expect_text part_make symbols.txt
    expect_no_text 'cuddev|__wrap_|alloc|free' symbols.txt
}
check "they export nothing of ours" exports_no_hook

check "a program frees its library's block" quietly ./user
check "a program launches its library's kernel by address" quietly ./user by-address
check "plugins with a runtime each share blocks, and are reopened" quietly ./opener ./libown.so ./libshared.so
check "the same in the other order" quietly ./opener ./libshared.so ./libown.so

reports_after_plugins() {
    run CUDDEV_MALLOC_CHECK=1 ./opener ./libown.so ./libshared.so
    says 'faults: 0'
    says 'leaked blocks: 0'
}
check "the report outlives the plugin that made the heap" reports_after_plugins
