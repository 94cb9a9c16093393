/*
 * The default heap of each context, which usually means each GPU, with the variables that hold its
 * handle. A context that has been reset has a new id, and so gets a new heap.
 */
#ifndef CUDDEV_OVERRIDE_HEAPS_H
#define CUDDEV_OVERRIDE_HEAPS_H

#include "watch.h"

struct attachment {
    const void *owner;
    void *variable;
    struct attachment *next;
};

struct default_heap {
    struct context context;
    cuddev_heap *handle; /* NULL if there was no room, and then malloc returns NULL */
    struct watch *watch; /* NULL if there was no room even for that */
    uint64_t memory_id;  /* of the watch's annex: it tells whether the context still lives */
    bool lent;           /* the host has given the handle out, so the heap cannot be replaced */
    bool complained;
    bool reported;
    struct attachment *attachments;
    struct default_heap *next;
};

/* The lock guards all default heaps, and the list of binaries. The functions below need it. */
void heaps_lock(void);
void heaps_unlock(void);
bool heaps_are_held(void); /* by this thread */

/* NULL if the context has none. */
struct default_heap *default_heap_find(const struct context *context);

/* Makes the heap if need be. The context is current. NULL if there is no room. */
cuddev_heap *default_heap_lend(const struct context *context);

/* The same, and has the variable hold the handle. It prints a failure, once. */
void default_heap_attach(const struct context *context, const void *owner, void *variable);

void heaps_detach(const void *owner);

/* Frees all that is left of the heaps whose contexts have ended. */
void heaps_forget_ended(void);

/* Whether a new heap could take the place of the present one. Its context is current. */
bool default_heap_is_unused(const struct default_heap *heap);

/* Makes an unused heap anew, with the size that is wanted now. */
void default_heap_remake(struct default_heap *heap);

/*
 * Prints the notices that are left, and the report if the settings ask for it. Each heap is
 * reported once, and at exit if not before.
 */
void heaps_report(int device);

#endif
