/*
 * A home is the default heap of one context, which usually means one GPU, with the variables that
 * hold its handle. A context that has been reset has a new id, and so gets a new home.
 */
#ifndef CUDDEV_OVERRIDE_HOMES_H
#define CUDDEV_OVERRIDE_HOMES_H

#include "gpu.h"

struct attachment {
    const void *owner;
    void *variable;
    struct attachment *next;
};

struct home {
    struct context context;
    cuddev_heap *heap;  /* NULL if it could not be made, and then malloc returns NULL */
    uint64_t memory_id; /* of the heap: it tells whether the context still lives */
    bool lent;          /* the host has given the handle out, so the heap cannot be replaced */
    bool complained;
    bool reported;
    struct attachment *attachments;
    struct home *next;
};

/* The lock guards all homes, and the list of binaries. The functions below need it. */
void homes_lock(void);
void homes_unlock(void);
bool homes_are_held(void); /* by this thread */

/* NULL if the context has none. */
struct home *home_find(const struct context *context);

/* Makes the home and its heap if need be. The context is current. NULL if there is no heap. */
cuddev_heap *home_lend(const struct context *context);

/* The same, and has the variable hold the handle. It prints a failure, once. */
void home_attach(const struct context *context, const void *owner, void *variable);

void homes_detach(const void *owner);

/* Whether a new heap could take the place of the present one. The home's context is current. */
bool home_is_unused(const struct home *home);

/* Makes an unused heap anew, with the size that is wanted now. */
void home_remake(struct home *home);

/* If the settings ask for it. Each home is reported once, and at exit if not before. */
void homes_report(int device);

#endif
