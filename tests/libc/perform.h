/* Makes a case's call. The includer defines CALL(name) as the function to use for that name. */
#ifndef TESTS_LIBC_PERFORM_H
#define TESTS_LIBC_PERFORM_H

#include "case.h"

#include <string.h>

#define PERFORMER static inline CUDDEV_HOST_DEVICE

/* What a value is before a call that must leave it alone. */
enum { UNTOUCHED = 77 };

PERFORMER struct outcome valued(uint64_t value)
{
    const struct outcome outcome = {value, 0, 0};
    return outcome;
}

PERFORMER struct outcome ordered(int order)
{
    return valued(order < 0 ? 0 : order == 0 ? 1 : 2);
}

PERFORMER struct outcome ended(uint64_t value, const void *pointer, const char *first, int status)
{
    const struct outcome outcome = {value, pointer != NULL ? (const char *)pointer - first : -1,
                                    status};
    return outcome;
}

PERFORMER uint64_t bits_in(const void *value, size_t bytes)
{
    uint64_t bits = 0;
    memcpy(&bits, value, bytes);
    return bits;
}

PERFORMER struct outcome tokenise(char *text, const char *delimiters)
{
    char *rest = NULL;
    uint64_t starts = 0;
    for (char *token = CALL(strtok_r)(text, delimiters, &rest); token != NULL;
         token = CALL(strtok_r)(NULL, delimiters, &rest))
        starts = starts * 131 + (uint64_t)(token - text) + 1;
    return ended(starts, CALL(strtok_r)(NULL, delimiters, &rest), text, 0);
}

PERFORMER struct outcome classify(int character)
{
    const int classes[] = {
        CALL(isalnum)(character), CALL(isalpha)(character), CALL(isblank)(character),
        CALL(iscntrl)(character), CALL(isdigit)(character), CALL(isgraph)(character),
        CALL(islower)(character), CALL(isprint)(character), CALL(ispunct)(character),
        CALL(isspace)(character), CALL(isupper)(character), CALL(isxdigit)(character)};
    struct outcome outcome = {0, CALL(tolower)(character), CALL(toupper)(character)};
    for (size_t index = 0; index < sizeof classes / sizeof *classes; index++)
        outcome.value = outcome.value * 2 + (classes[index] != 0);
    return outcome;
}

/* NOLINTBEGIN(clang-analyzer-security.insecureAPI.strcpy,cert-err34-c): they are under test. */
PERFORMER struct outcome perform_string(const struct libc_case *call, char *first,
                                        const char *second)
{
    const int number = call->numbers[0];
    const size_t limit = (size_t)call->bits;
    const void *found;
    switch (call->function) {
    case STRLEN:
        return valued(CALL(strlen)(first));
    case STRNLEN:
        return valued(CALL(strnlen)(first, limit));
    case MEMCMP:
        return ordered(CALL(memcmp)(first, second, limit));
    case STRCMP:
        return ordered(CALL(strcmp)(first, second));
    case STRNCMP:
        return ordered(CALL(strncmp)(first, second, limit));
    case STRCASECMP:
        return ordered(CALL(strcasecmp)(first, second));
    case STRNCASECMP:
        return ordered(CALL(strncasecmp)(first, second, limit));
    case STRSPN:
        return valued(CALL(strspn)(first, second));
    case STRCSPN:
        return valued(CALL(strcspn)(first, second));
    case STRLCPY:
        return valued(CALL(strlcpy)(first, second, call->first_bytes));
    case STRLCAT:
        return valued(CALL(strlcat)(first, second, call->first_bytes));
    case STRTOK_R:
        return tokenise(first, second);
    case CTYPE:
        return classify(number);
    case MEMCHR:
        found = CALL(memchr)(first, number, call->first_bytes);
        break;
    case STRCHR:
        found = CALL(strchr)(first, number);
        break;
    case STRRCHR:
        found = CALL(strrchr)(first, number);
        break;
    case STRPBRK:
        found = CALL(strpbrk)(first, second);
        break;
    case MEMMEM:
        found = CALL(memmem)(first, call->first_bytes, second, call->second_bytes);
        break;
    case STRSTR:
        found = CALL(strstr)(first, second);
        break;
    case MEMMOVE:
        found = CALL(memmove)(first + number, first + call->numbers[1], limit);
        break;
    case STRCPY:
        found = CALL(strcpy)(first, second);
        break;
    case STRNCPY:
        found = CALL(strncpy)(first, second, call->first_bytes);
        break;
    case STRCAT:
        found = CALL(strcat)(first, second);
        break;
    default:
        found = CALL(strncat)(first, second, limit);
    }
    return ended(0, found, first, 0);
}

#define FROM_CHARS(name, type, ...)                                                                \
    {                                                                                              \
        type value = UNTOUCHED;                                                                    \
        const cuddev_from_chars_result result =                                                    \
            CALL(name)(first, first + call->first_bytes, __VA_ARGS__);                             \
        return ended(bits_in(&value, sizeof value), result.end, first, (int)result.status);        \
    }

#define FROM_STRING(type, expression)                                                              \
    {                                                                                              \
        char *end = first;                                                                         \
        const type value = (expression);                                                           \
        return ended(bits_in(&value, sizeof value), end, first, 0);                                \
    }

PERFORMER struct outcome perform_parse(const struct libc_case *call, char *first)
{
    const int base = call->numbers[0];
    switch (call->function) {
    case STRTOL:
        FROM_STRING(long, CALL(strtol)(first, &end, base))
    case STRTOLL:
        FROM_STRING(long long, CALL(strtoll)(first, &end, base))
    case STRTOUL:
        FROM_STRING(unsigned long, CALL(strtoul)(first, &end, base))
    case STRTOULL:
        FROM_STRING(unsigned long long, CALL(strtoull)(first, &end, base))
    case ATOI:
        FROM_STRING(int, CALL(atoi)(first))
    case STRTOD:
        FROM_STRING(double, CALL(strtod)(first, &end))
    case STRTOF:
        FROM_STRING(float, CALL(strtof)(first, &end))
    case ATOF:
        FROM_STRING(double, CALL(atof)(first))
    case FROM_I32:
        FROM_CHARS(from_chars_i32, int, &value, base)
    case FROM_U32:
        FROM_CHARS(from_chars_u32, unsigned, &value, base)
    case FROM_I64:
        FROM_CHARS(from_chars_i64, long, &value, base)
    case FROM_U64:
        FROM_CHARS(from_chars_u64, unsigned long, &value, base)
    case FROM_F64:
        FROM_CHARS(from_chars_f64, double, &value)
    default:
        FROM_CHARS(from_chars_f32, float, &value)
    }
}
/* NOLINTEND(clang-analyzer-security.insecureAPI.strcpy,cert-err34-c) */

/* NOLINTNEXTLINE(cert-dcl50-cpp) */
PERFORMER int through_va_list(char *buffer, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int length = CALL(vsnprintf)(buffer, size, format, arguments);
    va_end(arguments);
    return length;
}

/* Every format takes two ints, then the argument, then an int that shows what was consumed. */
#define PRINT(argument)                                                                            \
    valued((uint64_t)(call->first_skew % 2 == 0                                                    \
                          ? CALL(snprintf)(first, call->first_bytes, format, call->numbers[0],     \
                                           call->numbers[1], argument, UNTOUCHED)                  \
                          : through_va_list(first, call->first_bytes, format, call->numbers[0],    \
                                            call->numbers[1], argument, UNTOUCHED)))

/* A string argument follows the format's NUL, at the place that the bits give. */
PERFORMER struct outcome perform_write(const struct libc_case *call, char *first,
                                       const char *format)
{
    char *last = first + call->first_bytes;
    double wide;
    float narrow;
    void *pointer;
    memcpy(&wide, &call->bits, sizeof wide);
    memcpy(&narrow, &call->bits, sizeof narrow);
    memcpy(&pointer, &call->bits, sizeof pointer);
    cuddev_to_chars_result result;
    switch (call->function) {
    case PRINT_INT:
        return PRINT((int)call->bits);
    case PRINT_LONG:
        return PRINT((long)call->bits);
    case PRINT_DOUBLE:
        return PRINT(wide);
    case PRINT_STRING:
        return PRINT(call->bits != 0 ? format + call->bits : NULL);
    case PRINT_POINTER:
        return PRINT(pointer);
    case TO_F64:
        result = CALL(to_chars_f64)(first, last, wide);
        break;
    case TO_F32:
        result = CALL(to_chars_f32)(first, last, narrow);
        break;
    case TO_I64:
        result = CALL(to_chars_i64)(first, last, (long)call->bits, call->numbers[0]);
        break;
    default:
        result = CALL(to_chars_u64)(first, last, call->bits, call->numbers[0]);
    }
    return ended(0, result.end, first, (int)result.status);
}

/* All bytes count, so that there is only one right order. */
PERFORMER int compare_sized(const void *left, const void *right, void *size)
{
    return CALL(memcmp)(left, right, *(const size_t *)size);
}

/* For elements whose bytes are all alike. */
PERFORMER int compare_first_bytes(const void *left, const void *right)
{
    return *(const unsigned char *)left - *(const unsigned char *)right;
}

PERFORMER struct outcome perform_sort(const struct libc_case *call, char *first, const char *key)
{
    size_t size = (size_t)call->numbers[0];
    const size_t count = call->first_bytes / size;
    if (call->function == BSEARCH)
        return ended(0, CALL(bsearch)(key, first, count, size, compare_first_bytes), first, 0);
    if (call->function == QSORT)
        CALL(qsort)(first, count, size, compare_first_bytes);
    else if (call->function == QSORT_R)
        /* NOLINTNEXTLINE(bugprone-branch-clone): they are one function only in glibc. */
        CALL(qsort_r)(first, count, size, compare_sized, &size);
    else
        CALL(qsort_inline)(first, count, size, compare_sized, &size);
    return valued(0);
}

/* The buffers hold copies of the case's. */
PERFORMER struct outcome perform(const struct libc_case *call, char *first, const char *second)
{
    if (call->function < STRTOL)
        return perform_string(call, first, second);
    if (call->function < TO_F64)
        return perform_parse(call, first);
    return call->function < QSORT ? perform_write(call, first, second)
                                  : perform_sort(call, first, second);
}

#endif
