# shellcheck shell=bash
# Sourced by the fuzz tests. Each run is short and seeded, unless FUZZ_SECONDS gives a time for it.

# fuzz_cc ARGUMENT...: the compiler, with libFuzzer, AddressSanitizer and UndefinedBehaviorSanitizer.
fuzz_cc() {
    "${FUZZ_CC:-clang}" -std=c11 -D_GNU_SOURCE -g -O1 -fno-sanitize-recover=all \
        -fsanitize=fuzzer,address,undefined "$@"
}

need_fuzzer() {
    echo 'int LLVMFuzzerTestOneInput(void) { return 0; }' | fuzz_cc -x c - -o probe ||
        skip "no clang with libFuzzer"
}

# fuzz PROGRAM SEEDS
fuzz() {
    [ -x "$1" ] || skip "the fuzzers were not built"
    local limit=-runs=20000
    [ -z "${FUZZ_SECONDS:-}" ] || limit=-max_total_time=$FUZZ_SECONDS
    "./$1" -seed=1 "$limit" -timeout=20 -artifact_prefix="$BUILD_DIR/" "seeds/$2"
}
