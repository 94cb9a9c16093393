# shellcheck shell=bash
# Sourced by the tests of the build kit, which start projects with the installed command.

# shellcheck source=tests/support/link.sh
. "$SOURCE_DIR/tests/support/link.sh"
cp "$SOURCE_DIR"/tests/kit/sources/* .
unset MAKEFLAGS DISTCHECK_CONFIGURE_FLAGS

cuddev() {
    [ -x "$TESTED_BINDIR/cuddev" ] || skip "the cuddev command is not installed"
    "$TESTED_BINDIR/cuddev" "$@"
}

# without_complaint COMMAND...: it succeeds, and prints no warning or error on the way.
without_complaint() {
    "$@" 2>"$scratch/complaints.txt" || fail "$(cat "$scratch/complaints.txt")"$'\n'"it failed: $*" >&2
    # Autotools report the files that they add, and Libtool remarks on any DESTDIR.
    ! grep -Ev -e "^[-a-zA-Z.:0-9]+: installing '" -e "^libtool: warning: remember to run 'libtool --finish " \
        "$scratch/complaints.txt" >&2 ||
        fail "unexpected output from: $*" >&2
}

regenerate() {
    command -v libtoolize >/dev/null || skip "there is no Libtool"
    without_complaint autoreconf --install "$@"
}

settings=(NVCC="$TEST_NVCC" CC="$TEST_CC" NVCCFLAGS="$CUDA_HOST_COMPILER" CUDAARCHS="${arch#*_}")

# configure_in FOLDER ARGUMENT...
configure_in() {
    [ -x "$1/configure" ] || skip "the project was not set up"
    without_complaint env -C "$1" ./configure --prefix="$scratch/prefix" "${settings[@]}" \
        NVCCFLAGS="$CUDA_HOST_COMPILER $quick_dialect" "${@:2}"
}

# install_from FOLDER CONFIGURE-ARGUMENT...
install_from() {
    configure_in "$@"
    without_complaint "$MAKE" -C "$1" -j2 install
}
export PKG_CONFIG_PATH=$scratch/prefix/lib/pkgconfig:$PKG_CONFIG_PATH

need_installed() {
    $PKG_CONFIG --exists "$1" || skip "$1 was not installed"
}
