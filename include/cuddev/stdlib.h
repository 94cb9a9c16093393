/* The number parsers, qsort and bsearch of <stdlib.h>, in the C locale. */
#ifndef CUDDEV_STDLIB_H
#define CUDDEV_STDLIB_H

#include "decl.h"
#include "qsort.h"

CUDDEV_BEGIN_DECLS

/*
 * These never set errno, which a device lacks. A number out of range saturates, also in atoi; the
 * functions of charconv.h report it. A base other than 0 and 2 to 36 converts nothing.
 */
CUDDEV_HOST_DEVICE long cuddev_strtol(const char *text, char **end, int base);
CUDDEV_HOST_DEVICE long long cuddev_strtoll(const char *text, char **end, int base);
CUDDEV_HOST_DEVICE unsigned long cuddev_strtoul(const char *text, char **end, int base);
CUDDEV_HOST_DEVICE unsigned long long cuddev_strtoull(const char *text, char **end, int base);
CUDDEV_HOST_DEVICE int cuddev_atoi(const char *text);

/*
 * The nearest value, and at a tie the even one, for decimal or hexadecimal text of any length. Also
 * inf, infinity, nan and nan(...). Rounding modes and fast-math flags have no effect.
 */
CUDDEV_HOST_DEVICE double cuddev_strtod(const char *text, char **end);
CUDDEV_HOST_DEVICE float cuddev_strtof(const char *text, char **end);
CUDDEV_HOST_DEVICE double cuddev_atof(const char *text);

/*
 * Sorts in O(n log n) at worst, without memory or recursion. Equal elements may change their order.
 *
 * In a kernel, `compare` must be an address that device code took. A call through it costs the
 * kernel as many registers as the heaviest function whose address the program takes anywhere.
 * cuddev_qsort_inline and cuddev_bsearch_inline, in qsort.h, do not.
 */
CUDDEV_HOST_DEVICE void cuddev_qsort(void *base, size_t count, size_t size,
                                     int (*compare)(const void *, const void *));
CUDDEV_HOST_DEVICE void cuddev_qsort_r(void *base, size_t count, size_t size,
                                       int (*compare)(const void *, const void *, void *),
                                       void *context);

/* The first element that equals the key, or NULL. The key is compare's first argument. */
CUDDEV_HOST_DEVICE void *cuddev_bsearch(const void *key, const void *base, size_t count,
                                        size_t size, int (*compare)(const void *, const void *));

CUDDEV_END_DECLS

#endif
