/* The arithmetic of the layout: size classes, and the division of a heap's memory. */
#include "../../src/host/geometry.h"
#include "../support/unit.h"

#include <cuddev/heap.h>
#include <sys/mman.h>

static void each_size_gets_the_smallest_class_that_holds_it(void **state)
{
    (void)state;
    for (uint32_t bytes = 1; bytes <= bit(MAX_PAGE_SHIFT) / 2; bytes++) {
        const uint32_t size_class = class_for(bytes);
        assert_in_range(size_class, 0, CLASS_COUNT - 1);
        assert_true(class_bytes(size_class) >= bytes);
        assert_true(size_class == 0 || class_bytes(size_class - 1) < bytes);
        /* cuddev_aligned_alloc rests on this. */
        assert_int_equal(class_bytes(size_class) % bit(lowest_bit(bytes)), 0);
        assert_int_equal(class_bytes(size_class) % BLOCK_ALIGNMENT, 0);
    }
}

/* The most that the manual allows for bookkeeping and the ledger. */
static size_t documented_thousandths(size_t bytes, bool checked)
{
    const size_t ledger = checked ? 16 : 0;
    if (bytes >= 256 << 20)
        return 3 + ledger;
    if (bytes >= 32 << 20)
        return 7 + ledger;
    if (bytes >= 8 << 20)
        return 14 + ledger;
    return 51 + ledger;
}

static void check_plan(char *memory, size_t bytes, bool checked)
{
    const struct heap_geometry plan = geometry_plan(memory, bytes, checked);
    const uint32_t chunks = chunks_for(plan.page_count);
    assert_true(checked ? heap_is_checked(plan.handle) : heap_is_plain(plan.handle));
    assert_true(geometry_ledger(plan).first + geometry_ledger(plan).bytes <= memory + bytes);
    assert_int_equal((uintptr_t)heap_base(plan.handle) % heap_page_bytes(plan.handle), 0);
    assert_true(geometry_bookkeeping(plan).first >= memory);
    assert_true(geometry_bookkeeping(plan).bytes >
                (size_t)plan.page_count * sizeof(struct page_record));
    assert_true(page_address(plan.handle, plan.page_count) <= memory + bytes);
    assert_in_range(chunks, heap_shard_count(plan.handle),
                    heap_shard_count(plan.handle) * SHARD_ROWS);
    assert_true(plan.page_count <= GRANT_PAGE_MASK);
    const size_t unusable = bytes - (size_t)plan.page_count * heap_page_bytes(plan.handle);
    assert_true(unusable <= bytes / 1000 * documented_thousandths(bytes, checked));
}

static void every_heap_size_fits_its_memory(void **state)
{
    (void)state;
    const size_t reserved = CUDDEV_HEAP_MAX_BYTES + 65536;
    char *memory = mmap(NULL, reserved, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        skip();
    for (size_t bytes = CUDDEV_HEAP_MIN_BYTES; bytes < CUDDEV_HEAP_MAX_BYTES; bytes += bytes / 97)
        check_plan(memory + bytes % 65536, bytes, bytes % 2 != 0);
    for (size_t bytes = CUDDEV_HEAP_MIN_BYTES; bytes <= CUDDEV_HEAP_MAX_BYTES; bytes *= 2)
        check_plan(memory, bytes, false);
    munmap(memory, reserved);
}

static void check_dealing(uint32_t shard_shift, uint32_t tags)
{
    static _Alignas(4096) char base[4096];
    const cuddev_heap *heap = heap_handle(base, MAX_PAGE_SHIFT, shard_shift, tags);
    uint32_t shards_dealt_to = 0;
    for (uint32_t chunk = 0; chunk < heap_shard_count(heap) * SHARD_ROWS; chunk++) {
        const uint32_t shard = chunk_shard(heap, chunk);
        assert_int_equal(heap_chunk_in(heap, shard, chunk_row(heap, chunk)), chunk);
        shards_dealt_to = max32(shards_dealt_to, shard + 1);
        assert_int_equal(shards_for(heap, chunk * CHUNK_PAGES + 1), shards_dealt_to);
    }
    assert_int_equal(shards_dealt_to, heap_shard_count(heap));
}

static void each_chunk_is_one_row_of_one_shard(void **state)
{
    (void)state;
    for (uint32_t shard_shift = 0; shard_shift <= 12; shard_shift++) {
        check_dealing(shard_shift, 0);
        if (shard_shift > BANK_SHIFT)
            check_dealing(shard_shift, BANKED_TAG);
    }
}

static void the_maximum_does_not_spread_a_small_heap(void **state)
{
    (void)state;
    static _Alignas(4096) char base[4096];
    const size_t gibibyte = (size_t)1 << 30;
    for (size_t most = 8 * gibibyte; most <= CUDDEV_HEAP_MAX_BYTES; most *= 2) {
        const struct growth_plan plan = geometry_plan_growth(8 * gibibyte, most, 2 << 20, false);
        const cuddev_heap *heap = heap_handle(base, plan.page_shift, plan.shard_shift, plan.tags);
        assert_int_equal(shards_for(heap, plan.first_pages), 128);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_size_gets_the_smallest_class_that_holds_it),
        cmocka_unit_test(every_heap_size_fits_its_memory),
        cmocka_unit_test(each_chunk_is_one_row_of_one_shard),
        cmocka_unit_test(the_maximum_does_not_spread_a_small_heap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
