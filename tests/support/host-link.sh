# shellcheck shell=bash
# Sourced by the tests of the host link. Each case starts in an empty folder, and most need no CUDA.

# shellcheck source=tests/support/tap.sh
. "$SOURCE_DIR/tests/support/tap.sh"
# shellcheck source=tests/support/findings.sh
. "$SOURCE_DIR/tests/support/findings.sh"

unset -f nvcc cc cxx
unset MAKEFLAGS LIBRARY_PATH
PATH=$TESTED_BINDIR:$PATH
export NVCC_PREPEND_FLAGS="$CUDA_HOST_COMPILER -Wno-deprecated-gpu-targets $quick_dialect"
# shellcheck disable=SC2034 # for the scripts that source this
toolkit=${CUDA_LDFLAGS#-L}

in_empty_folder() {
    rm -rf case
    mkdir case
    cd case || return
    "$@"
}

scenario() {
    check "${1//_/ } ${*:2}" in_empty_folder "$@"
}

need() {
    command -v "$1" >/dev/null || skip "$1 is not installed"
}

# object NAME.SUFFIX TEXT FLAG...: writes the source, and compiles it to NAME.o.
object() {
    local compiler=gcc
    [[ $1 != *.cu ]] || compiler=nvcc
    echo "$2" >"$1"
    $compiler -c "$1" "${@:3}" -o "${1%.*}.o"
}

# library PATH TEXT FLAG...: makes an archive or a shared library from C, and leaves nothing else.
library() {
    mkdir -p "$(dirname "$1")"
    object member.c "$2" -fPIC
    case $1 in
    *.a) ar rcs "$1" member.o ;;
    *) gcc -shared member.o "-Wl,-soname,${1##*/}" "${@:3}" -o "$1" ;;
    esac
    rm member.c member.o
}

# calls NAME: main.o, which calls that C function.
calls() {
    object main.c "int $1(void); int main(int count, char **words) { return count > 1 ? $1() : 0; }"
}

# fails_with "CODE..." COMMAND...: the command fails, and these codes are all that the doctor reports.
fails_with() {
    local status=0
    cuddev doctor -- "${@:2}" >said.txt 2>&1 || status=$?
    cat said.txt
    [ $status = 1 ] || fail "exit status $status"
    [ "$(sed -En 's/^(error|note)\[([^]]*)\].*/\2/p' said.txt | xargs)" = "$1" ] ||
        fail "expected only: $1"
    expect_no_text '^warning\[' said.txt
}

is_healthy() {
    cuddev doctor -- "$@" >healthy.txt 2>&1 || fail "$(cat healthy.txt)"
    expect_no_text '^(error|warning|note)\[' healthy.txt
}

# The fix is proved, and pasted into a shell it makes ./app.
links() {
    fails_with "$@"
    expect_no_text '^  unproved: ' said.txt
    printed_fix | sh -ex
    [ -e app ]
}

# The same, and the program runs.
mends() {
    links "$@"
    ./app
}
