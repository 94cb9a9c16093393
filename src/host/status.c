#include "error.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>

enum { CAUSE_BYTES = 384, CALL_BYTES = 64 };

static _Thread_local char last_error[CALL_BYTES + CAUSE_BYTES];
static _Thread_local bool caller_has_error;

const char *cuddev_strerror(cuddev_status status)
{
    switch (status) {
    case CUDDEV_OK:
        return "success";
    case CUDDEV_ERROR_INVALID_ARGUMENT:
        return "invalid argument";
    case CUDDEV_ERROR_NO_DRIVER:
        return "no NVIDIA driver, or one that is too old";
    case CUDDEV_ERROR_NO_DEVICE:
        return "no CUDA device";
    case CUDDEV_ERROR_OUT_OF_MEMORY:
        return "out of memory";
    case CUDDEV_ERROR_VERSION:
        return "the program needs a newer libcuddev";
    case CUDDEV_ERROR_CUDA:
        return "a CUDA call failed";
    case CUDDEV_ERROR_QUEUE_FULL:
        return "too many launches from kernels are pending";
    case CUDDEV_ERROR_NO_NUMBER:
        return "not a number";
    case CUDDEV_ERROR_RANGE:
        return "the number is out of range";
    case CUDDEV_ERROR_NO_ROOM:
        return "the buffer is too small";
    case CUDDEV_ERROR_HEAP_FAULT:
        return "the heap was misused";
    case CUDDEV_ERROR_LINK:
        return "the device code cannot be linked";
    }
    return "unknown status";
}

const char *cuddev_last_error(void)
{
    return last_error;
}

const char *cuddev_version(void)
{
    return PACKAGE_VERSION;
}

cuddev_status error_report(cuddev_status status, const char *call, const char *format, ...)
{
    char cause[CAUSE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    snprintf(last_error, sizeof last_error, "%s: %s", call, cause);
    return status;
}

static cuddev_status status_of(cudaError_t result)
{
    switch (result) {
    case cudaErrorInsufficientDriver:
    case cudaErrorStubLibrary:
    case cudaErrorSystemDriverMismatch:
        return CUDDEV_ERROR_NO_DRIVER;
    case cudaErrorNoDevice:
    case cudaErrorDevicesUnavailable:
        return CUDDEV_ERROR_NO_DEVICE;
    case cudaErrorMemoryAllocation:
        return CUDDEV_ERROR_OUT_OF_MEMORY;
    default:
        return CUDDEV_ERROR_CUDA;
    }
}

void error_note_pending(void)
{
    caller_has_error = cudaPeekAtLastError() != cudaSuccess;
}

void error_clear_own(void)
{
    if (!caller_has_error)
        (void)cudaGetLastError();
}

cuddev_status error_check_cuda(cudaError_t result, const char *call, const char *step)
{
    if (result == cudaSuccess)
        return CUDDEV_OK;
    /* The status reports it. In a static link, the caller would otherwise meet it again. */
    error_clear_own();
    const cuddev_status status = status_of(result);
    return error_report(status, call, "%s (%s: %s)", cuddev_strerror(status), step,
                        cudaGetErrorString(result));
}

cuddev_status error_check_size(size_t expected, size_t known, const char *call)
{
    if (expected <= known)
        return CUDDEV_OK;
    return error_report(CUDDEV_ERROR_VERSION, call,
                        "the program expects %zu bytes of results, but libcuddev %s has %zu: "
                        "install a newer libcuddev",
                        expected, cuddev_version(), known);
}
