#!/usr/bin/env bash
# Architectures, toolkits, definitions and limits that do not fit together.
# shellcheck source=tests/support/doctor.sh
. "$SOURCE_DIR/tests/support/doctor.sh"

library_lacks_the_architecture() {
    nvcc -gencode arch=compute_75,code=sm_75 -dc lib.cu
    ar rcs libtriple.a lib.o
    diagnoses architecture-mismatch nvcc "$arch" app.o libtriple.a -o app
    says "link is for ${arch#*=}, but libtriple.a\(lib.o\) has only sm_75"
    fix_works
}
scenario library_lacks_the_architecture

newer_linker_insists_on_the_suffix() {
    need_toolkit NVCC_NEWER
    "$NVCC_NEWER" -arch=sm_100 -dc app.cu
    "$NVCC_NEWER" -gencode arch=compute_100a,code=sm_100a -dc lib.cu
    diagnoses architecture-mismatch "$NVCC_NEWER" -arch=sm_100 app.o lib.o -o program
    says 'link is for sm_100, but lib.o has only sm_100a'
    is_healthy "$NVCC_NEWER" -arch=sm_100a app.o lib.o -o program
}
scenario newer_linker_insists_on_the_suffix

link_names_no_architecture() {
    mends architecture-mismatch nvcc "$@"
    says 'uses its default'
}
scenario link_names_no_architecture app.o lib.o -o app
scenario link_names_no_architecture -dlink app.o lib.o -o dlink.o

whole_program_kernel_for_another_gpu() {
    nvcc -gencode arch=compute_75,code=sm_75 -c -D'RESULT=3 * *value' app.cu
    is_healthy nvcc app.o -o app
    diagnoses architecture-mismatch nvcc "$arch" app.o -o program
    rm app
    nvcc -gencode arch=compute_90a,code=sm_90a -c -D'RESULT=3 * *value' app.cu
    is_healthy nvcc -arch=sm_80 app.o -o program
}
scenario whole_program_kernel_for_another_gpu

older_code_is_healthy() {
    nvcc -gencode "$1" -dc lib.cu
    nvcc -arch=sm_86 -dc app.cu
    is_healthy nvcc -arch=sm_86 app.o lib.o -o program
}
scenario older_code_is_healthy arch=compute_80,code=sm_80
scenario older_code_is_healthy arch=compute_75,code=compute_75

newer_toolkit() {
    need_toolkit NVCC_NEWER
    "$NVCC_NEWER" "$arch" -dc lib.cu
    diagnoses toolkit-mismatch nvcc "$arch" app.o lib.o -o app
    says 'built by CUDA [0-9.]+, but the link uses CUDA [0-9.]+'
}
scenario newer_toolkit

older_toolkit() {
    need_toolkit NVCC_OLDER
    diagnoses toolkit-mismatch "$NVCC_OLDER" "$arch" app.o lib.o -o app
    echo 'int count() { cudaDeviceProp p; return cudaGetDeviceProperties(&p, 0); }' >count.cu
    "$NVCC_OLDER" "$arch" -dc lib.cu count.cu
    diagnoses toolkit-mismatch nvcc "$arch" app.o lib.o count.o -o app
    says 'cudaGetDeviceProperties_v2'
    is_healthy nvcc "$arch" app.o lib.o -o app
}
scenario older_toolkit

device_runtime_is_of_the_links_own_toolkit() {
    need_toolkit NVCC_OLDER
    "$NVCC_OLDER" "$arch" -DLAUNCHES -dc app.cu lib.cu
    "$NVCC_OLDER" "$arch" -dlink app.o lib.o -o dlink.o
    local older_runtime
    older_runtime=$(find -L "$(dirname "$NVCC_OLDER")/.."/lib* -maxdepth 1 -name libcudart.so -print -quit)
    mends missing-cudadevrt g++ app.o lib.o dlink.o "${runtime[0]}" "$older_runtime" -o program
}
scenario device_runtime_is_of_the_links_own_toolkit

shell_words_for_nvlink_are_no_inputs() {
    need_toolkit NVCC_OLDER
    echo 'int absent(); int main() { return absent(); }' >lacking.cu
    "$NVCC_OLDER" "$arch" -dc lacking.cu
    echo '-Xnvlink="--version >/dev/null && nvlink"' >nvcc.options
    diagnoses host-symbol-undefined "$NVCC_OLDER" "$arch" lacking.o --options-file=nvcc.options -o app
}
scenario shell_words_for_nvlink_are_no_inputs

lto_options_differ() {
    dc -dlto --use_fast_math app.cu
    dc -dlto lib.cu
    [ "$CUDA_LINKS_LTO" = yes ] || skip "this toolkit cannot link with -dlto"
    diagnoses lto-mismatch nvcc "$arch" -dlto app.o lib.o -o app
    says 'app.o was compiled with -ftz=1, and that of lib.o with -ftz=0'
}
scenario lto_options_differ

lto_ir_for_a_newer_architecture() {
    need_lto
    nvcc -gencode arch=compute_90,code=lto_90 -dc lib.cu
    nvcc -gencode arch=compute_80,code=lto_80 -dc app.cu
    mends architecture-mismatch nvcc -arch=sm_80 -dlto app.o lib.o -o program
}
scenario lto_ir_for_a_newer_architecture

libnvvm_is_missing() {
    dc -dlto lib.cu app.cu
    diagnoses lto-libnvvm-missing nvlink -dlto "-$arch" -nvvmpath=. app.o lib.o -o app.cubin
}
scenario libnvvm_is_missing

defined_twice() {
    dc -D'DECLARE=__device__ int hits' lib.cu app.cu
    diagnoses multiple-definition nvcc "$arch" app.o lib.o -o app
    says 'both app.o and lib.o define the device variable hits'
}
scenario defined_twice

defined_in_two_archives() {
    cp lib.cu other.cu
    dc -DFACTOR=4 other.cu
    ar rcs libother.a other.o
    mends multiple-definition nvcc "$arch" app.o libtriple.a libother.a -o app
}
scenario defined_in_two_archives

variable_sizes_differ() {
    dc -D'DECLARE=__device__ int table[8]' lib.cu
    dc -D'DECLARE=extern __device__ int table[4]' -D'RESULT=table[*value]' app.cu
    diagnoses declaration-mismatch nvcc "$arch" app.o lib.o -o app
    says 'table as 16 bytes, but lib.o defines it as 32 bytes'
}
scenario variable_sizes_differ

too_many_registers() {
    dc -DHUNGRY lib.cu
    dc -D'BOUNDS=__launch_bounds__(1024)' "${@:2}" app.cu
    diagnoses register-limit nvcc "$arch" app.o lib.o -o app
    says "may use 64 registers, but it $1 triple\(int\) in lib.o, which uses [0-9]+"
    NVCC_APPEND_FLAGS=-DHUNGRY fix_works
}
scenario too_many_registers calls
scenario too_many_registers 'calls through a pointer that may lead to' \
    -D'DECLARE=__device__ int (*pointer)(int) = triple' -D'RESULT=pointer(*value)'

# too_much SPACE CODE COUNT
too_much() {
    [ "$1" != __shared__ ] || need_limit_of_shared_memory
    dc -D"DECLARE=$1 int weights[$3]" -D'EXTRA=weights[value]' lib.cu
    dc -D"DECLARE=$1 int offsets[$3]" -D'RESULT=triple(offsets[*value])' app.cu
    diagnoses "$2" nvcc "$arch" app.o lib.o -o app
    says "weights in lib.o takes $(($3 * 4)) bytes"
    diagnoses "$2" nvcc "$arch" -c -D"DECLARE=$1 int offsets[2 * $3]" -D'RESULT=offsets[*value]' app.cu
}
scenario too_much __constant__ constant-memory-limit 10000
scenario too_much __shared__ shared-memory-limit 7000

shared_constants_count_once() {
    local weights='template <class T> __constant__ T weights[10000]'
    echo "$weights; __device__ int weigh(int at) { return weights<int>[at]; }" >one.cu
    echo "$weights; __device__ int weigh(int);
        __global__ void use(int *at) { *at = weigh(weights<int>[*at]); } int main() {}" >other.cu
    dc one.cu other.cu
    is_healthy nvcc "$arch" one.o other.o -o program
    finds 0 '' one.o other.o
}
scenario shared_constants_count_once

recursion() {
    dc -DRECURSIVE lib.cu
    finds 0 'warning[stack-size-unknown]' -- nvcc "$arch" app.o lib.o -o program
}
scenario recursion
