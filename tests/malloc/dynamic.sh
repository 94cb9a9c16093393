#!/usr/bin/env bash
# libcuddev-malloc beside libcuddev-dynamic, whose hooks have the same names.
# shellcheck source=tests/support/malloc.sh
. "$SOURCE_DIR/tests/support/malloc.sh"
read -ra dynamic_flags <<<"$($PKG_CONFIG --cflags libcuddev-dynamic)"

build() {
    compile program.cu "${dynamic_flags[@]}"
    compile part.cu "${dynamic_flags[@]}"
    compile device-library.cu "${dynamic_flags[@]}"
    nvcc "$arch" "$quick_dialect" "${dynamic_flags[@]}" -c device-user.cu
    nvcc "$arch" "$quick_dialect" -I"$($PKG_CONFIG --variable=includedir libcuddev)" -c whole.cu
    cc opener.c -ldl -o opener
    link_with "libcuddev-malloc libcuddev-dynamic" libdevice.so -shared device-library.o
    link_with "libcuddev-malloc libcuddev-dynamic" libone.so -shared part.o
    link_with "libcuddev-dynamic libcuddev-malloc" libtwo.so -shared part.o
    link_with libcuddev-malloc libplain.so -shared part.o
    link_with "libcuddev-dynamic libcuddev-malloc" app program.o whole.o -ldevice
    link_with "libcuddev-dynamic libcuddev-host" user device-user.o -ldevice
}
check "the two packages link together, in either order" build

# Only those of libcuddev-dynamic are strong.
dynamic_hooks_win() {
    for library in libone.so libtwo.so; do
        objdump -d --disassemble=__wrap_cudaLaunchKernel --disassemble=__wrap_cudaGraphAddKernelNode \
            "$library" >code.txt
        expect_text __wrap_cuda code.txt
        expect_no_text 'call.*cuddev_hook_prepare_heap' code.txt
    done
}
check "the hooks of libcuddev-dynamic are the ones in use" dynamic_hooks_win

resolves() {
    LD_LIBRARY_PATH=$library_path "$TESTED_BINDIR/cuddev" doctor user ./libone.so ./libtwo.so >said.txt 2>&1 ||
        fail "$(cat said.txt)"
    expect_no_text '^(error|warning)' said.txt
}
check "the doctor finds no conflict between the copies of malloc" resolves

cases ./app "linked at run time" "${launches[@]}" threads no_launch reset late_limit
check "a launch from a static constructor" quietly AT_START=1 ./app constructor
check "a program without the flags allocates through a library with them" quietly ./user
check "plugins share blocks, and are reopened" quietly ./opener ./libone.so ./libtwo.so
check "also with one that is not linked at run time" quietly ./opener ./libone.so ./libplain.so
