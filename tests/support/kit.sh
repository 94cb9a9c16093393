# shellcheck shell=bash
# Sourced by the tests of the build kit, which start projects with the installed command.

# shellcheck source=tests/support/link.sh
. "$SOURCE_DIR/tests/support/link.sh"
cp "$SOURCE_DIR"/tests/kit/sources/* .
unset MAKEFLAGS

cuddev() {
    [ -x "$TESTED_BINDIR/cuddev" ] || skip "the cuddev command is not installed"
    "$TESTED_BINDIR/cuddev" "$@"
}

regenerate() {
    command -v libtoolize >/dev/null || skip "there is no Libtool"
    autoreconf --install "$@"
}

settings=(NVCC="$TEST_NVCC" CC="$TEST_CC" NVCCFLAGS="$CUDA_HOST_COMPILER" CUDAARCHS="${arch#*_}")

# install_from FOLDER CONFIGURE-ARGUMENT...
install_from() {
    [ -x "$1/configure" ] || skip "the project was not set up"
    (cd "$1" && ./configure --prefix="$scratch/prefix" "${settings[@]}" \
        NVCCFLAGS="$CUDA_HOST_COMPILER $quick_dialect" "${@:2}" && $MAKE -j2 install) ||
        fail "$(grep -i error "$1/config.log" | tail -n 3)"
}
export PKG_CONFIG_PATH=$scratch/prefix/lib/pkgconfig:$PKG_CONFIG_PATH

need_installed() {
    $PKG_CONFIG --exists "$1" || skip "$1 was not installed"
}
