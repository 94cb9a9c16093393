# shellcheck shell=bash
# Sourced by the test scripts. It reports TAP, and gives each script a scratch folder to work in.
# The environment comes from AM_TESTS_ENVIRONMENT.

unset LD_LIBRARY_PATH
export LC_ALL=C
# The command, Meson and printed fixes find their tools here, and must get the configured toolkit's.
PATH=$(dirname "${TEST_NVCC##* }"):$PATH
export PKG_CONFIG_PATH=$TESTED_LIBDIR/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
scratch=$(mktemp -d)
cd "$scratch" || exit 1
tap_count=0
trap 'echo "1..$tap_count"; rm -rf "$scratch"' EXIT

# check NAME COMMAND...
# The command stops at its first failure. Status 77 is a skip, whose reason is its last line.
check() {
    local name=$1 status
    shift
    [[ $name =~ ${ONLY_CHECKS:-.} ]] || return 0
    (
        set -e
        "$@"
    ) >"$scratch/check.log" 2>&1 </dev/null
    status=$?
    tap_count=$((tap_count + 1))
    case $status in
    0) echo "ok $tap_count - $name" ;;
    77) echo "ok $tap_count - $name # SKIP $(tail -n 1 "$scratch/check.log")" ;;
    *)
        echo "not ok $tap_count - $name"
        tail -n 40 "$scratch/check.log" | sed 's/^/# /'
        ;;
    esac
}

skip() {
    echo "$1"
    exit 77
}

fail() {
    echo "$1"
    exit 1
}

# expect_text PATTERN FILE, and its opposite. The pattern is an extended regular expression.
expect_text() {
    grep -Eq -e "$1" "$2" || fail "$(cat "$2")"$'\n'"expected: $1"
}

expect_no_text() {
    local status=0
    grep -E -e "$1" "$2" || status=$?
    [ $status != 0 ] || fail "not expected: $1"
    [ $status = 1 ] || fail "cannot search $2 for: $1"
}

# refuses PATTERN COMMAND...
refuses() {
    local pattern=$1
    shift
    ! "$@" >"$scratch/refusal.log" 2>&1 || fail "it succeeded: $*"
    expect_text "$pattern" "$scratch/refusal.log"
}

# For tests that compile many tiny files: C++17's standard headers would double the time.
# shellcheck disable=SC2034 # for the scripts that source this
quick_dialect=-std=c++14

# The compilers that configure found. Each may be several words.
# shellcheck disable=SC2086
nvcc() { command $TEST_NVCC $CUDA_HOST_COMPILER -Wno-deprecated-gpu-targets "$@"; }
# shellcheck disable=SC2086
cc() { command $TEST_CC "$@"; }
# shellcheck disable=SC2086
cxx() { command $TEST_CXX "$@"; }

# with_flags "PKG-CONFIG ARGUMENTS" COMMAND...: the command, followed by what pkg-config prints.
with_flags() {
    local query=$1 flags
    shift
    # shellcheck disable=SC2086
    flags=$($PKG_CONFIG $query)
    # shellcheck disable=SC2086
    "$@" $flags
}

# leaves_alone FOLDER COMMAND...: it writes nothing there, not even for a moment. Unlike a read-only
# folder, this also holds root to account.
leaves_alone() {
    find "$1" -printf '%p %C@\n' >"$scratch/before.txt"
    "${@:2}"
    find "$1" -printf '%p %C@\n' | diff "$scratch/before.txt" - || fail "it wrote in $1"
}

# Fills ./source. The real source tree may be configured in place, and must not be touched.
copy_sources() {
    mkdir source
    MAKEFLAGS='' $MAKE -C "$BUILD_DIR" distdir distdir="$PWD/source" >/dev/null
}

gpu_arch() {
    nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | head -n 1 | tr -dc 0-9
}

# major_version NVCC...
major_version() {
    "$@" --version | sed -n 's/.*release \([0-9]*\)\..*/\1/p'
}

need_limit_of_shared_memory() {
    # shellcheck disable=SC2086
    (($(major_version command $TEST_NVCC) >= 13)) || skip "the nvlink of CUDA 12 accepts this link"
}
