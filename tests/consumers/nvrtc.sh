#!/usr/bin/env bash
# The kernel of the CuPy example is compiled by NVRTC and linked by nvJitLink, which needs no GPU.
# shellcheck source=tests/consumers/support.sh
. "$SOURCE_DIR/tests/consumers/support.sh"

include_dir=$($PKG_CONFIG --variable=includedir libcuddev)
archive=$TESTED_LIBDIR/cuddev/libcuddev_device.a
no_tools="this toolkit has no NVRTC or no nvJitLink"

# link_kernel [ARCHIVE]: prints the kernel's PTX.
link_kernel() {
    LD_LIBRARY_PATH=${CUDA_LDFLAGS#-L} ./link-at-run-time \
        "$(cat examples/09-cupy/normalise.cu)" "$arch" "-I$include_dir" "$@"
}

links() {
    # The system's may be older than the archive.
    [[ -z $CUDA_LDFLAGS || -e ${CUDA_LDFLAGS#-L}/libnvJitLink.so ]] || skip "$no_tools"
    echo '#include <nvJitLink.h>
#include <nvrtc.h>
int main(void) { return 0; }' >probe.c
    nvcc probe.c -lnvrtc -lnvJitLink -o probe || skip "$no_tools"
    nvcc "$SOURCE_DIR/tests/consumers/link-at-run-time.c" -lnvrtc -lnvJitLink -o link-at-run-time
    refuses "Undefined reference to 'cuddev_" link_kernel
    link_kernel "$archive" >kernel.ptx
}
check "a kernel from NVRTC links with the archive, and only with it" links

# The other entry would link too, and then read the first argument as an address.
takes_its_own_va_list() {
    [ -e link-at-run-time ] || skip "$no_tools"
    expect_text '\<cuddev_vsnprintf_nvrtc\>' kernel.ptx
    expect_no_text '\<cuddev_vsnprintf\>' kernel.ptx
}
check "cuddev_vsnprintf takes NVRTC's va_list" takes_its_own_va_list
