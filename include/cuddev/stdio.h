/* snprintf from <stdio.h>, in the C locale. */
#ifndef CUDDEV_STDIO_H
#define CUDDEV_STDIO_H

#include "decl.h"

/* va_list is built into NVRTC, which checks no formats. */
#ifdef __CUDACC_RTC__
#define CUDDEV_PRINTF_LIKE(first_argument)
/* It is a bare pointer there, where nvcc has the host's type. So it has an entry of its own. */
#define cuddev_vsnprintf cuddev_vsnprintf_nvrtc
#else
#include <stdarg.h>
#define CUDDEV_PRINTF_LIKE(first_argument)                                                         \
    __attribute__((__format__(__printf__, 3, first_argument)))
#endif

CUDDEV_BEGIN_DECLS

/*
 * Writes at most `size` bytes, the last of them a NUL, and returns the length that the whole text
 * has. Every flag, width, precision, length and conversion of C99 works, and floats are exact at
 * any precision. Where C leaves a choice, as for %p and %a, the text is glibc's.
 *
 * It returns -1 for %n, wide characters, long double, a malformed conversion, or a length above
 * INT_MAX. The buffer then holds a terminated text: what came before the fault.
 */
CUDDEV_HOST_DEVICE int cuddev_snprintf(char *buffer, size_t size, const char *format, ...)
    CUDDEV_PRINTF_LIKE(4);
CUDDEV_HOST_DEVICE int cuddev_vsnprintf(char *buffer, size_t size, const char *format,
                                        va_list arguments) CUDDEV_PRINTF_LIKE(0);

CUDDEV_END_DECLS

#undef CUDDEV_PRINTF_LIKE

#endif
