/*
 * The graphs and handles that hold kernels, and so can launch them at any time.
 *
 * A graph is given a user object, which CUDA passes on to its copies and to the executable graphs
 * that are made of it, and destroys with the last. A handle never ends.
 *
 * The driver never frees 200 bytes of each user object. So the graphs of a kernel that is captured
 * again and again share one, which the linker must hold too, until it lets go to see if they live.
 */
#ifndef CUDDEV_LINKER_PINS_H
#define CUDDEV_LINKER_PINS_H

#include "state.h"

#include <stdatomic.h>

/* It grows whenever the last graph that holds some kernel ends. */
extern atomic_ulong pins_released;

/* For a capture, a node or a handle. `mirrored` are the copies that the graph will refresh. */
bool pin_add(struct context_state *state, struct instance *kernel, const struct cuddev_call *call,
             struct list mirrored, struct error *error);

/* Makes a copy current for as long as the pinned kernel, which reads it, is pinned. */
bool pin_hold_constant(struct context_state *state, const struct instance *kernel,
                       struct instance *copy, struct error *error);

/* Whether only graphs hold it, which may end. */
bool pin_may_end(const struct context_state *state, const struct instance *kernel);

/* Returns whether it held any shared user object. Their ends come a little later. */
bool pins_let_go(struct context_state *state);

/* Unpins the kernels whose graphs have all ended. */
void pins_review(struct context_state *state);

/* Before a link is removed. */
void pins_forget_link(struct context_state *state, const struct link *link);

#endif
