#!/bin/sh
# Writes what the CMake package must know of this build. OUTPUT is left alone if it is up to date.
#
#   write-settings.sh OUTPUT VERSION CUDA-VERSION ARCHS LIBDIR DEVICELIBDIR INCLUDEDIR BINDIR
set -eu

output=$1
libdir=$5

relative() {
    realpath --canonicalize-missing --no-symlinks --relative-to="$libdir" -- "$1"
}

devicelibdir=$(relative "$6")
includedir=$(relative "$7")
bindir=$(relative "$8")

mkdir -p "$(dirname "$output")"
trap 'rm -f "$output.$$"' EXIT
cat >"$output.$$" <<END
# How libcuddev was built. The folders are relative to libdir, so that the prefix can move.
set(_cuddev_version $2)
set(_cuddev_cuda_version $3)
set(_cuddev_archs $4)
set(_cuddev_devicelibdir [==[$devicelibdir]==])
set(_cuddev_includedir [==[$includedir]==])
set(_cuddev_bindir [==[$bindir]==])
END
cmp -s "$output.$$" "$output" || mv -f "$output.$$" "$output"
