#!/usr/bin/env bash
# The definition is out of the device linker's reach.
# shellcheck source=tests/support/doctor.sh
. "$SOURCE_DIR/tests/support/doctor.sh"

in_a_shared_library_without_rdc() {
    nvcc "$arch" -shared -Xcompiler -fPIC lib.cu -o libshared.so
    diagnoses device-code-in-shared-library nvcc "$arch" app.o libshared.so -o app
    says 'also compiled without -rdc'
}
scenario in_a_shared_library_without_rdc

hidden_from_nvlink() {
    mends input-not-device-linked nvcc "$arch" app.o "$@" -o app
}
scenario hidden_from_nvlink -L. -l:libtriple.a
scenario hidden_from_nvlink -Xlinker -L. -ltriple
scenario hidden_from_nvlink

after_cudadevrt() {
    echo '__global__ void fill(int *value) { *value = 1; }' >fill.cu
    dc fill.cu
    ar rcs libfill.a fill.o
    mends link-order nvcc "$arch" app.o -L. -ltriple -lcudadevrt -lfill -o app
    says 'libfill.a has device code, and comes after -lcudadevrt'
    is_proved
}
scenario after_cudadevrt

left_out_of_the_device_link() {
    mends input-not-device-linked nvcc "$arch" -dlink app.o -o dlink.o
    g++ app.o dlink.o libtriple.a "${runtime[@]}" -o app
}
scenario left_out_of_the_device_link

found_through_library_path() {
    mkdir elsewhere
    mv libtriple.a elsewhere
    dc -D'DECLARE=__device__ int other(int)' -D'RESULT=triple(1) + other(2)' app.cu
    LIBRARY_PATH=$PWD/elsewhere diagnoses definition-never-emitted nvcc "$arch" app.o -ltriple -o app
    says 'calls other'
}
scenario found_through_library_path

caller_without_rdc() {
    mends caller-not-relocatable nvcc "$arch" "$@"
}
scenario caller_without_rdc app.cu lib.cu -o app
scenario caller_without_rdc -DLAUNCHES app.cu -o app

extern_variable_without_rdc() {
    local caller=(-D'DECLARE=extern __constant__ int gain' -D'RESULT=gain * *value')
    echo '__constant__ int gain = 3;' >gain.cu
    nvcc "$arch" -c -w "${caller[@]}" app.cu gain.cu
    finds 0 'warning[extern-variable-not-relocatable]' -- nvcc "$arch" app.o gain.o -o app
    mends extern-variable-not-relocatable nvcc "$arch" "${caller[@]}" gain.cu app.cu -o app
}
scenario extern_variable_without_rdc

template_not_instantiated() {
    local template='SIGNATURE=template <class T> __device__ T triple(T value)'
    dc -D"$template" app.cu
    dc -D"$template" -DINSTANCE=float lib.cu
    diagnoses definition-never-emitted nvcc "$arch" app.o lib.o -o app
    says 'triple<int>.*triple<float>'
}
scenario template_not_instantiated

template_stub_is_static() {
    nvcc --help | grep -q static-global-template-stub || skip "this toolkit exports all stubs"
    cp template.cu caller.cu
    sed -i '1i #define CALLER' caller.cu
    nvcc "$arch" -static-global-template-stub=true -c template.cu caller.cu
    mends kernel-not-exported nvcc "$arch" caller.o template.o -o program
}
scenario template_stub_is_static

two_causes_give_two_findings() {
    dc -D'DECLARE=__device__ int other(int)' -D'RESULT=triple(1) + other(2)' app.cu
    finds 1 'error[definition-never-emitted] error[input-not-device-linked]' -- \
        nvcc "$arch" app.o -Xlinker libtriple.a -o app
}
scenario two_causes_give_two_findings

another_class_is_no_near_match() {
    dc -D'DECLARE=struct other { static __device__ int scale(int); }' -D'RESULT=other::scale(1)' app.cu
    dc method.cu
    diagnoses definition-never-emitted nvcc "$arch" app.o method.o -o app
}
scenario another_class_is_no_near_match

an_archive_that_is_in_the_library_too() {
    dc maths.cu maths-user.cu
    nvcc "$arch" -shared maths.o libtriple.a -Xlinker -Bsymbolic -o libmaths.so
    mends device-code-in-shared-library nvcc "$arch" maths-user.o libtriple.a -L. -lmaths -o app
}
scenario an_archive_that_is_in_the_library_too
