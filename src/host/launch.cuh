#ifndef CUDDEV_HOST_LAUNCH_CUH
#define CUDDEV_HOST_LAUNCH_CUH

// Returns this launch's own result. After <<<>>> there is only cudaGetLastError, and in a static
// link that may hold an earlier error of the caller's.
template <class... Parameters>
cudaError_t launch_kernel(void (*kernel)(Parameters...), unsigned blocks, unsigned threads,
                          cudaStream_t stream, Parameters... arguments)
{
    void *addresses[] = {&arguments...};
    return cudaLaunchKernel(reinterpret_cast<const void *>(kernel), dim3(blocks), dim3(threads),
                            addresses, 0, stream);
}

// CUDA loads a kernel when it is first used, and asking about it is a use.
template <class... Parameters> cudaError_t load_kernel(void (*kernel)(Parameters...))
{
    cudaFuncAttributes attributes = {};
    return cudaFuncGetAttributes(&attributes, kernel);
}

#endif
