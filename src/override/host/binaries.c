/* The binaries that are linked with libcuddev-malloc, and what happens before their launches. */
#include "../../host/capture.h"
#include "../abi.h"
#include "homes.h"
#include "say.h"
#include "settings.h"

#include <stdatomic.h>
#include <stdlib.h>

struct listed {
    const struct cuddev_override_binary *binary;
    struct listed *next;
};

static struct listed *binaries;

/* It moves on whenever a binary comes or goes. */
static atomic_ulong epoch;

/* Nearly every launch finds here that there is nothing to do, and takes no lock. */
struct prepared {
    const struct cuddev_override_binary *caller;
    uint64_t context_id;
    unsigned long epoch;
};

enum { REMEMBERED = 8 };
static _Thread_local struct prepared remembered[REMEMBERED];
static _Thread_local unsigned oldest;

void cuddev_override_add(const struct cuddev_override_binary *binary)
{
    if (binary->layout > CUDDEV_HEAP_LAYOUT)
        say("error: a binary was built for heap layout %u, but libcuddev %s serves layouts up to "
            "%d, so its malloc returns NULL. Install a newer libcuddev.",
            binary->layout, cuddev_version(), CUDDEV_HEAP_LAYOUT);
    struct listed *added = malloc(sizeof *added);
    if (added == NULL) {
        say("error: out of host memory, so a binary's malloc returns NULL.");
        return;
    }
    homes_lock();
    *added = (struct listed){binary, binaries};
    binaries = added;
    epoch++;
    homes_unlock();
}

void cuddev_override_remove(const void *owner)
{
    homes_lock();
    struct listed **place = &binaries;
    while (*place != NULL && (*place)->binary != owner)
        place = &(*place)->next;
    struct listed *removed = *place;
    if (removed != NULL)
        *place = removed->next;
    free(removed);
    homes_detach(owner);
    epoch++;
    homes_unlock();
}

/*
 * Binaries that share a runtime can launch each other's kernels, so all of them are attached. One
 * that is still being loaded has no variable yet. It returns false if that is the caller.
 */
static bool attach_peers(const struct cuddev_override_binary *caller, const struct context *context)
{
    bool found_own = true;
    for (const struct listed *each = binaries; each != NULL; each = each->next) {
        const struct cuddev_override_binary *peer = each->binary;
        if (peer->runtime != caller->runtime || peer->symbol == NULL)
            continue;
        void *variable = caller->find_variable(peer->symbol);
        if (variable != NULL)
            home_attach(context, peer, variable);
        else if (peer == caller)
            found_own = false;
    }
    return found_own;
}

static void prepare_slowly(const struct cuddev_override_binary *caller, bool has_context)
{
    (void)settings_get();
    /* The runtimes start outside the lock: they need the loader's, whose holder may want ours. */
    struct context context;
    if (!caller->start(!has_context) || context_find(&context) != CUDDEV_OK)
        return;
    homes_lock();
    if (attach_peers(caller, &context))
        remembered[oldest++ % REMEMBERED] = (struct prepared){caller, context_current_id(), epoch};
    homes_unlock();
}

static bool is_prepared(const struct cuddev_override_binary *caller, uint64_t context_id)
{
    const unsigned long now = epoch;
    for (const struct prepared *each = remembered; each != remembered + REMEMBERED; each++)
        if (each->caller == caller && each->context_id == context_id && each->epoch == now)
            return true;
    return false;
}

void cuddev_override_prepare(const struct cuddev_override_binary *caller)
{
    const uint64_t context_id = context_current_id();
    /* A static libcuddev lies in a binary with hooks, so its own kernels come by here too. */
    if (is_prepared(caller, context_id) || homes_are_held())
        return;
    const enum cudaStreamCaptureMode capture_mode = capture_relax();
    prepare_slowly(caller, context_id != 0);
    capture_restore(capture_mode);
}

void cuddev_override_attach(const void *owner, void *variable)
{
    struct context context;
    const enum cudaStreamCaptureMode capture_mode = capture_relax();
    if (context_find(&context) == CUDDEV_OK) {
        homes_lock();
        home_attach(&context, owner, variable);
        homes_unlock();
    }
    capture_restore(capture_mode);
}
