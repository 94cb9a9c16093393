/* Words what a default heap has noticed, as one line that says what to do. */
#ifndef CUDDEV_OVERRIDE_NOTICE_H
#define CUDDEV_OVERRIDE_NOTICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct notice {
    unsigned kind; /* and its value, as in heap/ledger.h */
    uint64_t value;
    uint64_t obstacle; /* of a refusal */
    int device;
    size_t heap_bytes;
    bool beside_cudas_heap;
};

void notice_print(const struct notice *notice);

#endif
