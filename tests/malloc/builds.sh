#!/usr/bin/env bash
# libcuddev-malloc under other ways to build a program, and cuddev/heap.hpp.
# shellcheck source=tests/support/malloc.sh
. "$SOURCE_DIR/tests/support/malloc.sh"

nvcc "$arch" "$quick_dialect" -I"$($PKG_CONFIG --variable=includedir libcuddev)" -c whole.cu >&2

with_host_linker() {
    compile program.cu --default-stream=per-thread
    with_flags "--libs libcuddev-malloc" nvcc "$arch" -dlink program.o -o dlink.o
    # shellcheck disable=SC2046,SC2086
    cxx program.o whole.o dlink.o $($PKG_CONFIG --libs libcuddev-malloc) $CUDA_LDFLAGS -lcudart -ldl \
        -lpthread -o separate
}
check "separate steps link, with g++ and the shared runtime" with_host_linker
cases ./separate "per-thread streams" "${launches[@]}" reset

# starts_with LINKER: a program with a device link, and one without.
starts_with() {
    command -v "ld.$1" >/dev/null || skip "ld.$1 is not installed"
    link_with libcuddev-malloc "by-$1" -Xcompiler=-fuse-ld="$1" idle.o
    quietly "./by-$1"
    link_with libcuddev-malloc "by-$1" -Xcompiler=-fuse-ld="$1" --no-device-link plain.o
    quietly "./by-$1"
}
echo '__global__ void make(int **made) { *made = new int; } int main() {}' >idle.cu
echo 'int main(void) { return 0; }' >plain.c
{ compile idle.cu && cc -c plain.c; } >&2
for linker in gold lld mold; do
    check "programs from $linker start" starts_with $linker
done

with_lto() {
    [ "$CUDA_LINKS_LTO" = yes ] || skip "this toolkit cannot link with -dlto"
    with_flags "--cflags --libs libcuddev-malloc" nvcc "$arch" -std=c++17 -dlto program.cu whole.o -ldl \
        -lpthread -o lto
}
run_lto() {
    [ -e lto ] || skip "it was not built"
    quietly ./lto names
}
check "-dlto links" with_lto
check "-dlto runs" run_lto

with_launch() {
    compile device-user.cu
    compile device-library.cu
    link_with "libcuddev-malloc libcuddev-launch" launching device-user.o device-library.o
}
check "it links beside libcuddev-launch" with_launch
check "a kernel that is launched by a kernel allocates" quietly ./launching

one_line() {
    with_flags "--cflags --libs libcuddev-malloc" nvcc "$arch" "$quick_dialect" -Werror=all-warnings \
        own-calloc.cu -o own
}
check "a program that has its own calloc and no malloc links in one line" one_line
check "and keeps its own" quietly ./own

# own_realloc QUALIFIERS: as people write it, without the C library's noexcept.
own_realloc() {
    printf '%s\n' '#include <stdlib.h>' '#ifdef __CUDA_ARCH__' \
        "$1 void *realloc(void *, size_t bytes) { return malloc(bytes); }" '#endif' \
        '__global__ void grow(void **block) { *block = realloc(*block, 9); } int main() {}' >own.cu
    with_flags "--cflags --libs libcuddev-malloc" nvcc "$arch" "$quick_dialect" own.cu -o own
    ./own
}
check "its own realloc needs no noexcept" own_realloc __device__
check "nor does an inline one" own_realloc 'inline __device__'

with_containers() {
    with_flags "--cflags --libs libcuddev" nvcc "$arch" -std=c++20 --expt-relaxed-constexpr \
        -Xcompiler=-fno-exceptions containers.cu -o containers
}
check "heap.hpp: std::vector takes the allocator" with_containers
check "heap.hpp: the owner, the vectors and the objects work" quietly ./containers

owner_throws() {
    with_flags "--cflags --libs libcuddev-host" cxx -std=c++11 -Wall -Wextra -Wpedantic -Werror owner.cc -o owner
    run ./owner
    says 'cuddev_heap_create: a heap has 1 MiB to 1 TiB'
}
check "heap.hpp: the owner throws the library's message" owner_throws

host_cannot_allocate() {
    echo '#include <cuddev/heap.hpp>
        int *ints(cuddev::allocator<int> from) { return from.allocate(1); }' >on-host.cu
    refuses 'only device code can allocate' with_flags "--cflags libcuddev" nvcc "$arch" "$quick_dialect" -c on-host.cu
}
check "heap.hpp: host code cannot allocate" host_cannot_allocate

# The static library passes the package on, and the program's own file gets -rdc by that.
with_cmake() {
    command -v cmake >/dev/null || skip "cmake is not installed"
    cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.20)
project(test LANGUAGES CXX CUDA)
find_package(cuddev REQUIRED)
add_library(boxes STATIC device-library.cu)
target_link_libraries(boxes PRIVATE cuddev::malloc PUBLIC cuddev::host)
add_executable(by-cmake device-user.cu)
target_link_libraries(by-cmake PRIVATE boxes)
END
    env -u CXXFLAGS -u LDFLAGS -u MAKEFLAGS CUDACXX="$TEST_NVCC" CUDAHOSTCXX="${CUDA_HOST_COMPILER#-ccbin=}" \
        cmake -S . -B build -DCMAKE_CUDA_ARCHITECTURES="${arch#-arch=sm_}" -DCMAKE_CUDA_STANDARD=14 \
        -Dcuddev_DIR="$TESTED_LIBDIR/cmake/cuddev"
    MAKEFLAGS='' cmake --build build
    nm build/by-cmake >symbols.txt
    expect_text ' [Tt] cuddev_override_symbol' symbols.txt
    expect_text ' [TtWw] __wrap_cudaLaunchKernel' symbols.txt
}
run_cmake() {
    [ -e build/by-cmake ] || skip "it was not built"
    quietly build/by-cmake
}
check "CMake: cuddev::malloc links" with_cmake
check "CMake: the program runs" run_cmake
