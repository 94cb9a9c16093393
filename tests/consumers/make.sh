#!/usr/bin/env bash
# The examples for plain Make and for Autotools.
# shellcheck source=tests/consumers/support.sh
. "$SOURCE_DIR/tests/consumers/support.sh"

check "Make: says that the package is missing" refuses 'libcuddev was not found' \
    "$MAKE" -C examples/05-make PKG_CONFIG=false
check "Make: links" "$MAKE" -C examples/05-make ARCH="$arch" NVCCFLAGS="$CUDA_HOST_COMPILER"
check "Make: runs" prints 'Every list matches' examples/05-make/adjacency-lists

with_autotools() {
    need autoreconf automake
    autoreconf -i examples/06-autotools
    mkdir build
    cd build || return
    ../examples/06-autotools/configure NVCCFLAGS="$arch $CUDA_HOST_COMPILER" LDFLAGS=-Wl,--as-needed
    $MAKE
}
check "Autotools: links" with_autotools
check "Autotools: runs" prints 'up to 1000\.25\.' build/sum
