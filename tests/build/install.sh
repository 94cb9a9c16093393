#!/usr/bin/env bash
# Installing, uninstalling and rebuilding.
# shellcheck source=tests/support/tap.sh
. "$SOURCE_DIR/tests/support/tap.sh"

unset MAKEFLAGS
make_here() {
    $MAKE --no-print-directory -C build "$@"
}

build() {
    copy_sources
    mkdir build
    (cd build && ../source/configure --prefix=/opt/first --with-cuda-arch=80-real --disable-tools \
        NVCC="$TEST_NVCC" CC="$TEST_CC" NVCCFLAGS="$CUDA_HOST_COMPILER" CFLAGS=-O0 CXXFLAGS=-O0) ||
        fail "configure failed"
    make_here -j4
    make_here >idle.log
    expect_no_text 'NVCC|CCLD' idle.log
}
check "a parallel build outside the source tree leaves nothing to do" build

# install_with MAKE-ARGUMENT...: installs under ./root, and writes the .pc file's text to pc.txt.
install_with() {
    rm -rf root
    make_here install DESTDIR="$PWD/root" "$@"
    find root -name libcuddev-host.pc -exec cat {} + >pc.txt
}

destdir() {
    install_with
    expect_text '^prefix=/opt/first$' pc.txt
    expect_text '-rpath=' pc.txt
    find root ! -type d >files.txt
    expect_text '^root/opt/first/lib/cuddev/libcuddev_device.a$' files.txt
    expect_no_text '\.la$' files.txt
    make_here uninstall DESTDIR="$PWD/root"
    find root ! -type d -o -name '*cuddev*' >files.txt
    expect_no_text . files.txt
}
check "DESTDIR install, and an uninstall that leaves nothing" destdir

rpath_is_absent() {
    install_with "$@"
    expect_text '^Libs: .*-lcuddev' pc.txt
    expect_no_text 'rpath|/opt/first' pc.txt
}
check "no rpath for /usr/lib" rpath_is_absent prefix=/usr
check "no rpath for a multiarch folder" rpath_is_absent prefix=/usr libdir=/usr/lib/x86_64-linux-gnu
check "no rpath when it is disabled" rpath_is_absent prefix=/opt/second CUDDEV_RPATH=no

header_dependencies() {
    touch source/src/heap/run.h
    make_here -j4 libcuddev_device.a libcuddev_device_lto.a >rebuild.log
    expect_text 'NVCC +src/heap/run.rdc.o' rebuild.log
    expect_text 'NVCC +src/heap/malloc.lto.o' rebuild.log
    expect_no_text 'pool.rdc.o' rebuild.log
}
check "device code is rebuilt when a header changes, and only then" header_dependencies

reconfigured() {
    (cd build && ../source/configure --with-cuda-arch=90-real NVCC="$TEST_NVCC" \
        NVCCFLAGS="$CUDA_HOST_COMPILER" CPPFLAGS="-I$PWD/../old -DPAIR=a,b") || fail "configure failed"
    make_here libcuddev_device.a >again.log
    expect_text 'NVCC +src/heap/pool.rdc.o' again.log
}
mkdir -p old/cuddev
echo '#error an installed header was preferred' >old/cuddev/heap.h
check "new settings rebuild device code, from the source's own headers" reconfigured
