#!/usr/bin/env bash
# The example for CMake, and cuddev_import_device_code.
# shellcheck source=tests/consumers/support.sh
. "$SOURCE_DIR/tests/consumers/support.sh"

tool=$TESTED_BINDIR/cuddev
geometry=examples/02-test-a-shared-library/geometry.cu

need_command() {
    [ -x "$tool" ] || skip "the cuddev command is not installed"
}

# builds_example FOLDER GENERATOR
builds_example() {
    [ "$2" != Ninja ] || need ninja
    configure examples/07-cmake "$1" -G "$2" -DWITH_IMPORT="$([ -x "$tool" ] && echo ON)"
    cmake --build "$1"
    cmake --build "$1" >idle.log
    expect_no_text 'Importing|Linking' idle.log
}

# imports_again FOLDER PROGRAM: the program's guard would refuse a stale import, also with no GPU.
imports_again() {
    [ -e "$1/$2" ] || skip "it was not built"
    cmake --build "$1" --target "$2" >again.log
    expect_text 'Importing the device code' again.log
    expect_text "Linking .*device_link" again.log
}

check "Make: the example links" builds_example "with make" 'Unix Makefiles'
check "Ninja: the example links" builds_example "with ninja" Ninja
for folder in "with make" "with ninja"; do
    check "$folder: sum runs" prints 'up to 1000\.25\.' "$folder/sum"
    check "$folder: area runs" prints 'is 6 here, and 6 in' "$folder/area"
done
sed -i 's|) / 2;|) / 4;|' $geometry
for folder in "with make" "with ninja"; do
    check "$folder: a changed library is imported again" imports_again "$folder" area
    check "$folder: area follows the change" prints 'is 3 here, and 3 in' "$folder/area"
done

write_project . CUDA <<'END'
find_package(cuddev REQUIRED)
set(CMAKE_CUDA_STANDARD 17)

add_executable(by-path counter-user.cu)
cuddev_import_device_code(by-path "pre built/libcounter.so")

add_library(vendor::counter SHARED IMPORTED)
set_property(TARGET vendor::counter PROPERTY IMPORTED_LOCATION
    "${CMAKE_SOURCE_DIR}/pre built/libcounter.so")
add_library(private-user STATIC counter-user.cu)
target_compile_definitions(private-user PRIVATE -DPRIVATE)
cuddev_import_device_code(private-user vendor::counter PRIVATE_STATE)
add_executable(by-target nothing.cu)
target_link_libraries(by-target private-user)
cuddev_import_device_code(by-target vendor::counter PRIVATE_STATE)

# Both the library and the program hold libcuddev and `common`.
add_library(common STATIC common.cu)
target_link_libraries(common PRIVATE cuddev::cuddev)
set_property(TARGET common PROPERTY POSITION_INDEPENDENT_CODE ON)
add_library(boxed SHARED heap-library.cu)
target_link_libraries(boxed PRIVATE cuddev::cuddev PUBLIC common cuddev::host)
add_executable(on-libcuddev heap-library.cu)
target_compile_definitions(on-libcuddev PRIVATE USER)
cuddev_import_device_code(on-libcuddev boxed EXCLUDE common)
END
: >nothing.cu
echo '__device__ int twice(int value) { return 2 * value; }' >common.cu

prebuild() {
    mkdir -p "pre built"
    nvcc "$arch" -std=c++17 -rdc=true -shared -Xcompiler=-fPIC -Xlinker=-soname=libcounter.so \
        counter.cu -o "pre built/libcounter.so"
}

builds_importers() {
    need_command
    prebuild
    configure . build
    cmake --build build
}
check "a path, an imported target and a library that uses libcuddev: link" builds_importers
check "a path: shares the library's state" runs build/by-path
check "an imported target, imported twice: keeps private state" runs build/by-target
check "a library that uses libcuddev: registers what is excluded" keeps_registration build/libboxed.so
holds_common() {
    [ -e build/on-libcuddev ] || skip "it was not built"
    nm build/on-libcuddev >symbols.txt
    expect_text ' [Tt] _Z5twicei' symbols.txt
}
check "a library that uses libcuddev: the program has its own copy of that" holds_common
check "a library that uses libcuddev: runs" runs build/on-libcuddev
touch -c "pre built/libcounter.so"
check "a changed prebuilt library is imported again" imports_again build by-path

# refuses_import PATTERN ARGUMENTS
refuses_import() {
    need_command
    write_project wrong C <<END
find_package(cuddev REQUIRED)
add_executable(app ../host-only.c)
add_library(archive STATIC ../host-only.c)
cuddev_import_device_code($2)
END
    cmake_refuses "$1" configure wrong wrong/build
}
check "no library is refused" refuses_import 'Usage: ' app
check "an unknown target is refused" refuses_import 'no target "ap"' 'ap archive'
check "an unknown library is refused" refuses_import '"nope" is neither a target nor' 'app nope'
check "a static library is refused" refuses_import 'STATIC_LIBRARY, not a shared' 'app archive'
