# cmake -B build -DCMAKE_CUDA_ARCHITECTURES=90 && cmake --build build
cmake_minimum_required(VERSION 3.20)
project(cuddev-examples LANGUAGES C CUDA)

find_package(cuddev 0.1 REQUIRED)

add_executable(sum ../06-autotools/main.c ../06-autotools/sum.cu)
target_link_libraries(sum PRIVATE cuddev::cuddev)

# A kernel that calls a __device__ function of a shared library.
option(WITH_IMPORT "Build the program that needs the cuddev command" ON)
if(WITH_IMPORT)
    add_library(geometry SHARED ../02-test-a-shared-library/geometry.cu)
    add_executable(area area.cu)
    cuddev_import_device_code(area geometry)
endif()
