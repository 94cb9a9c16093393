#!/usr/bin/env bash
# Kernels from NVRTC beside a library of 5,000. pkg-config must find libcuddev-dynamic.
set -euo pipefail
here=$(realpath "$(dirname "$0")")
gpu=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | head -n 1 | tr -dc 0-9) || :
[ -n "$gpu" ] || { echo "No GPU: nothing was measured." && exit; }
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

nvcc=(nvcc "-arch=sm_$gpu" -std=c++17 -O2)
read -ra cflags <<<"$(pkg-config --cflags libcuddev-dynamic)"
read -ra libs <<<"$(pkg-config --libs libcuddev-dynamic)"
for index in {1..125}; do
    (($(jobs -pr | wc -l) < $(nproc))) || wait -n
    "${nvcc[@]}" "${cflags[@]}" -c "$here/dynamic-library.cu" "-DINDEX=$index" "-DBELOW=$index" -o "$index.o" &
done
wait
"${nvcc[@]}" -shared {1..125}.o "${libs[@]}" -o liblarge.so
"${nvcc[@]}" "${cflags[@]}" "$here/modules.cu" -L. -llarge -lnvrtc "${libs[@]}" -o program
CUDDEV_CACHE_DIR=$scratch/cache CUDA_CACHE_DISABLE=1 LD_LIBRARY_PATH=.${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} ./program "sm_$gpu"
