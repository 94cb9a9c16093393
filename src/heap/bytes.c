#include "bytes.h"

#include <string.h>

#ifdef __CUDACC__
typedef uint4 granule;
#else
typedef struct {
    unsigned char bytes[16];
} granule;
#endif

enum {
    GRANULES_IN_SECTOR = 2, /* a sector is what the cache fetches */
    SECTORS_IN_LINE = 4,
    STRETCH_SECTORS = 16,
    STRETCH_GRANULES = STRETCH_SECTORS * GRANULES_IN_SECTOR,
    PREFETCHED_GRANULES = 256,
    GRANULES_AT_ONCE = 4,
    ZEROED_AT_ONCE = 16
};

DEVICE_INLINE void copy_granules(granule *to, const granule *from)
{
    granule held[GRANULES_AT_ONCE];
    for (size_t index = 0; index < GRANULES_AT_ONCE; index++)
        held[index] = from[index];
    for (size_t index = 0; index < GRANULES_AT_ONCE; index++)
        to[index] = held[index];
}

/*
 * One thread waits for memory once for all the loads that its registers can hold. So it loads a
 * word from each sector, which brings a whole stretch into the cache, and copies from there.
 */
DEVICE_INLINE void copy_stretch(granule *to, const granule *from)
{
    cache_sectors(from, STRETCH_SECTORS);
    for (size_t index = 0; index < STRETCH_GRANULES; index += GRANULES_AT_ONCE)
        copy_granules(to + index, from + index);
}

DEVICE void copy_block(void *to_block, const void *from_block, size_t bytes)
{
    granule *to = (granule *)in_global_memory(to_block);
    const granule *from = (const granule *)in_global_memory((void *)from_block);
    const size_t granules = (bytes + sizeof(granule) - 1) / sizeof(granule);
    /* The last few stretches have nothing to prefetch. Counters of 32 bits leave more registers. */
    const size_t prefetching = granules > PREFETCHED_GRANULES ? granules - PREFETCHED_GRANULES : 0;
    uint32_t stretches = (uint32_t)(prefetching / STRETCH_GRANULES);
    uint32_t left = (uint32_t)(granules - (size_t)stretches * STRETCH_GRANULES);
    ROLLED
    for (; stretches != 0; stretches--) {
        for (size_t sector = 0; sector < STRETCH_SECTORS; sector += SECTORS_IN_LINE)
            prefetch_line(from + PREFETCHED_GRANULES + sector * GRANULES_IN_SECTOR);
        copy_stretch(to, from);
        to += STRETCH_GRANULES;
        from += STRETCH_GRANULES;
    }
    ROLLED
    for (; left >= GRANULES_AT_ONCE; left -= GRANULES_AT_ONCE) {
        copy_granules(to, from);
        to += GRANULES_AT_ONCE;
        from += GRANULES_AT_ONCE;
    }
    ROLLED
    for (; left != 0; left--)
        *to++ = *from++;
}

/* In checked mode the rest of the last granule is guarded, so this one does not round up. */
DEVICE void zero_block(void *block, size_t bytes)
{
    granule zero;
    memset(&zero, 0, sizeof zero);
    granule *to = (granule *)in_global_memory(block);
    ROLLED
    for (; bytes >= ZEROED_AT_ONCE * sizeof zero; bytes -= ZEROED_AT_ONCE * sizeof zero)
        for (size_t index = 0; index < ZEROED_AT_ONCE; index++)
            *to++ = zero;
    ROLLED
    for (; bytes >= sizeof zero; bytes -= sizeof zero)
        *to++ = zero;
    memset(to, 0, bytes);
}
