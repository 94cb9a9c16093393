#include "extent.h"

static uint32_t granule_pages(const struct extent *extent)
{
    return (uint32_t)(extent->granule_bytes >> heap_page_shift(extent->geometry.handle));
}

static uint32_t word_of(const struct extent *extent, uint32_t page)
{
    return chunks_for(extent->most_pages) - 1 - page / CHUNK_PAGES;
}

/* A granule is a part of a chunk, or whole chunks. These are its pages in the chunk of `page`. */
static uint64_t granule_mask(const struct extent *extent, uint32_t page)
{
    return bit_range(page % CHUNK_PAGES, min32(granule_pages(extent), CHUNK_PAGES));
}

/* A granule is named by its first page, here and below. */
static bool lacks_memory(const struct extent *extent, uint32_t granule)
{
    return granule >= extent->geometry.page_count ||
           (extent->absent[word_of(extent, granule)] & granule_mask(extent, granule)) != 0;
}

static bool is_wholly_free(const struct extent *extent, uint32_t granule)
{
    for (uint32_t page = granule; page < granule + granule_pages(extent); page += CHUNK_PAGES)
        if ((~extent->free[word_of(extent, page)] & granule_mask(extent, page)) != 0)
            return false;
    return true;
}

static void move_granule(const struct extent *extent, uint32_t granule, uint64_t *from,
                         uint64_t *to)
{
    for (uint32_t page = granule; page < granule + granule_pages(extent); page += CHUNK_PAGES) {
        from[word_of(extent, page)] &= ~granule_mask(extent, page);
        to[word_of(extent, page)] |= granule_mask(extent, page);
    }
}

uint32_t extent_capacity(const struct extent *extent)
{
    uint32_t pages = extent->geometry.page_count;
    for (uint32_t page = 0; page < extent->geometry.page_count; page += CHUNK_PAGES)
        pages -= count_bits(extent->absent[word_of(extent, page)]);
    return pages;
}

/* Where the lowest `pages` adjacent pages without memory begin, or 0 if there are not so many. */
static uint32_t find_gap(const struct extent *extent, uint32_t pages)
{
    uint32_t first = 0;
    for (uint32_t granule = 0; granule < extent->most_pages; granule += granule_pages(extent)) {
        const uint32_t end = granule + granule_pages(extent);
        if (!lacks_memory(extent, granule))
            first = end;
        else if (end - first >= pages)
            return first;
    }
    return 0;
}

void extent_grow(struct extent *extent, uint32_t pages)
{
    uint32_t capacity = extent_capacity(extent);
    if (capacity >= pages)
        return;
    /* A caller who grows by the size of a refused block needs the new pages side by side. */
    uint32_t granule = find_gap(extent, pages - capacity);
    for (; capacity < pages; granule += granule_pages(extent)) {
        if (!lacks_memory(extent, granule))
            continue;
        move_granule(extent, granule, extent->absent, extent->free);
        capacity += granule_pages(extent);
        if (granule == extent->geometry.page_count)
            extent->geometry.page_count += granule_pages(extent);
    }
}

void extent_trim(struct extent *extent, size_t pages)
{
    uint32_t capacity = extent_capacity(extent);
    uint32_t granule = extent->geometry.page_count;
    while (granule != 0 && capacity >= pages + granule_pages(extent)) {
        granule -= granule_pages(extent);
        if (!is_wholly_free(extent, granule))
            continue;
        move_granule(extent, granule, extent->free, extent->absent);
        capacity -= granule_pages(extent);
    }
}

bool extent_needs(const void *subject, const char *granule)
{
    const struct extent *extent = subject;
    cuddev_heap *heap = extent->geometry.handle;
    const struct byte_range ledger = geometry_ledger(extent->geometry);
    if (granule < heap_base(heap))
        return granule + extent->granule_bytes > geometry_bookkeeping(extent->geometry).first;
    if (granule >= ledger.first)
        return granule < ledger.first + ledger.bytes;
    return !lacks_memory(extent, page_holding(heap, granule));
}
