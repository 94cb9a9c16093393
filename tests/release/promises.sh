#!/usr/bin/env bash
# All the names of the last release are still there. names.txt has them, a fact a line.
# .ci/released checks that list against the release, and uses the files that the release writes.
# shellcheck source=tests/support/link.sh
. "$SOURCE_DIR/tests/support/link.sh"

here=$SOURCE_DIR/tests/release
tree=${TESTED_TREE:-$SOURCE_DIR} # the sources of what is installed
PATH=$TESTED_BINDIR:$PATH

# promised KIND: the rest of each such line. There must be some.
promised() {
    sed -n "s/^$1 //p" "$here/names.txt" | sort -u >"$1.promised"
    [ -s "$1.promised" ] || fail "names.txt has no line for: $1" >&2
    cat "$1.promised"
}

# keeps KIND: standard input has all that was promised, and perhaps more.
keeps() {
    sort -u >present.txt
    promised "$1" >wanted.txt
    comm -23 wanted.txt present.txt >lost.txt
    [ ! -s lost.txt ] || fail "$(sed "s/^/lost: $1 /" lost.txt)"
}

need_command() {
    [ -x "$TESTED_BINDIR/cuddev" ] || skip "the cuddev command is not installed"
}

exports() {
    nm -D --defined-only "$TESTED_LIBDIR/libcuddev.so" | awk '{ sub(/@.*/, ""); print $3 }' | keeps export
}
check "the shared library has its symbols" exports

device_functions() {
    need_command
    for archive in device launch; do
        cuddev ls --symbols "$($PKG_CONFIG --variable=devicelibdir libcuddev)/libcuddev_$archive.a" |
            awk -v archive=$archive '$1 == "defines" && !/, local/ { print archive, $3 }' | tr -d ,
    done | keeps device
}
check "the archives have their device functions" device_functions

# C refuses a second declaration with another type.
headers() {
    {
        promised header | sed 's/.*/#include <&>/'
        promised function
        promised holds | sed 's/.*/_Static_assert(&, "&");/'
    } >promises.c
    with_flags "--cflags libcuddev-host" cc -std=c11 -DCUDDEV_DEVICE= -fsyntax-only promises.c
    # A declaration of its own would hide a function that is gone.
    {
        promised header | sed 's/.*/#include <&>/'
        promised function | sed -E 's/^[^(]*(cuddev_[a-z0-9_]+) \(.*/_Static_assert(sizeof \&\1, "");/'
    } >declared.c
    with_flags "--cflags libcuddev-host" cc -std=c11 -DCUDDEV_DEVICE= -fsyntax-only declared.c
}
check "the headers have their functions, structs, enums and macros" headers

pkg_config_names() {
    promised package >/dev/null
    while read -r name variables; do
        $PKG_CONFIG --exists "$name" || fail "lost: $name"
        for variable in $variables; do
            [ -n "$($PKG_CONFIG --variable="$variable" "$name")" ] || fail "lost: $variable of $name"
        done
    done <package.promised
}
check "pkg-config has its names and variables" pkg_config_names

cmake_names() {
    command -v cmake >/dev/null || skip "cmake is not installed"
    mkdir project
    {
        echo 'cmake_minimum_required(VERSION 3.24)'
        echo 'project(promises C CUDA)'
        echo 'find_package(cuddev 0.2 REQUIRED)'
        promised cmake | sed 's/.*/if(NOT &)\n  message(SEND_ERROR "lost: &")\nendif()/'
    } >project/CMakeLists.txt
    CUDACXX=$TEST_NVCC CUDAFLAGS="$CUDA_HOST_COMPILER $CUDA_LDFLAGS" CUDAARCHS=${arch#*_} \
        cmake -S project -B project/build -Dcuddev_DIR="$TESTED_LIBDIR/cmake/cuddev"
}
check "CMake has its targets and functions" cmake_names

kit_macros() {
    sed -n 's/^AC_DEFUN(\[\([A-Z_]*\)\].*/\1/p' "$TESTED_DATADIR/aclocal/cuddev.m4" | keeps macro
}
check "the build kit has its macros" kit_macros

configure_options() {
    [ -x "$tree/configure" ] || skip "configure has not been generated"
    "$tree/configure" --help | awk '{ sub(/[=[].*/, "", $1); print $1 }' | keeps configure
}
check "configure has its options" configure_options

# An unknown option is refused before --help is reached.
command_options() {
    need_command
    promised option >/dev/null
    while read -ra words; do
        cuddev "${words[@]}" --help >/dev/null || fail "lost: cuddev ${words[*]}"
    done <option.promised
    refuses 'unrecognized option' cuddev ls --never-released --help
}
check "the command has its options" command_options

finding_codes() {
    need_command
    cuddev explain | awk '{ print $2 }' | keeps code
}
check "the doctor has its codes" finding_codes

# fields NAME: the path and type of each value in the JSON on standard input.
fields() {
    python3 -c '
import json, sys
def walk(path, value):
    print(path, type(value).__name__)
    for key, item in value.items() if isinstance(value, dict) else ():
        walk(path + "." + key, item)
    for item in value if isinstance(value, list) else ():
        walk(path + "[]", item)
walk(sys.argv[1], json.load(sys.stdin))' "$1"
}

json_fields() {
    need_command
    command -v python3 >/dev/null || skip "python3 is not installed"
    nvcc "$arch" "$quick_dialect" -dc "$SOURCE_DIR/tests/doctor/sources/lib.cu" -o lib.o
    ar rcs lib.a lib.o
    cuddev ls --json --symbols lib.a | fields ls >fields.txt
    local status=0
    cuddev doctor --json -- "${TEST_CC##* }" -shared -Wl,-z,defs lib.o -o lib.so >found.json 2>/dev/null || status=$?
    [ $status = 1 ] || fail "exit status $status"
    fields doctor <found.json >>fields.txt
    keeps json <fields.txt
}
check "the JSON has its fields, with their types" json_fields
