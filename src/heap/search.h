/*
 * Finds a long stretch of free pages wherever it lies.
 *
 * Rivals that claim overlapping stretches all fail, so one thread at a time searches the whole
 * heap, under a lock. It is running, and waits for nobody who wants the lock. Those who do probe
 * at random meanwhile, which serves a crowd where the room is scattered.
 */
#ifndef CUDDEV_HEAP_SEARCH_H
#define CUDDEV_HEAP_SEARCH_H

#include "pool.h"

enum { SHORT_RUN_PAGES = 16 };

/*
 * A long run is first tried at a cursor that moves down from the top of the heap, so that rivals
 * try different pages. `passed` gets the number of pages that were above it.
 */
DEVICE uint32_t search_at_cursor(cuddev_heap *heap, uint32_t pages, uint32_t *passed);

/* Takes the pages, or returns NOT_FOUND. `arrival` is the lock's value since the caller asked. */
DEVICE uint32_t search_everywhere(cuddev_heap *heap, uint32_t pages, uint32_t passed,
                                  uint64_t arrival);

#endif
