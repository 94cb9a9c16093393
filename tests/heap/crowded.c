/* Crowded heaps in the warp model: the search for room, and what is counted. */
#include "fixture.h"

#include "../../src/heap/scan.h"

static uint32_t scan_page_by_page(cuddev_heap *heap, uint32_t floor, uint32_t end, uint32_t pages)
{
    uint32_t length = 0;
    for (uint32_t page = end * CHUNK_PAGES; page-- > floor * CHUNK_PAGES;) {
        length = pool_has(heap, page) ? length + 1 : 0;
        if (length == pages)
            return page;
    }
    return NOT_FOUND;
}

/* Scatters free pages, and plants one stretch that is just long enough, or just too short. */
static int compare_scans(void *argument, uint32_t thread)
{
    struct fixture *fixture = argument;
    cuddev_heap *heap = fixture->geometry.handle;
    const uint32_t chunks = fixture->geometry.page_count / CHUNK_PAGES;
    uint64_t random = thread;
    for (int round = 0; round < 3000; round++) {
        const uint32_t pages = next_random(&random) % (round % 4 == 0 ? 700 : 80) + 1;
        for (uint32_t chunk = 0; chunk < chunks; chunk++)
            *set_members(heap, POOL_SET, chunk) =
                ((uint64_t)next_random(&random) << 32 | next_random(&random)) &
                UINT64_MAX / 255 * 127;
        const uint32_t first = next_random(&random) % (chunks * CHUNK_PAGES - pages);
        for (uint32_t page = first; page < first + pages - (uint32_t)round % 3 / 2; page++)
            *set_members(heap, POOL_SET, page / CHUNK_PAGES) |= bit(page % CHUNK_PAGES);
        const uint32_t floor = next_random(&random) % 9, end = chunks - next_random(&random) % 21;
        EXPECT(scan_for_run(heap, floor, end, pages) == scan_page_by_page(heap, floor, end, pages));
    }
    return 0;
}

static void the_scan_finds_the_highest_stretch(void **state)
{
    (void)state;
    struct fixture *fixture = fixture_create(400 * MEBIBYTE);
    assert_int_equal(model_launch(compare_scans, fixture, 1, 1), 0);
    fixture_destroy(fixture);
}

static int be_refused(void *argument, uint32_t thread)
{
    struct fixture *fixture = argument;
    cuddev_heap *heap = fixture->geometry.handle;
    (void)thread;
    void *most = cuddev_malloc(heap, fixture->capacity - 16);
    EXPECT(most != NULL && cuddev_malloc(heap, 1001) == NULL);
    EXPECT(heap_root_of(heap)->largest_refused_bytes == 1001);
    EXPECT(cuddev_aligned_alloc(heap, 512, 1003) == NULL && cuddev_calloc(heap, 3, 30001) == NULL);
    EXPECT(heap_root_of(heap)->largest_refused_bytes == 90003);
    EXPECT(cuddev_realloc(heap, most, fixture->capacity + 1) == NULL);
    /* These fail for another reason, or succeed after a try that failed. */
    EXPECT(cuddev_aligned_alloc(heap, 48, 16) == NULL);
    most = cuddev_realloc(heap, most, fixture->capacity / 2);
    EXPECT(most != NULL);
    cuddev_free(heap, most);
    return 0;
}

static void each_refused_call_is_counted_once(void **state)
{
    (void)state;
    for (int checked = 0; checked <= 1; checked++) {
        struct fixture *fixture = fixture_create_as(MEBIBYTE, checked);
        const struct heap_root *root = heap_root_of(fixture->geometry.handle);
        assert_int_equal(model_launch(be_refused, fixture, 1, 1), 0);
        assert_int_equal(root->refused_calls, 4);
        assert_int_equal(root->largest_refused_bytes, fixture->capacity + 1);
        assert_int_equal(root->peak_pages, fixture->geometry.page_count);
        assert_int_equal(root->pages_out, 0);
        fixture_destroy(fixture);
    }
}

/* Fills the heap, frees one slot in each page, and then asks for smaller blocks. */
static int borrow(void *argument, uint32_t thread)
{
    struct fixture *fixture = argument;
    cuddev_heap *heap = fixture->geometry.handle;
    char *base = heap_base(heap);
    (void)thread;
    while (cuddev_malloc(heap, 320) != NULL)
        continue;
    for (uint32_t page = 0; page < fixture->geometry.page_count; page++)
        cuddev_free(heap, base + (size_t)page * heap_page_bytes(heap) + 320);
    EXPECT(cuddev_aligned_alloc(heap, 128, 100) == NULL && cuddev_malloc(heap, 321) == NULL);
    for (uint32_t page = 0; page < fixture->geometry.page_count; page++)
        EXPECT(cuddev_usable_size(heap, cuddev_aligned_alloc(heap, 64, 50)) == 320);
    return 0;
}

static void small_blocks_borrow_larger_slots_that_are_aligned(void **state)
{
    (void)state;
    struct fixture *fixture = fixture_create(MEBIBYTE);
    assert_int_equal(model_launch(borrow, fixture, 1, 1), 0);
    fixture_destroy(fixture);
}

static int empty_the_last_page(void *argument, uint32_t thread)
{
    struct fixture *fixture = argument;
    cuddev_heap *heap = fixture->geometry.handle;
    void *whole = cuddev_malloc(heap, fixture->capacity);
    EXPECT(cuddev_realloc(heap, whole, fixture->capacity - heap_page_bytes(heap)) == whole);
    for (void **block; (block = cuddev_malloc(heap, fixture->fill_bytes)) != NULL;) {
        *block = fixture->chains[thread];
        fixture->chains[thread] = block;
    }
    while (fixture->chains[thread] != NULL) {
        void **block = fixture->chains[thread];
        fixture->chains[thread] = *block;
        cuddev_free(heap, block);
    }
    cuddev_free(heap, whole);
    return 0;
}

/* These slabs hold their own bitmap, at their end. The sanitizer watches what follows the heap. */
static void no_bitmap_is_read_past_its_page(void **state)
{
    (void)state;
    for (size_t bytes = 2 * MEBIBYTE; bytes <= 32 * MEBIBYTE; bytes *= 2) {
        struct fixture *fixture = fixture_create(bytes);
        for (fixture->fill_bytes = 16; fixture->fill_bytes <= 48; fixture->fill_bytes += 16)
            assert_int_equal(model_launch(empty_the_last_page, fixture, 1, 1), 0);
        expect_empty_and_destroy(fixture);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_scan_finds_the_highest_stretch),
        cmocka_unit_test(no_bitmap_is_read_past_its_page),
        cmocka_unit_test(each_refused_call_is_counted_once),
        cmocka_unit_test(small_blocks_borrow_larger_slots_that_are_aligned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
