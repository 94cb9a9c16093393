#!/usr/bin/env bash
# The C library from the installed tree, and what it costs a program.
# shellcheck source=tests/support/link.sh
. "$SOURCE_DIR/tests/support/link.sh"

builds_and_runs "host and device, with launch bounds" with_flags "$all" \
    nvcc "$arch" -Werror all-warnings libc.cu -o app
builds_and_runs "with --use_fast_math" with_flags "$all" nvcc "$arch" --use_fast_math libc.cu -o app
with_lto() {
    [ "$CUDA_LINKS_LTO" = yes ] || skip "this toolkit cannot link with -dlto"
    with_flags "--cflags --libs libcuddev-lto" nvcc "$arch" -dlto libc.cu -o app
}
builds_and_runs "with -dlto" with_lto

gencode=()
for name in $archs; do
    gencode+=("-gencode=arch=compute_${name#*_},code=$name")
done

most() {
    grep -Eo "[0-9]+ $1" usage.log | sort -n | tail -n 1 | tr -dc 0-9
}

# Prints a kernel for each function that a header declares. Each takes its arguments from memory.
kernel_for_each() {
    local header
    echo '#include <cuddev.h>'
    echo 'struct anything { void *at; template <class T> __device__ operator T() const { return *(T *)at; } };'
    for header in charconv ctype stdio stdlib string; do
        tr -d '\n' <"$($PKG_CONFIG --variable=includedir libcuddev)/cuddev/$header.h" |
            grep -Eo 'CUDDEV_HOST_DEVICE [^;]*' | sed -E 's/ CUDDEV_PRINTF.*//; s/\(\*compare\)\([^)]*\)//
                s/^[^(]*(cuddev_\w+)\((.*)\)/\1 \2/; s/([ ,])[^,]+/\1a/g
                s/^(\w+) (.*)/__global__ void BOUNDS k_\1(anything a) { \1(\2); }/'
    done
}
tight='-DBOUNDS=__launch_bounds__(1024\,2)'

each_function_fits() {
    local device_archive
    device_archive=$($PKG_CONFIG --variable=devicelibdir libcuddev)/libcuddev_device.a
    kernel_for_each >each.cu
    with_flags "--cflags libcuddev" nvcc -w "${gencode[@]}" "$tight" -dc each.cu
    nvcc "${gencode[@]}" -dlink each.o "$device_archive" -Xnvlink=-v -o each-link.o 2>usage.log
    expect_text k_cuddev_vsnprintf usage.log
    expect_no_text 'warning' usage.log
    (($(most registers) <= 32 && $(most stack) <= 1024)) || fail "$(most registers) registers, $(most stack) stack"
    # strdup has the heap's stack below its own.
    sed -i '/k_cuddev_strdup/,+1d' usage.log
    (($(most stack) <= 640)) || fail "$(most stack) stack"
}
check "each function has at most 32 registers, and leaves room on the stack" each_function_fits

# each_fits_with_lto BOUNDS-FLAG REGISTERS
each_fits_with_lto() {
    [ "$CUDA_LINKS_LTO" = yes ] || skip "this toolkit cannot link with -dlto"
    { kernel_for_each && echo 'int main() {}'; } >each.cu
    with_flags "--cflags --libs libcuddev-lto" nvcc -w "$arch" -dlto "$1" each.cu --resource-usage \
        -o counted 2>usage.log || fail "$(cat usage.log)"
    expect_text k_cuddev_vsnprintf usage.log
    (($(most registers) <= $2)) || fail "$(most registers) registers"
}
check "with -dlto, each function links under launch bounds" \
    on_arch 90 each_fits_with_lto "$tight" 32
check "with -dlto and no bounds, each leaves room for 1024 threads" \
    on_arch 90 each_fits_with_lto -DBOUNDS= 64

# registers_with FUNCTION PATTERN
registers_with() {
    with_flags "$all" nvcc "$arch" -DSORT="$1" comparators.cu --resource-usage -o counted 2>usage.log
    expect_text "used ($2) registers" usage.log
}
check "a comparator behind a pointer costs the heaviest one's registers" registers_with cuddev_qsort_r '[12][0-9][0-9]'
check "an inline comparator does not" registers_with cuddev_qsort_inline '[1-5][0-9]'

costs_little_unused() {
    local folder name
    folder=$($PKG_CONFIG --variable=devicelibdir libcuddev)
    cp "$folder/libcuddev_device.a" heap-only.a
    # shellcheck disable=SC2046
    ar d heap-only.a $(cd "$SOURCE_DIR/src/libc" && printf '%s\n' *.c | sed 's/c$/rdc.o/')
    ! nm heap-only.a | grep cuddev_strtod || fail "the C library was not taken out"
    with_flags "--cflags libcuddev" nvcc "${gencode[@]}" -dc app.cu
    for name in heap-only.a "$folder/libcuddev_device.a"; do
        with_flags "--libs libcuddev-host" nvcc "${gencode[@]}" app.o "$name" -Xnvlink=-v \
            -o "${name##*/}.app" 2>usage.log || fail "$(cat usage.log)"
        grep -Eo 'used [0-9]+ registers' usage.log | sort >"${name##*/}.txt"
    done
    expect_text registers heap-only.a.txt
    diff heap-only.a.txt libcuddev_device.a.txt
    local growth=$(($(stat -c %s libcuddev_device.a.app) - $(stat -c %s heap-only.a.app)))
    ((growth > 1000000)) || return 0
    ((${#gencode[@]} <= 7)) || skip "it grew by $growth bytes, with more than the default architectures"
    fail "it grew by $growth bytes"
}
check "a program that calls none of it grows by at most 1 MB, and by no register" costs_little_unused

wrong_format() {
    echo '#include <cuddev.h>
int print(char *text) { return cuddev_snprintf(text, 9, "%s", 1.0); }' >format.c
    refuses 'W(error=)?format' with_flags "--cflags libcuddev-host" cc -Wall -Werror -c format.c
}
check "the host compiler checks formats" wrong_format

rm -f app
check "CSV example: links" with_flags "$all" nvcc "$arch" "$SOURCE_DIR/examples/04-csv-statistics.cu" -o app
check "CSV example: runs" example_runs 'The CPU writes the same bytes'

reads_a_saved_file() {
    printf '\357\273\277"name; full";a;b\r\n"x;\ny"; +1.50 ;"2E3"\r\n\r\n;;\r\nempty;;nan\r\nlast;;1.9002704020673403e214' >saved.csv
    run_app saved.csv >found.csv
    printf '%s\n' 'label;count;least;greatest;mean' '"x;' 'y";2;1.5;2000;1000.75' 'empty;0;;;' \
        'last;1;1.9002704020673403e+214;1.9002704020673403e+214;1.900270402e+214' | diff - found.csv
    printf 'name;a\nx;1\ny;1,5\n' >comma.csv
    refuses 'Row 3, column 2: not a number' run_app comma.csv
    printf 'name,a\nx,12,5\n' >split.csv
    refuses 'Row 2 has 3 columns' run_app split.csv
    printf 'name,a\n5" pipe,1\n6" pipe,2\n' >inches.csv
    refuses 'Row 2 has a quote inside' run_app inches.csv
}
check "CSV example: reads a file as a spreadsheet saves it" reads_a_saved_file
