/*
 * Where the kernels of a heap on demand and the host's thread write to each other. It lies in the
 * host's memory, and holds one request at a time. Each side writes its number last, and releases.
 */
#ifndef CUDDEV_HEAP_MAILBOX_H
#define CUDDEV_HEAP_MAILBOX_H

#include "layout.h"

/* The values of cuddev_heap_obstacle. */
enum obstacle { NO_OBSTACLE, AT_MAXIMUM, DEVICE_FULL, NO_ANSWER };

/* In place of an answer's number: there will be no more. */
#define MAILBOX_CLOSED UINT64_MAX

struct heap_mailbox {
    /* The device wants memory for all these pages, which may be none, and for a step more. */
    uint64_t wanted_first, wanted_end;
    uint64_t is_awaited; /* otherwise the heap still has room, and asks ahead */
    uint64_t request;
    uint64_t padding[12];

    /* All these pages now have memory, and so have their records and their part of the ledger. */
    uint64_t given_first, given_end;
    uint64_t obstacle; /* why there are none */
    uint64_t answer;
};

#define NEVER_ASK UINT32_MAX

/*
 * A heap asks ahead when a quarter is left. A large one waits for a sixth, since that is much
 * memory, but no longer: at an eighth it would be short of pages, and slow.
 */
SHARED_INLINE uint32_t ask_point(const struct heap_root *root, uint32_t present_pages)
{
    const uint32_t most_pages_ahead = 4096;
    if (root->mailbox == NULL || present_pages == root->most_pages)
        return NEVER_ASK;
    return present_pages - max32(min32(present_pages / 4, most_pages_ahead), present_pages / 6);
}

#endif
