#include "capture.h"

#include <stdbool.h>

/* Asking is the one use of the legacy stream that leaves a blocking stream's capture valid. */
static cuddev_status ask(cudaStream_t stream, bool *captured, const char *call)
{
    enum cudaStreamCaptureStatus state = cudaStreamCaptureStatusNone;
    const cudaError_t result = cudaStreamIsCapturing(stream, &state);
    *captured = state != cudaStreamCaptureStatusNone;
    if (result != cudaErrorStreamCaptureImplicit)
        return error_check_cuda(result, call, "cudaStreamIsCapturing");
    error_clear_own();
    return error_report(CUDDEV_ERROR_INVALID_ARGUMENT, call,
                        "this would use the legacy default stream while a blocking stream is being "
                        "captured: call it outside the capture, capture a non-blocking stream, or "
                        "name the stream (the per-thread one is cudaStreamPerThread, not 0)");
}

cuddev_status capture_check_queuing(cudaStream_t stream, const char *call)
{
    bool captured = false;
    if (stream != NULL && stream != cudaStreamLegacy)
        return CUDDEV_OK;
    return ask(stream, &captured, call);
}

cuddev_status capture_check_waiting(cudaStream_t stream, const char *call)
{
    bool captured = false;
    const cuddev_status status = ask(stream, &captured, call);
    if (status != CUDDEV_OK || !captured)
        return status;
    return error_report(CUDDEV_ERROR_INVALID_ARGUMENT, call,
                        "it waits for the stream, which is being captured: call it outside the "
                        "capture, or on another stream");
}

/* Neither can fail unless CUDA is unusable, which the next call then reports. */
enum cudaStreamCaptureMode capture_relax(void)
{
    enum cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    (void)cudaThreadExchangeStreamCaptureMode(&mode);
    return mode;
}

void capture_restore(enum cudaStreamCaptureMode mode)
{
    (void)cudaThreadExchangeStreamCaptureMode(&mode);
}
