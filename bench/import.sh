#!/usr/bin/env bash
# Times a function that is imported from a shared library beside the same one from a static archive.
#
#   bench/import.sh CUDDEV
set -euo pipefail
cuddev=$(realpath "$1")
source=$(realpath "$(dirname "$0")/import.cu")
arch=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | head -n 1 | tr -dc 0-9) ||
    { echo "No GPU: nothing was measured." && exit; }
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
flags=(-I"$(dirname "$source")/../include" -rdc=true)

# The median of 101 starts that exit before any CUDA call, in milliseconds.
start_up() {
    for _ in {1..101}; do
        local start=$EPOCHREALTIME
        "$1" start-only
        echo "$start $EPOCHREALTIME"
    done | awk '{ printf "%.2f\n", ($2 - $1) * 1000 }' | sort -n | sed -n 51p
}

nvcc "${flags[@]}" -gencode "arch=compute_$arch,code=[sm_$arch,lto_$arch]" -Xcompiler -fPIC -DLIBRARY \
    -c "$source" -o step.o
ar rcs libstep_static.a step.o
nvcc -arch="sm_$arch" -shared step.o -o libstep.so
"$cuddev" import -o libstep_device.a libstep.so
for lto in '' -dlto; do
    nvcc "${flags[@]}" -arch="sm_$arch" $lto "$source" libstep_static.a -o static
    nvcc "${flags[@]}" -arch="sm_$arch" $lto "$source" libstep_device.a -L. -lstep -Xlinker -rpath=. -o imported
    for program in static imported; do
        echo "$program $lto: kernel $(./$program) ms, start-up $(start_up ./$program) ms"
    done
done
