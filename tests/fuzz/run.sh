#!/usr/bin/env bash
# Fuzzes each parser from fresh seeds, under AddressSanitizer and UndefinedBehaviorSanitizer.
# It is a short, seeded run, unless FUZZ_SECONDS gives a time for each.
# shellcheck source=tests/support/doctor.sh
. "$SOURCE_DIR/tests/support/doctor.sh"

clang=${FUZZ_CC:-clang}
flags=(-std=c11 -D_GNU_SOURCE -g -O1 -fno-sanitize-recover=all "-fsanitize=fuzzer,address,undefined")
export G_SLICE=always-malloc G_DEBUG=fatal-criticals

build() {
    echo 'int LLVMFuzzerTestOneInput(void) { return 0; }' | "$clang" "${flags[@]}" -x c - -o probe ||
        skip "no clang with libFuzzer"
    local libraries="--cflags --libs glib-2.0 libelf libzstd liblz4"
    with_flags "$libraries" "$clang" "${flags[@]}" "$SOURCE_DIR"/tests/fuzz/files.c \
        "$SOURCE_DIR"/src/objects/*.c -lstdc++ -o files
    with_flags "$libraries" "$clang" "${flags[@]}" "$SOURCE_DIR"/tests/fuzz/commands.c \
        "$SOURCE_DIR"/src/objects/*.c "$SOURCE_DIR"/src/doctor/{command,parse-*,process,response,support}.c \
        -lstdc++ -o commands

    mkdir -p seeds/{elf,archive,fatbin,cubin,ptx,words}
    cd common
    cp lib.o app.o ../seeds/elf
    nvcc "$arch" -dlink app.o lib.o -o ../seeds/elf/dlink.o
    cc -shared -nostdlib lib.o -o ../seeds/elf/lib.so
    cp lib.o a-member-with-a-long-name.o
    ar rcs ../seeds/archive/lib.a main.o a-member-with-a-long-name.o
    for kind in fatbin cubin ptx; do
        nvcc "$arch" -rdc=true "-$kind" -DLAUNCHES -D'DECLARE=__constant__ int a[2] = {1}' app.cu \
            -o "../seeds/$kind/app"
    done
    nvcc "$arch" -rdc=true -fatbin -Xfatbin -compress=false lib.cu -o ../seeds/fatbin/plain
    echo "-arch=sm_90 -dlink 'a b.o' x.cu -L. -lm -Xlinker -L,/x -Wl,--start-group,-l:y.a -o z" >../seeds/words/a
}
check "the fuzzers build" build

fuzz() {
    [ -x "$1" ] || skip "the fuzzers were not built"
    local limit=-runs=20000
    [ -z "${FUZZ_SECONDS:-}" ] || limit=-max_total_time=$FUZZ_SECONDS
    "./$1" -seed=1 "$limit" -timeout=20 -artifact_prefix="$BUILD_DIR/" "seeds/$2"
}
for format in elf archive fatbin cubin ptx; do
    check "fuzzing $format" fuzz files $format
done
check "fuzzing command lines" fuzz commands words
