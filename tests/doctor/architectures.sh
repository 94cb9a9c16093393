#!/usr/bin/env bash
# Which code serves which architecture: the readers and the CMake package, against nvlink itself.
# shellcheck source=tests/support/tap.sh
. "$SOURCE_DIR/tests/support/tap.sh"

# A pair is served if the code's kernel is in the link's output.
prepare() {
    local version name
    : >empty.cu
    version=$(nvcc -ptx empty.cu -o - | grep '^\.version')
    for name in $(nvcc --list-gpu-code | sed 's/sm_\(.*\)/\1 \1a \1f/'); do
        # CUDA 12's fatbinary mangles PTX that does not begin with a comment, as nvcc's does.
        printf '//\n//\n\n%s\n.target sm_%s\n.address_size 64\n' "$version" "$name" >head.ptx
        { cat head.ptx && echo ".visible .entry has_sm_${name}_() { ret; }"; } >machine.ptx
        { cat head.ptx && echo ".visible .entry has_compute_${name}_() { ret; }"; } >"$name.ptx"
        ptxas -c "-arch=sm_$name" machine.ptx -o "$name.cubin" 2>/dev/null || continue
        fatbinary -64 --device-c "--create=sm_$name.fatbin" "--image3=kind=elf,sm=$name,file=$name.cubin"
        fatbinary -64 --device-c --cmdline=--compile-only "--create=compute_$name.fatbin" \
            "--image3=kind=ptx,sm=$name,file=$name.ptx"
        echo "$name"
    done >targets.txt
    [ "$(wc -l <targets.txt)" -gt 5 ] || fail "too few architectures: $(cat targets.txt)"

    local target code
    while read -r target; do
        for code in *.fatbin; do
            rm -f linked.cubin
            nvlink "-arch=sm_$target" "$code" -o linked.cubin >/dev/null 2>&1 || true
            if grep -qs "has_${code%.*}_" linked.cubin; then
                echo "${code%.*} $target yes"
            else
                echo "${code%.*} $target no"
            fi
        done
    done <targets.txt >nvlink.txt
    expect_text ' yes$' nvlink.txt
    expect_text ' no$' nvlink.txt
}
check "nvlink answers for every pair" prepare

readers_agree() {
    with_flags "--cflags libelf" cc -std=c11 -D_GNU_SOURCE "$SOURCE_DIR/tests/doctor/serves.c" \
        "$SOURCE_DIR/src/objects/arch.c" -o serves
    local release
    release=$(nvlink --version | sed -n 's/.*release \([0-9]*\)\.\([0-9]\).*/\1\2/p')
    cut -d ' ' -f 1,2 nvlink.txt | ./serves "$release" | diff nvlink.txt -
}
check "the readers agree" readers_agree

table_is_current() {
    with_flags "--cflags libelf" cc -std=c11 -D_GNU_SOURCE "$SOURCE_DIR/cmake/generate-served.c" \
        "$SOURCE_DIR/src/objects/arch.c" -o generate
    ./generate | diff "$SOURCE_DIR/cmake/served.txt" -
    sed 's/^/sm_/' targets.txt | while read -r code; do
        expect_text "^$code " "$SOURCE_DIR/cmake/served.txt"
    done
}
check "the table is what its generator prints, and has all that nvcc has" table_is_current

cmake_agrees() {
    command -v cmake >/dev/null || skip "cmake is not installed"
    for code in *.fatbin; do
        sh "$SOURCE_DIR/cmake/write-settings.sh" "${code%.*}.cmake" 1 13.0 "${code%.*}" . . . .
    done
    cat >ask.cmake <<'END'
cmake_minimum_required(VERSION 3.18)
include("${SOURCE_DIR}/cmake/cuddev-check.cmake")
file(STRINGS nvlink.txt lines)
foreach(line IN LISTS lines)
    separate_arguments(line)
    list(GET line 0 code)
    list(GET line 1 target)
    include(./${code}.cmake)
    set_property(GLOBAL PROPERTY _cuddev_served ${_cuddev_served})
    _cuddev_serves(served ${target})
    if(served)
        message("${code} ${target} yes")
    else()
        message("${code} ${target} no")
    endif()
endforeach()
END
    # The package has the table of CUDA 13.0.
    cut -d ' ' -f 1,2 nvlink.txt | ./serves >table.txt
    cmake "-DSOURCE_DIR=$SOURCE_DIR" -P ask.cmake 2>&1 | diff table.txt -
}
check "the CMake package agrees" cmake_agrees
