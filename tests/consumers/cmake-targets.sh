#!/usr/bin/env bash
# The CMake targets, through every kind of library. No target needs a CUDA property.
# shellcheck source=tests/consumers/support.sh
. "$SOURCE_DIR/tests/consumers/support.sh"

mkdir early libraries
sed '1s/^/extern "C" /' library-user.c >library-user.cc
echo 'int nothing;' >nothing.c

# The top directory never finds the package, so it cannot see the imported targets.
write_project . 'C CXX' <<'END'
add_subdirectory(early)
enable_language(CUDA)
set(CMAKE_CUDA_STANDARD 17)
add_subdirectory(libraries)

add_executable(c-through-static library-user.c)
target_link_libraries(c-through-static PRIVATE outer)
add_executable(c++-through-object library-user.cc)
target_link_libraries(c++-through-object objects)
add_executable(c-through-shared library-user.c)
target_link_libraries(c-through-shared shared)
add_executable(three-binaries plugin-host.cu)
target_link_libraries(three-binaries shared test::usage ${CMAKE_DL_LIBS})
add_executable(call-into-private heap-library.cu nothing.c)
target_compile_definitions(call-into-private PRIVATE USER)
target_link_libraries(call-into-private PRIVATE boxed)
END
cat >early/CMakeLists.txt <<'END'
find_package(cuddev REQUIRED)
add_library(usage INTERFACE)
add_library(test::usage ALIAS usage)
target_link_libraries(usage INTERFACE cuddev::cuddev)
END
cat >libraries/CMakeLists.txt <<'END'
find_package(cuddev REQUIRED)
find_package(cuddev REQUIRED)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_library(objects OBJECT ../library.cu)
target_link_libraries(objects PRIVATE test::usage)
add_library(inner STATIC ../nothing.c)
add_library(outer STATIC ../nothing.c)
target_link_libraries(inner PRIVATE objects outer)
target_link_libraries(outer PRIVATE $<$<BOOL:yes>:inner>)
add_library(shared SHARED)
target_link_libraries(shared PRIVATE objects)
add_library(plugin MODULE)
target_link_libraries(plugin PRIVATE objects)
set_target_properties(plugin PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${CMAKE_SOURCE_DIR}")

add_library(boxed STATIC ../heap-library.cu)
target_link_libraries(boxed PRIVATE cuddev::cuddev PUBLIC cuddev::host)
add_executable(launch ../both-forms.cu)
target_link_libraries(launch cuddev::launch)
END

builds() {
    configure . build -Werror=dev
    cmake --build build
}
check "every kind of target links" builds

static_libraries_wait() {
    [ -e build/libraries/libouter.a ] || skip "it was not built"
    nm -A build/libraries/lib{inner,outer,boxed}.a >symbols.txt
    expect_text ' U __cudaRegisterLinkedBinary' symbols.txt
    expect_no_text ' T __cudaRegisterLinkedBinary' symbols.txt
}
check "no static library is device-linked" static_libraries_wait

for library in build/libraries/libshared.so plugin.so; do
    check "$library, whose object is in another binary too, registers it itself" \
        keeps_registration $library
done

# library_main takes the address of library_leg.
others_are_interposable() {
    [ -e plugin.so ] || skip "it was not built"
    readelf --relocs --wide plugin.so >relocations.txt
    expect_text ' library_leg' relocations.txt
}
check "its other symbols can still be interposed" others_are_interposable

for program in c-through-static c++-through-object c-through-shared three-binaries \
    call-into-private libraries/launch; do
    check "$program: runs" runs "build/$program"
done

# A project with CUDA properties and link options of its own, which then takes the drop-in malloc.
existing_project() {
    echo '__global__ void make(int **made) { *made = new int; }
        extern "C" void launch() { make<<<1, 1>>>(nullptr); }' >make.cu
    echo 'void launch(void); int main(int count, char **words) { if (count > 1) launch(); }' >caller.c
    write_project existing 'C CUDA' <<'END'
find_package(cuddev REQUIRED)
add_library(resolved STATIC ../make.cu)
set_target_properties(resolved PROPERTIES CUDA_SEPARABLE_COMPILATION ON CUDA_RESOLVE_DEVICE_SYMBOLS ON)
target_link_libraries(resolved PRIVATE cuddev::malloc)
add_executable(caller ../caller.c)
target_link_libraries(caller resolved)

add_library(host-lto INTERFACE)
target_link_options(host-lto INTERFACE -flto)
add_library(extension MODULE ../make.cu)
target_link_libraries(extension PRIVATE host-lto cuddev::malloc)
END
    configure existing existing/build
    cmake --build existing/build --target "$1"
}

own_device_link() {
    existing_project caller
    existing/build/caller
}
check "a static library that asks for its own device link leaves it to its program" own_device_link

host_lto() {
    existing_project extension
    readelf -SW existing/build/CMakeFiles/extension.dir/cmake_device_link.o >sections.txt
    expect_text nv_fatbin sections.txt
    expect_no_text 'gnu\.lto' sections.txt
}
check "the host's -flto, as pybind11 gives it, does not spoil the device link" host_lto
