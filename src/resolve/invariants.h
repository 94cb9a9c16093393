/*
 * When a kernel may run from a link. kernel_may_run is the one place that decides it, and refuses
 * whatever it cannot show to be safe.
 *
 * A function has no resources of its own. It runs with the registers, barriers, stack, shared
 * memory and constant banks of the kernel that called it, and the offsets into those are part of
 * its instructions. Inside one link, the linker has made them agree. Between links, these hold:
 *
 * 1. By name. All that the kernel calls or uses by name has an instance in its link, and none of
 *    that is outdated.
 *
 * 2. By pointer. A target is *published* once anything that takes its address has been used, and
 *    from then on any call through a pointer of its type may lead to it. For each such function,
 *    the instance that would run is either
 *      - the link's own,
 *      - a *twin* of that, with the same instructions in all that it calls, or
 *      - *portable*: it uses no shared memory, no compiler's constants and no service of CUDA's,
 *        finds its constants at the same offsets, and fits the kernel's registers and stack.
 *
 * 3. By launch. If the kernel launches kernels, all of this holds for each published kernel too, in
 *    the link that it would run from. That must be a link whose kernels launch kernels too.
 *
 * 4. Constants. Only code in a constant's home takes its address, or code that is *rebased* to get
 *    the same. Any other copy that is read gets every write. That cannot be done once the constant
 *    is *exposed*, because the program writes through its address: then the copy must be *mirrored*
 *    from the home before each launch.
 *
 * 5. Promises. The kernel still takes the blocks that the program has launched or been told of,
 *    and as many at once.
 *
 * admit.h keeps these true of every kernel in use, at all times. Variables need no rule: links.h
 * gives each one address.
 */
#ifndef CUDDEV_RESOLVE_INVARIANTS_H
#define CUDDEV_RESOLVE_INVARIANTS_H

#include "links.h"

enum flaw {
    FLAW_NONE,
    FLAW_NOT_LINKED,         /* 1: the culprit is not in the link, or is outdated there */
    FLAW_OUTDATED_TARGET,    /* 2: it calls what a plugin has replaced since */
    FLAW_FOREIGN_CODE,       /* 2: it depends on the link that it is from */
    FLAW_FOREIGN_CONSTANTS,  /* 2: only its constants are elsewhere */
    FLAW_FOREIGN_REGISTERS,  /* 2: it only needs more registers than the kernel has */
    FLAW_CONSTANT_ADDRESS,   /* 4: code takes the address of a copy */
    FLAW_CONSTANT_COPY,      /* 4: a copy would have to be mirrored, and cannot be */
    FLAW_PROMISED_REGISTERS, /* 5 */
    FLAW_PROMISED_SHARED,    /* 5 */
    FLAW_PROMISED_RESIDENCE  /* 5: fewer of its blocks would run at once */
};

/* Which copies of constants the kernel may read. */
enum copies {
    COPIES_MIRRORED,    /* any, because the linker sees the launch */
    COPIES_WRITTEN,     /* those that get every write */
    COPIES_UNCONTESTED, /* those that can become the home, and so will never need a mirror */
};

struct demand {
    struct list targets; /* those to reckon with */
    enum copies copies;
    bool is_pinned;   /* it keeps the code that it has, and the mirrors that its graphs have */
    unsigned threads; /* in a block, beside what has been promised */
};

struct verdict {
    enum flaw flaw;
    const struct instance *kernel; /* that has the flaw, which may be a child */
    struct definition *culprit;
    unsigned registers;            /* that would mend a flaw of registers */
    struct list culprit_constants; /* all that have a flaw of constants */

    /* If there is no flaw. */
    struct list constants; /* the instances that it may read in a bank */
    struct list children;  /* the instances that it may launch */
    bool calls_pointers;   /* or launches kernels */
};

/* It changes nothing but the marks of a walk. Its links must have been read, unless there is one.
 */
struct verdict kernel_may_run(struct process *process, struct arena *arena,
                              const struct instance *kernel, const struct demand *demand);

/* Whether the home of a target is a twin of another instance. */
bool target_is_twin(struct process *process, struct arena *arena, const struct instance *own);

/* Whether that home is portable to every kernel that has room for the other instance. */
bool target_is_portable(struct process *process, struct arena *arena, const struct instance *own);

/* Whether the copy must be mirrored before each launch that reads it. */
bool copy_needs_mirror(const struct instance *copy);

/* Whether something else depends on the home, so that this copy cannot take its place. */
bool copy_is_contested(const struct instance *copy);

#endif
