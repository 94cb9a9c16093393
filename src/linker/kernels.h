/* Gets a kernel's instance ready, with all that the program has set for the kernel so far. */
#ifndef CUDDEV_LINKER_KERNELS_H
#define CUDDEV_LINKER_KERNELS_H

#include "state.h"

/* Loads it, unless it is ready. */
bool kernel_prepare(struct context_state *state, struct instance *kernel, struct error *error);

/* These need it to be ready. */

/* Records what the call tells the program, or relies on. */
bool kernel_note_call(struct context_state *state, const struct instance *kernel,
                      const struct cuddev_call *call, struct error *error);

/* Another kernel may launch it, with any block that it takes now. */
void kernel_note_child(struct context_state *state, const struct instance *kernel);

/* Saves its attributes for its later instances, before its link goes. */
void kernel_save_settings(struct context_state *state, const struct instance *kernel);

/* -1 if none has been set. */
int kernel_cache_preference(const struct definition *kernel);

/* Brings the promises of shared memory up to date, which settings change with no lock. */
void kernels_review_settings(struct context_state *state);

#endif
