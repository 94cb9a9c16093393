/* One call to the C library, as plain data, so that glibc, the host form and a GPU can all make it.
 */
#ifndef TESTS_LIBC_CASE_H
#define TESTS_LIBC_CASE_H

#include <cuddev.h>
#include <stdbool.h>
#include <stdint.h>

CUDDEV_BEGIN_DECLS

enum { FIRST_BYTES = 1400, SECOND_BYTES = 96 };

enum function {
    STRLEN,
    STRNLEN,
    MEMCMP,
    STRCMP,
    STRNCMP,
    STRCASECMP,
    STRNCASECMP,
    MEMCHR,
    STRCHR,
    STRRCHR,
    STRSPN,
    STRCSPN,
    STRPBRK,
    MEMMEM,
    STRSTR,
    STRTOK_R,
    MEMMOVE,
    STRCPY,
    STRNCPY,
    STRCAT,
    STRNCAT,
    STRLCPY,
    STRLCAT,
    CTYPE,
    STRTOL,
    STRTOLL,
    STRTOUL,
    STRTOULL,
    ATOI,
    FROM_I32,
    FROM_U32,
    FROM_I64,
    FROM_U64,
    STRTOD,
    STRTOF,
    ATOF,
    FROM_F64,
    FROM_F32,
    TO_F64,
    TO_F32,
    TO_I64,
    TO_U64,
    PRINT_INT,
    PRINT_LONG,
    PRINT_DOUBLE,
    PRINT_STRING,
    PRINT_POINTER,
    QSORT,
    QSORT_R,
    QSORT_INLINE,
    BSEARCH
};

/* Each buffer is given exactly its bytes, so that a sanitizer sees any access past them. */
struct libc_case {
    enum function function;
    uint32_t first_bytes, second_bytes;
    uint32_t first_skew, second_skew; /* from an address that is aligned to 8 */
    int numbers[2];
    uint64_t bits;
    char first[FIRST_BYTES]; /* the call may write it */
    char second[SECOND_BYTES];
};

/* Beside what is in the first buffer afterwards. */
struct outcome {
    uint64_t value;
    int64_t position; /* of a returned pointer in the first buffer, or -1 for NULL */
    int64_t status;
};

struct family {
    const char *name;
    uint32_t cases;
    void (*make)(struct libc_case *made);
};

/* Ended by one without a name. */
extern const struct family families[];

/* The same family and number always give the same case. */
void make_case(const struct family *family, uint32_t number, struct libc_case *made);

/* Whether glibc gives this outcome and first buffer. If not, it prints the case as TAP comments. */
bool agrees_with_glibc(const struct libc_case *call, struct outcome outcome, const char *first);

/* Makes the call with the host form, in buffers of the exact size, and asks the above. */
bool holds_on_host(const struct libc_case *call);

CUDDEV_END_DECLS

#endif
