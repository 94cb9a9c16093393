/* Each context's state comes and goes, and follows the binaries of the process. */
#ifndef CUDDEV_LINKER_CONTEXTS_H
#define CUDDEV_LINKER_CONTEXTS_H

#include "state.h"

/* How much of the loader's news a use needs. */
enum freshness {
    KNOWS_BINARY, /* only that its own binary is bound */
    KNOWS_NEWEST, /* every binary that has registered */
    KNOWS_SCOPES  /* a new look in any case, as dlopen can widen a scope and load nothing */
};

/*
 * The state of the thread's context, brought up to date and tidied. It may give the linker's lock
 * up meanwhile. NULL on failure. The runtime ends every capture when it is made to unload an image,
 * so a call that is being captured tidies nothing.
 */
struct context_state *context_state_for(const struct context *context, unsigned long serial,
                                        enum freshness freshness, bool is_captured,
                                        struct error *error);

/* From dlclose, which must not wait long. What is left undone is done at a context's next use. */
void contexts_note_closed(void);

/* The host's address of the kernel that a proxy stands for. Anything else is returned as it is. */
const void *contexts_original(const void *proxy);

/* The host's address of the constant that has an instance of that name there, or NULL. */
const void *contexts_constant_at(const struct context *context, const char *name,
                                 const void *address);

#endif
