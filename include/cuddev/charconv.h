/*
 * Numbers from and to text that has an end in place of a NUL, in the manner of C++'s <charconv>.
 * No function touches a byte outside [first, last).
 */
#ifndef CUDDEV_CHARCONV_H
#define CUDDEV_CHARCONV_H

#include "decl.h"
#include "status.h"

CUDDEV_BEGIN_DECLS

/* These two are returned in registers, and will never gain a field. */
typedef struct cuddev_from_chars_result {
    const char *end; /* just past the number, or `first` if there is none */
    cuddev_status status;
} cuddev_from_chars_result;

typedef struct cuddev_to_chars_result {
    char *end; /* just past the text, or `first` if none was written */
    cuddev_status status;
} cuddev_to_chars_result;

/*
 * Each reads the longest number that begins at `first`. White space is not skipped. The statuses:
 *
 *   CUDDEV_ERROR_NO_NUMBER         *value is unchanged.
 *   CUDDEV_ERROR_RANGE             *value is the type's limit, an infinity, or a zero for a number
 *                                  that is not zero. A subnormal result is no error.
 *   CUDDEV_ERROR_INVALID_ARGUMENT  The base is not 2 to 36. *value is unchanged.
 *
 * A float is whatever cuddev_strtod reads, and is rounded as exactly.
 */
CUDDEV_HOST_DEVICE cuddev_from_chars_result cuddev_from_chars_f64(const char *first,
                                                                  const char *last, double *value);
CUDDEV_HOST_DEVICE cuddev_from_chars_result cuddev_from_chars_f32(const char *first,
                                                                  const char *last, float *value);

/*
 * An integer is an optional sign and digits, with no 0x. A negative one is out of an unsigned
 * type's range. On Linux, these four types are int32_t, uint32_t, int64_t and uint64_t.
 */
CUDDEV_HOST_DEVICE cuddev_from_chars_result cuddev_from_chars_i32(const char *first,
                                                                  const char *last, int *value,
                                                                  int base);
CUDDEV_HOST_DEVICE cuddev_from_chars_result cuddev_from_chars_u32(const char *first,
                                                                  const char *last, unsigned *value,
                                                                  int base);
CUDDEV_HOST_DEVICE cuddev_from_chars_result cuddev_from_chars_i64(const char *first,
                                                                  const char *last, long *value,
                                                                  int base);
CUDDEV_HOST_DEVICE cuddev_from_chars_result cuddev_from_chars_u64(const char *first,
                                                                  const char *last,
                                                                  unsigned long *value, int base);

/* The longest texts that the functions below write, with integers in base 10. */
#define CUDDEV_F64_CHARS 24
#define CUDDEV_F32_CHARS 15
#define CUDDEV_I64_CHARS 20

/*
 * Each writes a number with no NUL. If it does not fit, the status is CUDDEV_ERROR_NO_ROOM and
 * nothing is written. The bytes after the end are never written, so threads can fill one buffer.
 *
 * A float gets the fewest digits that read back as the same value, and of those the nearest. It is
 * written as 1234.5 or as 1.2345e+20, whichever is shorter, and at a tie the first. The other texts
 * are inf and nan. Each has a minus if the sign bit is set.
 */
CUDDEV_HOST_DEVICE cuddev_to_chars_result cuddev_to_chars_f64(char *first, char *last,
                                                              double value);
CUDDEV_HOST_DEVICE cuddev_to_chars_result cuddev_to_chars_f32(char *first, char *last, float value);

/* The base is 2 to 36, and letters are in lower case. */
CUDDEV_HOST_DEVICE cuddev_to_chars_result cuddev_to_chars_i64(char *first, char *last, long value,
                                                              int base);
CUDDEV_HOST_DEVICE cuddev_to_chars_result cuddev_to_chars_u64(char *first, char *last,
                                                              unsigned long value, int base);

CUDDEV_END_DECLS

#endif
