/* How calls report failure. They never exit, and print only what nobody has asked to be told. */
#ifndef CUDDEV_STATUS_H
#define CUDDEV_STATUS_H

#include "decl.h"

CUDDEV_BEGIN_DECLS

/* The numbers are stable. Later releases may add more. */
typedef enum cuddev_status {
    CUDDEV_OK = 0,
    CUDDEV_ERROR_INVALID_ARGUMENT = 1,
    CUDDEV_ERROR_NO_DRIVER = 2, /* no NVIDIA driver, or one too old for the library's toolkit */
    CUDDEV_ERROR_NO_DEVICE = 3,
    CUDDEV_ERROR_OUT_OF_MEMORY = 4,
    CUDDEV_ERROR_VERSION = 5,     /* the program needs a newer libcuddev.so than the one loaded */
    CUDDEV_ERROR_CUDA = 6,        /* any other failure of a CUDA call */
    CUDDEV_ERROR_QUEUE_FULL = 7,  /* past cudaLimitDevRuntimePendingLaunchCount */
    CUDDEV_ERROR_NO_NUMBER = 8,   /* the text does not begin with a number */
    CUDDEV_ERROR_RANGE = 9,       /* the number is too large for its type, or too near to zero */
    CUDDEV_ERROR_NO_ROOM = 10,    /* the text does not fit its buffer */
    CUDDEV_ERROR_HEAP_FAULT = 11, /* a checked heap was misused */
    CUDDEV_ERROR_LINK = 12        /* device code cannot join the process's link */
} cuddev_status;

#ifndef __CUDACC_RTC__

/* A short, static description of any value. */
const char *cuddev_strerror(cuddev_status status);

/*
 * The calling thread's latest failure: the call, the cause, and CUDA's own message if it gave one.
 * Empty before the first. The library owns the text, and the thread's next failure replaces it.
 */
const char *cuddev_last_error(void);

/* The version of the loaded host library, as static "MAJOR.MINOR.PATCH". */
const char *cuddev_version(void);

#endif

CUDDEV_END_DECLS

#endif
