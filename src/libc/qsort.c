#include "portable.h"

#include <cuddev/stdlib.h>

/* One of the two functions is set. */
struct comparator {
    int (*plain)(const void *, const void *);
    int (*with_context)(const void *, const void *, void *);
    void *context;
};

/* It is always inlined. If its address were taken, every program's indirect calls would count it.
 */
/* NOLINTBEGIN(clang-analyzer-core.CallAndMessage) */
SHARED_INLINE int call(const void *left, const void *right, void *context)
{
    const struct comparator *compare = (const struct comparator *)context;
    return compare->plain != NULL ? compare->plain(left, right)
                                  : compare->with_context(left, right, compare->context);
}
/* NOLINTEND(clang-analyzer-core.CallAndMessage) */

SHARED_OUTLINE void sort(void *base, size_t count, size_t size, struct comparator compare)
{
    cuddev_qsort_inline(base, count, size, call, &compare);
}

CUDDEV_HOST_DEVICE void cuddev_qsort(void *base, size_t count, size_t size,
                                     int (*compare)(const void *, const void *))
{
    const struct comparator chosen = {compare, NULL, NULL};
    sort(base, count, size, chosen);
}

CUDDEV_HOST_DEVICE void cuddev_qsort_r(void *base, size_t count, size_t size,
                                       int (*compare)(const void *, const void *, void *),
                                       void *context)
{
    const struct comparator chosen = {NULL, compare, context};
    sort(base, count, size, chosen);
}

CUDDEV_HOST_DEVICE void *cuddev_bsearch(const void *key, const void *base, size_t count,
                                        size_t size, int (*compare)(const void *, const void *))
{
    struct comparator chosen = {compare, NULL, NULL};
    return cuddev_bsearch_inline(key, base, count, size, call, &chosen);
}
