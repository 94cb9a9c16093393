// nvlink binds a call of malloc or free to a definition in the link, if there is one, and nvcc
// turns new and delete into such calls. The definitions stand under __CUDA_ARCH__, or nvcc would
// make host stand-ins of the same names, which would replace the C library's.
#ifndef CUDDEV_OVERRIDE_HANDLE_CUH
#define CUDDEV_OVERRIDE_HANDLE_CUH

// Each device link has its own. The host fills it in before the link's first kernel runs. The
// run-time linker and the command know libcuddev-malloc's modules by this name.
extern __device__ struct cuddev_heap *cuddev_override_heap;

#endif
