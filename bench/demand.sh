#!/usr/bin/env bash
# Times a first kernel that takes 2 GiB from the default heap, and from one that is large enough.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
read -ra flags <<<"$(pkg-config --cflags --libs libcuddev-malloc)"
nvcc -O2 -arch=native "$(dirname "$0")/demand.cu" "${flags[@]}" -o "$scratch/demand"

# median [NAME=VALUE] PROGRAM ARGUMENT...: of three processes.
median() {
    for _ in 1 2 3; do env "$@"; done | sort -n | sed -n 2p
}

# row LABEL ARGUMENT...
row() {
    local on_demand sized
    on_demand=$(median "$scratch/demand" "${@:2}")
    sized=$(median CUDDEV_MALLOC_SIZE=3G "$scratch/demand" "${@:2}")
    echo "| $1 | $on_demand | $sized |"
}

printf '| Milliseconds | On demand | With 3 GiB from the start |\n|---|---|---|\n'
row "Blocks of 64 bytes" 64
row "Blocks of 2 KiB" 2048
row "Blocks of 1 MiB" 1048576
row "Blocks of 2 KiB, when the heap is a second old" 2048 1
