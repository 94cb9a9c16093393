/*
 * What one thread does to test a heap. The GPU tests and the sanitizer tests on the host run this
 * same code. Each check returns 0, or the line that failed.
 */
#ifndef TESTS_HEAP_CHECKS_H
#define TESTS_HEAP_CHECKS_H

#include <cuddev/heap.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __CUDACC__
#define THREAD_CODE static inline __device__
#else
#define THREAD_CODE static inline
#endif

#define EXPECT(condition)                                                                          \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return __LINE__;                                                                       \
    } while (0)

THREAD_CODE uint32_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (uint32_t)(((*state >> 32) ^ *state) * 0x9e3779b97f4a7c15ULL >> 32);
}

/* Every byte of a small block is covered, and of a large one enough to see any overlapping page. */
THREAD_CODE size_t next_stamped(size_t offset, size_t bytes)
{
    if (offset < 512 || offset + 64 >= bytes)
        return offset + 1;
    const size_t stride = bytes / 4096 + 61;
    return offset + stride < bytes - 64 ? offset + stride : bytes - 64;
}

THREAD_CODE unsigned char stamp_byte(uint32_t owner, size_t offset)
{
    return (unsigned char)((owner * 0x9e3779b1U >> (offset % 4 * 8)) + offset / 4);
}

THREAD_CODE void stamp(void *block, size_t bytes, uint32_t owner)
{
    for (size_t offset = 0; offset < bytes; offset = next_stamped(offset, bytes))
        ((unsigned char *)block)[offset] = stamp_byte(owner, offset);
}

/* Checks the first `kept` bytes of a block that was stamped as `bytes` long. */
THREAD_CODE bool is_stamped(const void *block, size_t bytes, size_t kept, uint32_t owner)
{
    for (size_t offset = 0; offset < bytes && offset < kept; offset = next_stamped(offset, bytes))
        if (((const volatile unsigned char *)block)[offset] != stamp_byte(owner, offset))
            return false;
    return true;
}

THREAD_CODE bool is_zeroed(const void *block, size_t bytes)
{
    for (size_t offset = 0; offset < bytes; offset = next_stamped(offset, bytes))
        if (((const unsigned char *)block)[offset] != 0)
            return false;
    return true;
}

struct held_block {
    void *block;
    size_t bytes;
    uint32_t owner;
};

/* Checks the held block, then frees, resizes or replaces it. NULL is allowed if `may_fail`. */
THREAD_CODE int random_step(cuddev_heap *heap, struct held_block *held, uint64_t *random,
                            uint32_t size_bits, bool may_fail)
{
    const uint32_t action = next_random(random) % 8;
    const uint32_t bits = next_random(random) % size_bits + 1;
    const size_t bytes = next_random(random) % ((uint32_t)1 << bits) + 1;
    size_t alignment = 16;
    void *block;

    if (held->block != NULL) {
        EXPECT(is_stamped(held->block, held->bytes, held->bytes, held->owner));
        if (action > 2) {
            cuddev_free(heap, held->block);
            held->block = NULL;
            return 0;
        }
        block = cuddev_realloc(heap, held->block, bytes);
        EXPECT(block != NULL || bytes > held->bytes);
        EXPECT(block == NULL || is_stamped(block, held->bytes, bytes, held->owner));
    } else if (action == 0) {
        block = cuddev_calloc(heap, 1, bytes);
        EXPECT(block == NULL || is_zeroed(block, bytes));
    } else if (action == 1) {
        alignment = (size_t)1 << next_random(random) % size_bits;
        block = cuddev_aligned_alloc(heap, alignment, bytes);
    } else {
        block = cuddev_malloc(heap, bytes);
    }

    EXPECT(block != NULL || may_fail);
    if (block != NULL) {
        EXPECT((uintptr_t)block % 16 == 0 && (uintptr_t)block % alignment == 0);
        held->block = block;
        held->bytes = bytes;
        held->owner = next_random(random);
        stamp(block, bytes, held->owner);
    }
    return 0;
}

THREAD_CODE int release_held(cuddev_heap *heap, struct held_block *held)
{
    EXPECT(held->block == NULL || is_stamped(held->block, held->bytes, held->bytes, held->owner));
    cuddev_free(heap, held->block);
    held->block = NULL;
    return 0;
}

/* Holds only if nothing is lost or stranded in a heap with no live block. */
THREAD_CODE int check_whole_heap_is_one_block(cuddev_heap *heap, size_t capacity)
{
    EXPECT(cuddev_malloc(heap, capacity + 1) == NULL);
    void *block = cuddev_malloc(heap, capacity);
    EXPECT(block != NULL);
    stamp(block, capacity, 1);
    EXPECT(cuddev_malloc(heap, 1) == NULL);
    EXPECT(is_stamped(block, capacity, capacity, 1));
    cuddev_free(heap, block);
    return 0;
}

THREAD_CODE int check_impossible_requests(cuddev_heap *heap)
{
    for (size_t below = 0; below < 200000; below = below * 2 + 1) {
        EXPECT(cuddev_malloc(heap, SIZE_MAX - below) == NULL);
        EXPECT(cuddev_aligned_alloc(heap, 4096, SIZE_MAX - below) == NULL);
    }
    for (uint32_t shift = 40; shift < 64; shift++) {
        EXPECT(cuddev_malloc(heap, ((size_t)1 << shift) + 16) == NULL);
        EXPECT(cuddev_aligned_alloc(heap, (size_t)1 << shift, 16) == NULL);
    }
    EXPECT(cuddev_calloc(heap, (size_t)1 << 32, (size_t)1 << 32) == NULL);
    EXPECT(cuddev_calloc(heap, SIZE_MAX / 2 + 2, 2) == NULL);
    EXPECT(cuddev_aligned_alloc(heap, 0, 16) == NULL);
    EXPECT(cuddev_aligned_alloc(heap, 48, 16) == NULL);
    EXPECT(cuddev_malloc(NULL, 16) == NULL);
    EXPECT(cuddev_aligned_alloc(NULL, 16, 16) == NULL);
    cuddev_free(heap, NULL);
    return 0;
}

THREAD_CODE int check_empty_blocks(cuddev_heap *heap)
{
    void *blocks[] = {cuddev_malloc(heap, 0), cuddev_calloc(heap, SIZE_MAX, 0),
                      cuddev_aligned_alloc(heap, 64, 0),
                      cuddev_realloc(heap, cuddev_realloc(heap, NULL, 100000), 0)};
    for (size_t index = 0; index < sizeof blocks / sizeof *blocks; index++) {
        EXPECT(blocks[index] != NULL && (index == 0 || blocks[index] != blocks[index - 1]));
        cuddev_free(heap, blocks[index]);
    }
    return 0;
}

THREAD_CODE int check_failed_realloc_keeps_block(cuddev_heap *heap, size_t capacity)
{
    for (size_t bytes = 24; bytes < capacity / 2; bytes *= 40) {
        void *block = cuddev_malloc(heap, bytes);
        EXPECT(block != NULL);
        stamp(block, bytes, 2);
        EXPECT(cuddev_realloc(heap, block, capacity + 1) == NULL);
        EXPECT(cuddev_realloc(heap, block, SIZE_MAX) == NULL);
        EXPECT(is_stamped(block, bytes, bytes, 2));
        cuddev_free(heap, block);
    }
    return 0;
}

/* The heap has no room for a second copy, so this must happen in place. */
THREAD_CODE int check_resizing_in_place(cuddev_heap *heap, size_t capacity)
{
    void *block = cuddev_malloc(heap, capacity);
    EXPECT(block != NULL);
    EXPECT(cuddev_realloc(heap, block, capacity / 4) == block);
    void *other = cuddev_malloc(heap, capacity / 2);
    EXPECT(other != NULL);
    cuddev_free(heap, other);
    EXPECT(cuddev_realloc(heap, block, capacity) == block);
    cuddev_free(heap, block);

    block = cuddev_malloc(heap, capacity / 16 * 9);
    EXPECT(block != NULL);
    stamp(block, capacity / 16 * 9, 3);
    /* One thread moves the bytes, which would take too long in a large heap. */
    if (capacity < (size_t)1 << 27)
        block = cuddev_realloc(heap, block, capacity / 16 * 15);
    EXPECT(block != NULL && is_stamped(block, capacity / 16 * 9, capacity, 3));
    cuddev_free(heap, block);
    return 0;
}

THREAD_CODE int check_usable_sizes(cuddev_heap *heap, size_t capacity)
{
    EXPECT(cuddev_usable_size(heap, NULL) == 0 && !cuddev_heap_owns(heap, NULL));
    for (size_t bytes = 0; bytes < capacity / 8; bytes = bytes * 3 + 1) {
        char *block = (char *)cuddev_malloc(heap, bytes),
             *next = (char *)cuddev_malloc(heap, bytes);
        const size_t usable = cuddev_usable_size(heap, block);
        EXPECT(usable >= bytes && usable <= 2 * bytes + 16);
        EXPECT(next >= block + usable || next + usable <= block);
        EXPECT(cuddev_heap_owns(heap, block) && cuddev_heap_owns(heap, block + usable - 1));
        EXPECT(!cuddev_heap_owns(NULL, block) && cuddev_usable_size(NULL, block) == 0);
        cuddev_free(heap, block);
        cuddev_free(heap, next);
    }
    char *whole = (char *)cuddev_malloc(heap, capacity);
    EXPECT(cuddev_usable_size(heap, whole) == capacity);
    EXPECT(!cuddev_heap_owns(heap, whole - 1) && !cuddev_heap_owns(heap, whole + capacity));
    cuddev_free(heap, whole);
    return 0;
}

enum { STRANGERS_FAULTS = 8 };

/* Frees and resizes pointers just outside the heap's pages, and far from them. */
THREAD_CODE int check_strangers_are_left_alone(cuddev_heap *heap, size_t capacity, void *stranger)
{
    char *base = (char *)heap - (uintptr_t)heap % 4096;
    void *strangers[] = {stranger, &capacity, base - 16, base + capacity};
    for (size_t index = 0; index < sizeof strangers / sizeof *strangers; index++) {
        cuddev_free(heap, strangers[index]);
        EXPECT(cuddev_realloc(heap, strangers[index], 100) == NULL);
        EXPECT(cuddev_usable_size(heap, strangers[index]) == 0);
    }
    return 0;
}

/* Every length takes another way through the loops that copy and zero. */
THREAD_CODE int check_every_byte_is_moved_and_zeroed(cuddev_heap *heap)
{
    for (size_t bytes = 1; bytes < 20000; bytes += bytes / 3 + 1) {
        unsigned char *block = (unsigned char *)cuddev_calloc(heap, 1, bytes);
        EXPECT(block != NULL);
        for (size_t offset = 0; offset < bytes; offset++) {
            EXPECT(block[offset] == 0);
            block[offset] = (unsigned char)(offset % 251 + 1);
        }
        block = (unsigned char *)cuddev_realloc(heap, block, 3 * bytes + 16);
        EXPECT(block != NULL);
        for (size_t offset = 0; offset < bytes; offset++)
            EXPECT(block[offset] == offset % 251 + 1);
        cuddev_free(heap, block);
    }
    return 0;
}

enum { WAYS_TO_FAULT = 3 };

/* Commits one fault in a checked heap, says with which pointer, and leaves no block live. */
THREAD_CODE void commit_fault(cuddev_heap *heap, cuddev_heap_fault fault, uint32_t way,
                              size_t bytes, void **pointer)
{
    char *block =
        (char *)(way == 1 ? cuddev_aligned_alloc(heap, 256, bytes) : cuddev_calloc(heap, 1, bytes));
    char *strangers[WAYS_TO_FAULT] = {block + 16, block + 1, (char *)pointer};
    *pointer = fault == CUDDEV_FAULT_FOREIGN_POINTER ? strangers[way] : block;
    /* The first byte past the end, the last that is sure to be guarded, or all up to the size. */
    for (size_t past = way == 1 ? 7 : 0;
         fault == CUDDEV_FAULT_OVERRUN && past <= (way == 2 ? 15 : way * 7); past++)
        block[bytes + past] = 0;
    if (fault != CUDDEV_FAULT_OVERRUN)
        cuddev_free(heap, block);
    cuddev_free(heap, way == 1 ? cuddev_realloc(heap, *pointer, bytes + 100) : *pointer);
}

/* Needs an empty heap, and leaves it empty. */
THREAD_CODE int check_edge_cases(cuddev_heap *heap, size_t capacity)
{
    int line = check_impossible_requests(heap);
    line = line != 0 ? line : check_empty_blocks(heap);
    line = line != 0 ? line : check_usable_sizes(heap, capacity);
    line = line != 0 ? line : check_every_byte_is_moved_and_zeroed(heap);
    line = line != 0 ? line : check_failed_realloc_keeps_block(heap, capacity);
    line = line != 0 ? line : check_resizing_in_place(heap, capacity);
    return line != 0 ? line : check_whole_heap_is_one_block(heap, capacity);
}

#endif
