#include "free.h"
#include "run.h"

DEVICE void finish_unusual_free(cuddev_heap *heap, void *block, uint64_t state, uint32_t lanes,
                                uint32_t group)
{
    const uint32_t page = page_holding(heap, block);
    if (!state_is_open(state)) {
        /*
         * Slot 0 is still taken, so this count was not the last. It passes for the first, because
         * whoever else counted so early could not know in which set to list the page.
         */
        state = (uint32_t)page_await_open(heap, page) + ONE_FREED_SLOT;
        fence();
    }
    const uint32_t in_slabs = warp_ballot(lanes, state_class(state) != NOT_FOUND);
    if (state_class(state) != NOT_FOUND)
        finish_free(heap, block, state, in_slabs, group);
    else
        run_free(heap, page, state_run_pages(state));
    warp_sync(lanes);
}
