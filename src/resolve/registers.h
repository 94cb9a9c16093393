/* How a kernel's registers limit its blocks. */
#ifndef CUDDEV_RESOLVE_REGISTERS_H
#define CUDDEV_RESOLVE_REGISTERS_H

#include "binaries.h"

/* The most that a kernel may have, to take a block of that many threads. 0 threads set no limit. */
unsigned registers_for(unsigned threads);

/*
 * The largest block that the kernel takes when nothing is inlined into it. Where the linker does
 * not see the launch, inlining must leave room for that. 0 if it is not known, or is the user's
 * choice.
 */
unsigned threads_without_inlining(struct process *process, struct arena *arena,
                                  struct definition *kernel);

#endif
