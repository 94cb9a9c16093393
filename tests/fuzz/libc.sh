#!/usr/bin/env bash
# Fuzzes the C library's parser and formatter against glibc.
# shellcheck source=tests/support/tap.sh
. "$SOURCE_DIR/tests/support/tap.sh"
# shellcheck source=tests/support/fuzz.sh
. "$SOURCE_DIR/tests/support/fuzz.sh"

build() {
    need_fuzzer
    fuzz_cc -c -w -I"$SOURCE_DIR/include" "$SOURCE_DIR"/src/libc/*.c "$SOURCE_DIR"/tests/libc/{host,reference}.c
    rm generate-powers.o
    fuzz_cc -I"$SOURCE_DIR/include" "$SOURCE_DIR/tests/fuzz/libc.c" ./*.o -lm -o parser
    fuzz_cc -I"$SOURCE_DIR/include" "$SOURCE_DIR/tests/fuzz/libc.c" ./*.o -lm -o formatter -DFORMATTER
    mkdir -p seeds/{texts,requests}
    for text in -1234.56 0x1.8p-1074 'nan(12)' infinity 9007199254740993.00000000000000000001 \
        2.4703282292062327208828439643411068618252990130716238221279284125033775362510437593264991818e-324 \
        1.797693134862315807937289714053034150799341327100378269361737789828e308 "$(printf %0900d 1)"; do
        printf %s "$text" >"seeds/texts/${text:0:12}"
    done
    printf '\232\231\231\231\231\231\271\077\022\000\100\000\000\002\030\000-08.3llx' >seeds/requests/tenth
}
check "the fuzzers build" build
check "fuzzing the parser" fuzz parser texts
check "fuzzing the formatter" fuzz formatter requests
