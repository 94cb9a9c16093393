/* Measuring, comparing and copying strings. A wider load could pass the NUL, so these read bytes.
 */
#include "ascii.h"

#include <cuddev/string.h>

CUDDEV_HOST_DEVICE size_t cuddev_strlen(const char *text)
{
    const char *end = text;
    while (*end != '\0')
        end++;
    return (size_t)(end - text);
}

CUDDEV_HOST_DEVICE size_t cuddev_strnlen(const char *text, size_t limit)
{
    return length_within(text, limit);
}

SHARED_INLINE int compare(const char *left, const char *right, size_t limit, bool ignore_case)
{
    for (; limit != 0; limit--) {
        const int one = (unsigned char)*left++, other = (unsigned char)*right++;
        const int difference = ignore_case ? to_lower(one) - to_lower(other) : one - other;
        if (difference != 0 || one == '\0')
            return difference;
    }
    return 0;
}

CUDDEV_HOST_DEVICE int cuddev_strcmp(const char *left, const char *right)
{
    return compare(left, right, SIZE_MAX, false);
}

CUDDEV_HOST_DEVICE int cuddev_strncmp(const char *left, const char *right, size_t limit)
{
    return compare(left, right, limit, false);
}

CUDDEV_HOST_DEVICE int cuddev_strcasecmp(const char *left, const char *right)
{
    return compare(left, right, SIZE_MAX, true);
}

CUDDEV_HOST_DEVICE int cuddev_strncasecmp(const char *left, const char *right, size_t limit)
{
    return compare(left, right, limit, true);
}

/* Copies at most `limit` characters and no NUL, and returns how many. */
SHARED_INLINE size_t copy_characters(char *to, const char *from, size_t limit)
{
    size_t length = 0;
    for (; length < limit && from[length] != '\0'; length++)
        to[length] = from[length];
    return length;
}

CUDDEV_HOST_DEVICE char *cuddev_strcpy(char *to, const char *from)
{
    to[copy_characters(to, from, SIZE_MAX)] = '\0';
    return to;
}

CUDDEV_HOST_DEVICE char *cuddev_strncpy(char *to, const char *from, size_t bytes)
{
    for (size_t at = copy_characters(to, from, bytes); at < bytes; at++)
        to[at] = '\0';
    return to;
}

CUDDEV_HOST_DEVICE char *cuddev_strncat(char *to, const char *from, size_t limit)
{
    char *end = to + cuddev_strlen(to);
    end[copy_characters(end, from, limit)] = '\0';
    return to;
}

CUDDEV_HOST_DEVICE char *cuddev_strcat(char *to, const char *from)
{
    return cuddev_strncat(to, from, SIZE_MAX);
}

CUDDEV_HOST_DEVICE size_t cuddev_strlcpy(char *to, const char *from, size_t size)
{
    size_t copied = 0;
    if (size != 0) {
        copied = copy_characters(to, from, size - 1);
        to[copied] = '\0';
    }
    return copied + cuddev_strlen(from + copied);
}

CUDDEV_HOST_DEVICE size_t cuddev_strlcat(char *to, const char *from, size_t size)
{
    const size_t kept = cuddev_strnlen(to, size);
    return kept + cuddev_strlcpy(to + kept, from, size - kept);
}
