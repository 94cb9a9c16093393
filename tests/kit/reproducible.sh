#!/usr/bin/env bash
# Two builds of one tarball, in different folders.
# shellcheck source=tests/support/kit.sh
. "$SOURCE_DIR/tests/support/kit.sh"

build_in() {
    mkdir -p "$1"
    tar -xf same/same-0.1.0.tar.gz -C "$1" --strip-components=1
    DESTDIR=$PWD/$1/root install_from "$1" --enable-static --prefix=/usr \
        {CFLAGS,CXXFLAGS}="-g -O2 -ffile-prefix-map=$PWD/$1=."
}

same_bytes() {
    cuddev init same
    echo 'libsame_device_a_LIBADD = src/more.lto.o
EXTRA_DIST += src/more.cu' >>same/Makefile.am
    echo '__device__ int more(int value) { return value + 1; }' >same/src/more.cu
    regenerate same
    (cd same && ./configure "${settings[@]}" && $MAKE dist) || fail "it made no tarball"
    build_in one
    build_in another/folder
    [ -s one/root/usr/lib/same/libsame_device.a ] || fail "nothing was installed"
    diff -r one/root another/folder/root
    ! grep -rl "$scratch" one/root || fail "these hold the build's path"
}
check "they install the same bytes" same_bytes
