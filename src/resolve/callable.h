/* Which targets a kernel's calls through pointers can lead to. */
#ifndef CUDDEV_RESOLVE_CALLABLE_H
#define CUDDEV_RESOLVE_CALLABLE_H

#include "links.h"

/* Those that are published in the circle, and then `fresh`. */
struct list published_targets(const struct process *process, struct arena *arena, uint64_t circle,
                              struct list fresh);

/*
 * `reached` is what the kernel calls by name. The result has those of `targets` that it can call,
 * and any that were published before and that it can call only through those.
 */
struct list callable_targets(struct process *process, struct arena *arena,
                             const struct definition *kernel, struct list reached,
                             struct list targets);

#endif
