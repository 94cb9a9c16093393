# shellcheck shell=bash
# Sourced by the tests of the cuddev command. Each case starts in a folder of its own, which holds
# the sources, and lib.o, app.o and entry.o (app.cu with entry() for main) compiled with -dc.

# shellcheck source=tests/support/tap.sh
. "$SOURCE_DIR/tests/support/tap.sh"
# shellcheck source=tests/support/findings.sh
. "$SOURCE_DIR/tests/support/findings.sh"

# Printed fixes name plain nvcc and cuddev, and the doctor must be given real programs.
unset -f nvcc cc cxx
PATH=$TESTED_BINDIR:$PATH
plain_flags="$CUDA_HOST_COMPILER -Wno-deprecated-gpu-targets"
export NVCC_PREPEND_FLAGS="$plain_flags $quick_dialect"
unset MAKEFLAGS

arch=$(gpu_arch)
arch=-arch=sm_${arch:-90}
runtime_dir=${CUDA_LDFLAGS#-L}
# shellcheck disable=SC2034 # for the scripts that source this
runtime=("-L${runtime_dir:-/usr/lib}" -lcudadevrt -lcudart_static -ldl -lrt -lpthread)

use_default_dialect() {
    NVCC_PREPEND_FLAGS=$plain_flags
}

dc() {
    nvcc "$arch" -dc -Xcompiler -fPIC "$@"
}

mkdir common
cp "$SOURCE_DIR"/tests/import/sources/* common
cp "$SOURCE_DIR"/tests/doctor/sources/* common
(cd common && dc lib.cu app.cu && dc -DENTRY=entry app.cu -o entry.o && cc -c main.c &&
    ar rcs libtriple.a lib.o) >&2

in_fresh_folder() {
    rm -rf case
    cp -a common case
    cd case || return
    "$@"
}

# scenario FUNCTION: runs it as a test. If it leaves a program ./app, running that is another.
scenario() {
    check "${1//_/ } ${*:2}" in_fresh_folder "$@"
    [ ! -x case/app ] || check "${1//_/ } ${*:2}: the program runs" env -C case LD_LIBRARY_PATH=. ./app
}

diagnoses() {
    finds 1 "error[$1]" -- "${@:2}"
}

is_healthy() {
    finds 0 '' -- "$@"
}

# Pastes the printed fix into a shell. Its last command must then be healthy.
fix_works() {
    printed_fix | sed '$s/^/cuddev doctor -- /' >fix.sh
    expect_text '^cuddev doctor -- [^#]' fix.sh
    sh -ex fix.sh >fixed.txt 2>&1 || fail "$(cat fixed.txt)"
    expect_no_text '^(error|note)\[' fixed.txt
}

is_proved() {
    says '^  proved: '
}

mends() {
    diagnoses "$@"
    fix_works
}

# need_toolkit NVCC_OLDER|NVCC_NEWER
need_toolkit() {
    [ -x "${!1:-}" ] || skip "$1 names no nvcc of another toolkit"
}

need_lto() {
    [ "$CUDA_LINKS_LTO" = yes ] || skip "this toolkit cannot link with -dlto"
}

# shared_library NAME ARGUMENT...: builds libNAME.so, and imports it as libNAME_device.a.
shared_library() {
    nvcc "$arch" -rdc=true -shared -Xcompiler -fPIC -Xlinker -rpath=. "${@:2}" -o "lib$1.so"
    cuddev import -o "lib$1_device.a" "lib$1.so"
}

# program ARGUMENT...: builds ./app, in which the doctor must find nothing wrong.
program() {
    is_healthy nvcc "$arch" -rdc=true -L. -Xlinker -rpath=. "$@" -o app
}

# stops_at_start PATTERN: ./app does, and is then removed so that it is not run as a test.
stops_at_start() {
    refuses "^cuddev: .*$1" ./app
    rm app
}
