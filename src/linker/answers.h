/*
 * What a symbol stood for when it was last used, so that the next use takes no lock.
 *
 * An answer never changes. A thread *enters* before it looks at one, and *leaves* when the runtime
 * has done with its proxy. To change anything that an answer rests on, the linker raises the epoch,
 * which makes every answer stale, and waits for those threads to leave.
 */
#ifndef CUDDEV_LINKER_ANSWERS_H
#define CUDDEV_LINKER_ANSWERS_H

#include "../resolve/binaries.h"
#include "registry.h"

#include <stdatomic.h>

#define USE_BIT(use) (1U << (use))

struct mirror {
    void *to;
    const void *from;
    size_t bytes;
};

struct answer {
    const void *proxy; /* NULL if it is refused */
    const void *handle;
    int ptx_version;
    struct list others;  /* further proxies, for a write or a setting */
    struct list mirrors; /* to be refreshed before each launch */

    /* The calls that it serves. */
    unsigned uses;
    unsigned threads;
    int cache_preference; /* -1 if none has been set */
    bool minds_capture;
    atomic_long writes_left; /* with `others`, before the constant's readers are gathered */

    bool is_stable;     /* its proxy lasts as long as the symbol does */
    bool is_temporary;  /* it serves one call, which frees its arena */
    struct arena arena; /* only of such a one */

    struct problem refusal;
};

/* The bits that an answer needs to serve the call. All of a cooperative launch must be resident. */
static inline unsigned uses_of_call(const struct cuddev_call *call)
{
    return USE_BIT(call->use) | (call->is_cooperative ? USE_BIT(CUDDEV_USE_OCCUPANCY) : 0);
}

static inline bool call_is_queued(const struct cuddev_call *call)
{
    return call->use == CUDDEV_USE_LAUNCH || call->in_stream;
}

void answers_enter(void);
void answers_leave(void);

/* The rest need the linker's lock. */

void answers_forget(void);

/* For one who must not wait long. If it is false they are stale, and may still be in use. */
bool answers_try_to_forget(void);

/* Forgets them if a binary has made them stale, so that their memory comes back. */
void answers_tidy(void);

/* The memory of those that are remembered, and the epoch in which they hold. */
struct arena *answers_arena(void);
unsigned long answers_epoch(void);

#endif
