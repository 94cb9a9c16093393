/* Says where each function may be called, in terms that C99, C++11, nvcc and NVRTC all accept. */
#ifndef CUDDEV_DECL_H
#define CUDDEV_DECL_H

/* NVRTC has no system headers, and size_t is built into it. */
#ifndef __CUDACC_RTC__
#include <stddef.h>
#endif

#ifdef __cplusplus
#define CUDDEV_BEGIN_DECLS extern "C" {
#define CUDDEV_END_DECLS }
#else
#define CUDDEV_BEGIN_DECLS
#define CUDDEV_END_DECLS
#endif

/* A function for kernels only. A call from host code is a compile error, also in plain C. */
#ifndef CUDDEV_DEVICE
#if defined(__CUDACC__)
#define CUDDEV_DEVICE __device__
#elif defined(__clang__) || __GNUC__ >= 12
#define CUDDEV_DEVICE __attribute__((unavailable("only device code can call this function")))
#else
#define CUDDEV_DEVICE __attribute__((error("only device code can call this function")))
#endif
#endif

/* A function for host and device code alike. It gives the same bytes in both. */
#ifdef __CUDACC__
#define CUDDEV_HOST_DEVICE __host__ __device__
#else
#define CUDDEV_HOST_DEVICE
#endif

/* The very type of cudaStream_t and CUstream, named without a CUDA header. */
typedef struct CUstream_st *cuddev_stream;

#endif
