#!/usr/bin/env bash
# Failing CMake builds, from the diagnosis to the mended program.
# shellcheck source=tests/support/doctor.sh
. "$SOURCE_DIR/tests/support/doctor.sh"

# project GENERATOR LINE...
project() {
    command -v cmake >/dev/null || skip "cmake is not installed"
    [ "$1" != Ninja ] || command -v ninja >/dev/null || skip "ninja is not installed"
    printf '%s\n' 'cmake_minimum_required(VERSION 3.18)' 'project(case C CXX CUDA)' "${@:2}" >CMakeLists.txt
    rm ./*.o ./*.a
    cmake -G "$1" -S . -B build -DCMAKE_CUDA_ARCHITECTURES="${arch#*_}" \
        -DCMAKE_CUDA_COMPILER="$(command -v nvcc)"
}

# The fix's add_library line changes the project's own, and the others are added to it.
cmake_fix_works() {
    local name
    for name in $(printed_fix | sed -n 's/^add_library(\(.*\) STATIC .*/\1/p'); do
        sed -i "s/add_library($name SHARED/add_library($name STATIC/" CMakeLists.txt
    done
    printed_fix | grep -v '^add_library' >>CMakeLists.txt
    finds 0 '' build
    cp build/app .
}

shared=('add_library(triple SHARED lib.cu)' 'add_executable(app app.cu)'
    'target_link_libraries(app PRIVATE triple)')

nothing_is_separable() {
    project "$1" "${shared[@]}"
    finds 1 'error[caller-not-relocatable]' build
    says 'set_target_properties\(app PROPERTIES CUDA_SEPARABLE_COMPILATION ON'
    says 'add_library\(triple STATIC'
    cmake_fix_works
}

separable_but_shared() {
    project "$1" "${shared[@]}" 'set_target_properties(triple app PROPERTIES
        CUDA_SEPARABLE_COMPILATION ON CUDA_RESOLVE_DEVICE_SYMBOLS ON)' \
        'set_target_properties(triple PROPERTIES OUTPUT_NAME acme-maths VERSION 1.2)'
    finds 1 'error[device-code-in-shared-library]' build
    says 'add_library\(triple STATIC'
    [ ! -e build/.cmake ] || fail "the query to CMake was left behind"
    cmake --build build --target triple >again.txt
    # With binutils 2.41 or later, CMake itself links again whenever it has generated anew.
    expect_no_text Building again.txt
    cmake_fix_works
}

resolved_library_lacks_cudadevrt() {
    echo 'extern "C" int entry(); int main() { return entry(); }' >main.cpp
    project "$1" 'find_package(CUDAToolkit REQUIRED)' 'add_library(launcher STATIC app.cu)' \
        'target_compile_definitions(launcher PRIVATE LAUNCHES ENTRY=entry)' \
        'set_target_properties(launcher PROPERTIES CUDA_SEPARABLE_COMPILATION ON
            CUDA_RESOLVE_DEVICE_SYMBOLS ON)' \
        'add_executable(app main.cpp)' 'add_dependencies(app launcher)' \
        'target_link_libraries(app PRIVATE $<TARGET_FILE:launcher> CUDA::cudart)'
    finds 1 'error[missing-cudadevrt]' build
    cmake_fix_works
}

# Under another tracer the doctor cannot watch, and finds the failed step in the build's log.
unwatched_link() {
    command -v strace >/dev/null || skip "strace is not installed"
    strace -f -o /dev/null true || skip "strace does not work here"
    local unwatched=(strace -f -e trace=none -o /dev/null cuddev doctor --quick build)
    mkdir sub
    echo 'add_executable(inner ../app.cu)' >sub/CMakeLists.txt
    project "$1" 'set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)' 'add_subdirectory(sub)' \
        'add_executable(outer app.cu)' 'add_dependencies(outer inner)'
    refuses '^  in: .*/build/sub$' "${unwatched[@]}"
    expect_text 'error\[definition-never-emitted\]' "$scratch/refusal.log"

    # The step that fails next is in the top folder again.
    echo 'target_sources(inner PRIVATE ../lib.cu)' >>sub/CMakeLists.txt
    refuses '^  in: .*/build$' "${unwatched[@]}"
    expect_text 'error\[input-not-device-linked\]' "$scratch/refusal.log"
}

scenario nothing_is_separable Ninja
scenario unwatched_link 'Unix Makefiles'
scenario separable_but_shared 'Unix Makefiles'
scenario resolved_library_lacks_cudadevrt 'Unix Makefiles'
