#!/usr/bin/env bash
# Compares the doctor's prediction with a real launch, over a matrix of targets.
# shellcheck source=tests/support/tap.sh
. "$SOURCE_DIR/tests/support/tap.sh"
# shellcheck source=tests/support/launching.sh
. "$SOURCE_DIR/tests/support/launching.sh"

unset -f nvcc
PATH=$TESTED_BINDIR:$PATH
export NVCC_PREPEND_FLAGS="$CUDA_HOST_COMPILER -Wno-deprecated-gpu-targets $quick_dialect"
gpu=$(gpu_arch)

# The first GPU, both to nvidia-smi and to the driver.
export CUDA_DEVICE_ORDER=PCI_BUS_ID CUDA_VISIBLE_DEVICES=0

# How the program really runs: machine-code if it does without the driver's compiler.
observed() {
    if CUDA_CACHE_DISABLE=1 CUDA_DISABLE_PTX_JIT=1 ./program >&2; then
        echo machine-code
    elif ./program >&2; then
        echo ptx
    else
        echo none
    fi
}

# agrees COMPILER ARGUMENT...
agrees() {
    [ -n "$gpu" ] || skip "no GPU"
    local compiler=$1 expected
    [[ $1 != NVCC_* ]] || compiler=${!1:-}
    [ "$1" = nvcc ] || [ -x "$compiler" ] || skip "$1 names no nvcc of another toolkit"
    "$compiler" "${@:2}" "$SOURCE_DIR/tests/doctor/sources/one-launch.cu" -o program
    expected=$(observed)
    # These programs are linked again only if they have PTX.
    [[ $expected != ptx || $* != *-rdc* ]] || expected=relink
    predicts "$expected" program
}

# Every target that the toolkit knows in the GPU's own generation, and a few around it.
targets=80
if [ -n "$gpu" ]; then
    known=$(ptxas --help | grep -Eo "'sm_[0-9]+[af]?'" | tr -dc '0-9af\n')
    targets=$(grep -Ex "$((gpu / 10))[0-9][af]?|75|80|90a?|100f?|120" <<<"$known" | sort -u)
fi
for target in $targets; do
    for code in sm compute; do
        check "${code}_$target launches as predicted" agrees nvcc -gencode "arch=compute_$target,code=${code}_$target"
    done
done
check "a device link with PTX launches as predicted" agrees nvcc -rdc=true -arch=sm_75
check "a device link without launches as predicted" agrees nvcc -rdc=true -gencode arch=compute_75,code=sm_75
for toolkit in NVCC_OLDER NVCC_NEWER; do
    check "PTX from $toolkit launches as predicted" agrees $toolkit -gencode arch=compute_75,code=compute_75
    check "machine code from $toolkit launches as predicted" agrees $toolkit -arch=all-major
done
