/*
 * Crochemore and Perrin's two-way search: linear time, with no table. The needle is cut at a point
 * where a mismatch on the right allows a shift past it, and one on the left a shift by its period.
 */
#include "portable.h"

#include <cuddev/string.h>

struct suffix {
    size_t start, period;
};

/* The needle's greatest suffix, with bytes in their own order (flip 0) or in reverse (0xff). */
SHARED_OUTLINE struct suffix greatest_suffix(const unsigned char *needle, size_t length,
                                             unsigned flip)
{
    struct suffix best = {0, 1};
    for (size_t rival = 1, equal = 0; rival + equal < length;) {
        const unsigned ours = needle[best.start + equal] ^ flip,
                       theirs = needle[rival + equal] ^ flip;
        equal++;
        if (theirs > ours) {
            best.start = rival++;
            best.period = 1;
        } else if (theirs < ours || equal == best.period) {
            rival += equal;
            best.period = theirs < ours ? rival - best.start : best.period;
        } else {
            continue;
        }
        equal = 0;
    }
    return best;
}

/* If the haystack is a string, `known` grows only as needed, so that an early match is cheap. */
SHARED_OUTLINE char *search(const char *haystack, size_t known, bool is_string, const char *needle,
                            size_t length)
{
    struct suffix cut = greatest_suffix((const unsigned char *)needle, length, 0);
    const struct suffix reversed = greatest_suffix((const unsigned char *)needle, length, 0xff);
    if (reversed.start >= cut.start)
        cut = reversed;
    bool periodic = true;
    for (size_t at = 0; periodic && at < cut.start; at++)
        periodic = needle[at] == needle[at + cut.period];
    if (!periodic)
        cut.period = (cut.start > length - cut.start ? cut.start : length - cut.start) + 1;

    for (size_t at = 0, matched = 0;;) {
        while (known < at + length) {
            if (!is_string || haystack[known] == '\0')
                return NULL;
            known++;
        }
        size_t right = cut.start > matched ? cut.start : matched;
        while (right < length && needle[right] == haystack[at + right])
            right++;
        if (right < length) {
            at += right - cut.start + 1;
            matched = 0;
            continue;
        }
        size_t left = cut.start;
        while (left > matched && needle[left - 1] == haystack[at + left - 1])
            left--;
        if (left <= matched)
            return (char *)haystack + at;
        at += cut.period;
        matched = periodic ? length - cut.period : 0;
    }
}

CUDDEV_HOST_DEVICE void *cuddev_memmem(const void *haystack, size_t haystack_bytes,
                                       const void *needle, size_t needle_bytes)
{
    if (needle_bytes == 0)
        return (void *)haystack;
    if (needle_bytes > haystack_bytes)
        return NULL;
    return search((const char *)haystack, haystack_bytes, false, (const char *)needle,
                  needle_bytes);
}

CUDDEV_HOST_DEVICE char *cuddev_strstr(const char *haystack, const char *needle)
{
    if (*needle == '\0')
        return (char *)haystack;
    for (; *haystack != *needle; haystack++)
        if (*haystack == '\0')
            return NULL;
    return search(haystack, 0, true, needle, length_within(needle, SIZE_MAX));
}
