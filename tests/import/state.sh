#!/usr/bin/env bash
# Importing shared libraries whose device variables can change.
# shellcheck source=tests/support/doctor.sh
. "$SOURCE_DIR/tests/support/doctor.sh"

one_copy() {
    shared_library counter counter.cu "$@"
    program counter-user.cu libcounter_device.a -lcounter "$@"
}
scenario one_copy
scenario one_copy -DMANAGED -cudart shared -Xlinker "-rpath=${runtime_dir:-/}"
scenario one_copy -Xlinker -z,now,--as-needed,--gc-sections

one_copy_beside_launches_and_libcuddev() {
    with_flags "--cflags --libs libcuddev" shared_library counter counter.cu maths.cu lib.cu \
        heap-library.cu -DSPAWNS
    strip libcounter.so
    cuddev import -o libcounter_device.a libcounter.so
    with_flags "--cflags --libs libcuddev" program counter-user.cu libcounter_device.a -lcounter
    mv app counts
    with_flags "--cflags --libs libcuddev" program maths-user.cu -DSPAWNS libcounter_device.a -lcounter
    mv app spawns
    printf '#!/bin/sh\n./counts && ./spawns\n' >app
    chmod +x app
}
scenario one_copy_beside_launches_and_libcuddev

plugin() {
    cp counter-user.cu "$1.cu"
    nvcc "$arch" -rdc=true -shared -Xcompiler -fPIC -DENTRY=entry "$1.cu" libcounter_device.a \
        -L. -lcounter -Xlinker -rpath=. "${@:2}" -o "$1.so"
}

loader() {
    cc loader.c -D"PLUGINS=\"$*\"" -ldl -o app
}

one_copy_with_a_plugin() {
    shared_library counter counter.cu
    plugin first
    loader ./first.so
}
scenario one_copy_with_a_plugin

refused_at_import() {
    echo '{ global: *; local: __cudaRegisterLinkedBinary*; };' >hide.map
    refuses 'device state \(.*hits.*--private-state' shared_library counter counter.cu -Xlinker "$1"
    cuddev import --private-state -o libcounter_device.a libcounter.so
    program counter-user.cu -DPRIVATE libcounter_device.a -lcounter
}
scenario refused_at_import -Bsymbolic
scenario refused_at_import -Bsymbolic-functions
scenario refused_at_import --version-script=hide.map

managed_state_needs_the_shared_runtime() {
    refuses '__managed__ variable last.*-cudart shared' shared_library counter counter.cu -DMANAGED
    cuddev import --private-state -o libcounter_device.a libcounter.so
    program counter-user.cu -DPRIVATE -DMANAGED libcounter_device.a -lcounter
}
scenario managed_state_needs_the_shared_runtime

private_state_in_two_plugins() {
    shared_library counter counter.cu
    cuddev import --private-state -o libcounter_device.a libcounter.so
    plugin first -DPRIVATE
    plugin second -UENTRY -DENTRY=unused
    loader ./second.so ./first.so
}
scenario private_state_in_two_plugins

stopped_at_start() {
    shared_library counter counter.cu
    plugin first
    plugin second
    loader "$@"
    stops_at_start 'state \(.*hits.*loaded before its importer, has another importer.*--private-state'
}
scenario stopped_at_start ./first.so ./second.so
scenario stopped_at_start ./libcounter.so ./first.so

runtimes_that_differ() {
    shared_library counter counter.cu
    program counter-user.cu libcounter_device.a -lcounter -cudart shared -Xlinker "-rpath=${runtime_dir:-/}"
    stops_at_start 'hits.*static CUDA .* runtime and its importer the shared'
}
scenario runtimes_that_differ

toolkits_that_differ() {
    need_toolkit NVCC_OLDER
    "$NVCC_OLDER" "$arch" -rdc=true -shared -Xcompiler -fPIC counter.cu -o libcounter.so
    cuddev import -o libcounter_device.a libcounter.so
    program counter-user.cu libcounter_device.a -lcounter
    stops_at_start 'static CUDA 12.* runtime and its importer the static 13'
}
scenario toolkits_that_differ

# replaced_by PATTERN ARGUMENT...
replaced_by() {
    one_copy -O1
    nvcc "$arch" -rdc=true -shared -Xcompiler -fPIC counter.cu "${@:2}" -o libcounter.so
    stops_at_start "$1"
}
scenario replaced_by 'has changed' -Dcalls=renamed
scenario replaced_by 'has changed' lib.cu
scenario replaced_by 'cannot be shared' -Xlinker -Bsymbolic

a_library_of_variables_alone() {
    echo '__constant__ int gain = 3;' >gain.cu
    shared_library gain gain.cu
    program app.cu -D'DECLARE=extern __constant__ int gain' -D'RESULT=gain * *value' libgain_device.a \
        -lgain -Xlinker --as-needed
}
scenario a_library_of_variables_alone

headers_bring_no_state() {
    use_default_dialect
    shared_library tagged lib.cu -include thrust/device_vector.h -Xlinker -Bsymbolic
    program app.o libtagged_device.a -ltagged
}
scenario headers_bring_no_state
