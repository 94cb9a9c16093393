#!/usr/bin/env bash
# Builds with -dlto, against the plain archive and against the one with LTO IR.
# shellcheck source=tests/support/link.sh
. "$SOURCE_DIR/tests/support/link.sh"

with_lto() {
    [ "$CUDA_LINKS_LTO" = yes ] || skip "this toolkit cannot link with -dlto"
    all="--cflags --libs $1"
    shift
    "$@" "$arch" -dlto
}

builds_and_runs "libcuddev, -dlto" with_lto libcuddev one_line
builds_and_runs "libcuddev-lto, -dlto" with_lto libcuddev-lto one_line \
    '-DKERNEL_BOUNDS=__launch_bounds__(1024)'
for package in libcuddev libcuddev-lto; do
    builds_and_runs "$package, -dlto -maxrregcount" with_lto $package one_line -maxrregcount=48
done
builds_and_runs "libcuddev, -dlto --use_fast_math" with_lto libcuddev one_line --use_fast_math
builds_and_runs "libcuddev-lto, -dlto with launch bounds" with_lto libcuddev-lto one_line \
    '-DKERNEL_BOUNDS=__launch_bounds__(1024\,2)'
builds_and_runs "libcuddev-lto without -dlto" with_flags "--cflags --libs libcuddev-lto" \
    nvcc "$arch" app.cu -o app

# uses_registers PATTERN SOURCE FLAG...
uses_registers() {
    with_flags "$all" nvcc "${@:2}" --resource-usage -o counted >usage.log 2>&1
    expect_text "used ($1) registers" usage.log
}
check "libcuddev-lto does not cap the user's registers" \
    with_lto libcuddev-lto uses_registers '[12][0-9][0-9]' hungry.cu
check "libcuddev-lto leaves room for a block of 1024 threads on sm_90" \
    on_arch 90 with_lto libcuddev-lto uses_registers '[2-5][0-9]|6[0-4]' app.cu
