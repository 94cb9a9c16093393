/*
 * Whether a module from memory may stay. It has been bound on trial, so it sees its libraries and
 * they do not see it yet. If it fails here it can be closed, and nothing has come to depend on it.
 */
#ifndef CUDDEV_RESOLVE_TRIAL_H
#define CUDDEV_RESOLVE_TRIAL_H

#include "binaries.h"

/*
 * `replaced` is the module that will be closed if it passes, or NULL. Sets *is_needed if another
 * binary will take a name from it.
 */
bool trial_passes(const struct process *process, const struct linked_binary *module,
                  const struct linked_binary *replaced, bool *is_needed, struct error *error);

#endif
