#!/usr/bin/env bash
# Random histories over random graphs of libraries, which tests/dynamic/histories makes and judges.
# GRAPHS lists the graphs' seeds, and HISTORIES is how many each one gets. IR_GRAPHS lists those
# with LTO IR, compiler options and functions' statics.

# shellcheck source=tests/support/dynamic.sh
. "$SOURCE_DIR/tests/support/dynamic.sh"

generator=$SOURCE_DIR/tests/dynamic/histories
read -ra graphs <<<"${GRAPHS:-0 1}"
export PYTHONDONTWRITEBYTECODE=1

build_graphs() {
    # shellcheck disable=SC2086
    python3 "$generator/check.py" build "${graphs[@]}" --arch="${gpu:-90}" -- \
        $TEST_NVCC $CUDA_HOST_COMPILER "$quick_dialect" "${cflags[@]}" "${libs[@]}"
}
check "the graphs build" build_graphs

run_histories() {
    LD_LIBRARY_PATH=$library_path python3 "$generator/check.py" run "${graphs[@]}" "$@"
}

# sanitized ASAN|TSAN FIRST-SEED
# The stand-in runs each kernel from the loaded images, and stops where an invariant is broken.
sanitized() {
    local name=$1_CFLAGS linker=$BUILD_DIR/tests/dynamic/linker-$1.so flags
    [ -f "$linker" ] || skip "the compiler lacks that sanitizer"
    read -ra flags <<<"${!name}"
    stand_in_flags="-g ${!name}" build_stand_in
    cc "${flags[@]}" "$generator/runner.c" -ldl -o runner
    export ASAN_OPTIONS=verify_asan_link_order=0
    run_histories --first="$2" --histories="${HISTORIES:-5}" --preload="$PWD/stand-in.so $linker"
}
check "on the stand-in, under AddressSanitizer" sanitized ASAN 0
check "on the stand-in, under ThreadSanitizer" sanitized TSAN 1000

# one_history GRAPH SEED
one_history() {
    graphs=("$1")
    build_graphs
    build_stand_in
    cc "$generator/runner.c" -ldl -o runner
    run_histories --first="$2" --histories=1 --preload="$PWD/stand-in.so"
}
check "what is compiled again for its constants keeps within a kernel's registers" one_history 8 1003
check "a declared plugin needs no link when it meets an equal template" one_history 7 1004

on_a_gpu() {
    need_gpu
    cc "$generator/runner.c" -ldl -o runner
    run_histories --histories="${HISTORIES:-20}"
}
check "on a GPU" on_a_gpu

inlined_on_a_gpu() {
    need_gpu
    read -ra graphs <<<"${IR_GRAPHS:-100 101}"
    build_graphs
    cc "$generator/runner.c" -ldl -o runner
    run_histories --histories="${HISTORIES:-8}"
}
check "with -dlto, on a GPU" inlined_on_a_gpu
