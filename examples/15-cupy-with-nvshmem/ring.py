"""Two CuPy kernels call NVSHMEM, which is initialised once and is told of neither.

With NVSHMEM naming the folder of its wheel, nvidia/nvshmem:

    nvcc -arch=native -shared common.cu -I$NVSHMEM/include $NVSHMEM/lib/libnvshmem_device.a \\
        -L$NVSHMEM/lib -l:libnvshmem_host.so.3 -Xlinker=-rpath=$NVSHMEM/lib \\
        $(cuddev-config --cflags --libs libcuddev-dynamic) -o libcommon.so
    python3 ring.py
"""

import ctypes

import cuddev
import cupy
import nvidia.nvshmem

COUNT = 100
SOURCE = """
#include <cuda/std/type_traits>
namespace std { using namespace cuda::std; }  // NVSHMEM 3.4 needs this under NVRTC
#include <nvshmem.h>

extern "C" __global__ void send(int *inbox) {
    nvshmem_int_p(inbox + threadIdx.x, threadIdx.x, (nvshmem_my_pe() + 1) % nvshmem_n_pes());
    nvshmem_quiet();
}

extern "C" __global__ void receive(int *inbox, long long count, int *out) {
    nvshmem_barrier_all();
    out[0] = nvshmem_my_pe();
    out[1] = nvshmem_n_pes();
    for (int index = 0; index < count; index++)
        out[2] += nvshmem_int_g(inbox + index, nvshmem_my_pe());
}
"""

out = cupy.zeros(3, "int32")
common = ctypes.CDLL("./libcommon.so")
common.start.restype = ctypes.c_void_p
inbox = common.start(COUNT)

headers = f"{nvidia.nvshmem.__path__[0]}/include"
options = {"include_path": headers, "device_as_default_execution_space": True}
send = cuddev.cupy.Kernel(SOURCE, "send", libraries=[common], **options)
receive = cuddev.cupy.Kernel(SOURCE, "receive", libraries=[common], **options)
send((1,), (COUNT,), (inbox,))
receive((1,), (1,), (inbox, COUNT, out))

me, everyone, total = out.tolist()
common.stop(ctypes.c_void_p(inbox))
print(f"PE {me} of {everyone} has received {total} in all.")
