/*
 * The links of a process. A link is one finished image. It has an instance of each definition that
 * its kernels and variables reach, so a function that two plugins call has an instance in each of
 * their links.
 *
 * One instance of a variable is its *home*. Later links are given that address. A function or a
 * kernel whose address is taken is a *target*, and has a home too: every pointer to it is the
 * address of that instance. A constant must also lie in the bank of each kernel that reads it, so
 * its other instances are *copies*, which invariants.h keeps right.
 */
#ifndef CUDDEV_RESOLVE_LINKS_H
#define CUDDEV_RESOLVE_LINKS_H

#include "binaries.h"

/* What the finished image says of an instance. A kernel's figures include all that it may call. */
struct resources {
    bool absent;     /* the linker has left it out */
    bool is_counted; /* the kernels that call through pointers have been given room for it */
    bool reads_compiler_bank;
    unsigned registers, barriers;
    uint32_t stack_bytes; /* of a function, its own frame */
    uint64_t shared_bytes;
    uint64_t offset;    /* of a constant, in the bank */
    uint64_t code_hash; /* before any address is filled in */
};

struct instance {
    struct link *link;
    struct definition *definition; /* NULL once that is gone */
    struct instance *older;
    const char *name;           /* in the image; it lives as long as the definition does */
    struct resources resources; /* once the link has been read */
    bool home;                  /* if several say so, the newest is */
    bool outdated;              /* it calls a plugin's function that another has replaced since */

    /* Of a target. */
    bool is_target;          /* so the link's kernels have room for it */
    bool translated;         /* the link's code runs this instance when it is given the home */
    unsigned long twin_link; /* the number of the home's link, if that or this may run instead */

    /* Of a constant. */
    bool in_global; /* its code was compiled again, to read it from global memory */
    bool current;   /* it has the value, and gets every write. A home always is */
    bool read;      /* by a kernel that is ready to be launched */
    bool held;      /* it is read by a pinned kernel */

    /* Of a kernel. */
    bool pinned;          /* a graph or a handle can launch it at any time */
    struct list mirrored; /* the copies that every such graph refreshes before it */
};

struct link {
    unsigned long number; /* from 1, and never used again */
    struct instance *instances;
    size_t instance_count;
    struct span image; /* a fatbin, which whoever added the link keeps */
    bool is_read;
    bool has_outdated;
    bool has_lost;   /* some of its definitions are gone */
    bool launches;   /* kernels, from kernels. If not, the driver gives its kernels no address */
    bool translates; /* its calls through pointers look them up first */
    bool can_rebase; /* its image allows it, once that has been read */
    bool is_rebased; /* its pointers to constants lead to their homes, as in rebase.h */
    bool gathers;    /* it was made to bring the readers of a constant together */
    struct list lenders; /* the links whose addresses it was given */
    bool needed;
    struct arena arena;
};

#define FOR_EACH_INSTANCE(item, link)                                                              \
    for (struct instance *item = (link)->instances; /* NOLINT(bugprone-macro-parentheses) */       \
         (item) != (link)->instances + (link)->instance_count; (item)++)

/* With room for its instances, which have no definitions yet. NULL if memory has run out. */
struct link *link_add(struct process *process, size_t instance_count, struct span image);
void link_remove(struct process *process, struct link *link);

void instance_attach(struct instance *instance, struct definition *definition, const char *name);

/* Fills in the instances' resources, if that has not been done. */
bool link_read(struct link *link, struct error *error);

/* These two give NULL if there is none. */
struct instance *instance_in(const struct definition *definition, const struct link *link);
struct instance *home_of(const struct definition *definition);

/* For code that has never run, or never will again. Its instances are left with no definition. */
void definition_forget_instances(struct definition *definition);
void definition_outdate_instances(struct definition *definition);

/*
 * `after` takes the place of a closed plugin's definition, and so gets its address. False if both
 * have one already.
 */
bool definition_succeed(struct process *process, struct definition *before,
                        struct definition *after);

bool link_has_pins(const struct link *link);

/*
 * Sets `needed` on each link that is the home of something, or whose kernels may still run. A link
 * that has lost definitions is not kept for kernels that can run from another.
 */
void links_find_needed(struct process *process);

/*
 * Gives a process a link that has no lenders, from the same binaries' process in another context.
 * What is bound differently there is left out. The instances keep their numbers. NULL if memory has
 * run out.
 */
struct link *link_adopt(struct process *process, const struct link *other);

#endif
