#!/usr/bin/env bash
# The one nvcc line links for every architecture that the toolkit lists.
# shellcheck source=tests/support/link.sh
. "$SOURCE_DIR/tests/support/link.sh"

listed=$(nvcc --list-gpu-code | sed 's/sm_//')
newest=$(sort -n <<<"$listed" | tail -n 1)

no_arch() {
    need_arch "$(default_arch)"
    one_line
}
builds_and_runs "no -arch" no_arch

for_arch() {
    need_arch "$1"
    one_line -arch="sm_$1"
}
runs_for_arch() {
    local gpu
    gpu=$(gpu_arch)
    [[ -z $gpu || $1 = "${gpu}a" || ($1 != *a && $1 -le $gpu) ]] || skip "this GPU is sm_$gpu"
    # shellcheck disable=SC2119
    run_app
}
for each in $listed 90a; do
    rm -f app
    check "sm_$each: links" for_arch "$each"
    check "sm_$each: runs" runs_for_arch "$each"
done

several() {
    need_arch 75
    need_arch "$newest"
    one_line -gencode arch=compute_75,code=sm_75 -gencode arch=compute_86,code=sm_86 \
        -gencode arch=compute_90a,code=sm_90a -gencode arch=compute_75,code=compute_75 \
        -gencode "arch=compute_$newest,code=compute_$newest"
}
builds_and_runs "several -gencode flags" several

tight_bounds() {
    need_arch 90
    one_line -arch=sm_90 '-DKERNEL_BOUNDS=__launch_bounds__(1024\,2)' \
        --resource-usage 2>usage.log
    expect_text 'used (2[0-9]|3[0-2]) registers' usage.log
}
rm -f app
check "launch bounds (1024, 2) on sm_90: links" tight_bounds
check "launch bounds (1024, 2) on sm_90: runs" runs_for_arch 90

# A call inside cuddev_free would bring its callee's stack, and slow every free.
free_is_a_leaf() {
    need_arch 90
    echo '#include <cuddev.h>
        __global__ void release(cuddev_heap *heap, void *block) { cuddev_free(heap, block); }
        int main() {}' >release.cu
    with_flags "--cflags --libs libcuddev" nvcc -arch=sm_90 release.cu --resource-usage -o release 2>usage.log
    expect_text 'used 24 registers,.* ([0-9]|[1-5][0-9]) stack' usage.log
}
check "cuddev_free makes no call on sm_90" free_is_a_leaf

# docs/heap.md tells the authors of recursive kernels to allow this much.
stack_is_as_documented() {
    local name gencode=() deepest
    for name in $archs; do
        gencode+=("-gencode=arch=compute_${name#*_},code=$name")
    done
    echo '#include <cuddev.h>
        __global__ void resize(cuddev_heap *heap, void **block) { *block = cuddev_realloc(heap, *block, 9); }
        int main() {}' >resize.cu
    with_flags "--cflags --libs libcuddev" nvcc "${gencode[@]}" resize.cu --resource-usage -o resize 2>usage.log
    deepest=$(grep -Eo '[0-9]+ stack' usage.log | sort -n | tail -n 1 | tr -dc 0-9)
    ((deepest > 0 && deepest <= 1280)) || fail "it takes '$deepest' bytes"
}
check "the deepest call takes at most 1,280 bytes of stack" stack_is_as_documented
