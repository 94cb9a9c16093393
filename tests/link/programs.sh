#!/usr/bin/env bash
# The ways to build a program from the installed tree.
# shellcheck source=tests/support/link.sh
. "$SOURCE_DIR/tests/support/link.sh"

in_steps() {
    with_flags "--cflags libcuddev" nvcc "$arch" -dc app.cu
    with_flags "--libs libcuddev" nvcc "$arch" app.o -o app
}
builds_and_runs "separate compile and link" in_steps

# shellcheck disable=SC2086
and_runtime() { "$@" $CUDA_LDFLAGS -lcudart_static -ldl -lrt -lpthread; }
host_linker() {
    with_flags "--cflags libcuddev" nvcc "$arch" -dc app.cu
    with_flags "--libs libcuddev" nvcc "$arch" -dlink app.o -o dlink.o
    with_flags "--libs libcuddev" and_runtime cxx app.o dlink.o -o app
}
builds_and_runs "nvcc -dlink, then g++" host_linker

# Finding the shared runtime is the user's business.
runtime_dir=${CUDA_LDFLAGS#-L}
builds_and_runs "-cudart shared" one_line "$arch" -cudart shared -Xlinker "-rpath=${runtime_dir:-/}"
builds_and_runs "-G" one_line "$arch" -G
builds_and_runs "-maxrregcount" one_line "$arch" -maxrregcount=32

# The host linker searches a system folder by itself, as it does LIBRARY_PATH. nvlink does neither.
system_folder() {
    export PKG_CONFIG_SYSTEM_LIBRARY_PATH=$TESTED_LIBDIR LIBRARY_PATH=$TESTED_LIBDIR
    $PKG_CONFIG --libs libcuddev >libs.txt
    expect_no_text "-L$TESTED_LIBDIR( |\$)" libs.txt
    one_line "$arch"
}
builds_and_runs "libdir is a system folder" system_folder

builds_and_runs "plain C99" with_flags "--cflags --libs libcuddev-host" \
    cc -std=c99 -pedantic-errors -Wall -Wextra -Werror host-only.c -o app

rm -f app
check "first example: links" with_flags "$all" \
    nvcc "$arch" "$SOURCE_DIR/examples/01-adjacency-lists.cu" -o app
check "first example: runs" example_runs 'Every list matches'

rm -f app
check "growth example: links" with_flags "$all" \
    nvcc "$arch" "$SOURCE_DIR/examples/13-grow-and-retry.cu" -o app
check "growth example: runs" example_runs '^1048576 of 1048576 sequences are right'
