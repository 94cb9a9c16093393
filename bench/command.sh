#!/usr/bin/env bash
# Times the cuddev command beside its peers. It needs nvcc, and no GPU.
#
#   bench/command.sh CUDDEV
set -euo pipefail
cuddev=$(realpath "$1")
cuobjdump=${CUOBJDUMP:-cuobjdump}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# The median of three runs, in seconds.
seconds() {
    local TIMEFORMAT=%R
    for _ in 1 2 3; do
        { time "$@" >/dev/null 2>&1 || true; } 2>&1
    done | sort -n | sed -n 2p
}

library=$(find -L "$(dirname "$(command -v nvcc)")/../lib64/" -maxdepth 1 -type f -printf '%s %p\n' |
    sort -n | tail -n 1 | cut -d ' ' -f 2-)
echo "$(basename "$library"): cuddev ls $(seconds "$cuddev" ls "$library") s"
if command -v "$cuobjdump" >/dev/null; then
    echo "$(basename "$library"): cuobjdump -lelf -lptx $(seconds "$cuobjdump" -lelf -lptx "$library") s"
fi

# Compiling 10,000 files would take hours, so one object is copied under other names of equal length.
echo '__device__ int shared(int); __global__ void kernel00000(int *p) { *p = shared(*p); }' >m00000.cu
echo '__device__ int shared(int v) { return 3 * v; } int main() {}' >main.cu
nvcc -arch=sm_90 -dc -Xfatbin -compress=false m00000.cu main.cu
perl -e 'open(my $in, "<:raw", "m00000.o"); local $/; my $object = <$in>;
         for my $n ("00001" .. "10000") {
             open(my $copy, ">:raw", "m$n.o"); print $copy $object =~ s/(kernel|_m)00000/$1$n/gr }'

seq -f 'm%05g.o' 1000 >objects.txt
link=(nvcc -arch=sm_90 --options-file objects.txt main.o -o app)
"$cuddev" doctor -- "${link[@]}"
echo "1000 objects: the link alone $(seconds "${link[@]}") s," \
    "under the doctor $(seconds "$cuddev" doctor -- "${link[@]}") s"

# In place of nvcc's link, which fails, this fails at once. So what is timed is the doctor alone.
mkdir fake
printf '#!/bin/sh\ncase "$*" in *objects.txt*) exit 1 ;; esac\nexec %s "$@"\n' "$(command -v nvcc)" >fake/nvcc
chmod +x fake/nvcc
for count in 1000 2500 5000 10000; do
    seq -f 'm%05g.o' $count >objects.txt
    explain=("$cuddev" doctor -- fake/nvcc -arch=sm_90 --options-file objects.txt -Xlinker main.o)
    { env time -f %M -o memory.txt "${explain[@]}" 2>&1 || true; } | grep -q input-not-device-linked
    echo "$count objects: a failure is explained in $(seconds "${explain[@]}") s" \
        "and $(($(tail -n 1 memory.txt) / 1024)) MiB"
done
