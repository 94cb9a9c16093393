/* Records a failure for cuddev_last_error. `call` is the public function that the user called. */
#ifndef CUDDEV_HOST_ERROR_H
#define CUDDEV_HOST_ERROR_H

#include <cuda_runtime_api.h>
#include <cuddev/status.h>

CUDDEV_BEGIN_DECLS

/* Returns `status`. */
cuddev_status error_report(cuddev_status status, const char *call, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/*
 * In a static link the caller shares the runtime's last error. So each call begins by noting
 * whether one is pending, and clears an error of its own only if none was.
 */
void error_note_pending(void);
void error_clear_own(void);

/* Returns the status that `result` amounts to, and records nothing if it is cudaSuccess. */
cuddev_status error_check_cuda(cudaError_t result, const char *call, const char *step);

/* Refuses a program whose struct has grown past the library's. */
cuddev_status error_check_size(size_t expected, size_t known, const char *call);

CUDDEV_END_DECLS

#endif
