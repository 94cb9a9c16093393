/*
 * The run-time linker's state for one CUDA context, which usually means one GPU.
 *
 *     site -> links (finished images) -> entries (one for each entity of the image)
 *
 * Nothing is linked until a kernel or a variable is first used. Then one link is made for all the
 * related binaries that wait, and is registered with the CUDA runtime as if it were a binary of its
 * own. The runtime knows a symbol by a host address. It is given the entry's, which is the proxy.
 *
 * A binary that arrives afterwards gets a later link, with a second copy of the code that it needs.
 * A variable belongs to the first link that has it. Later ones are given its address. A
 * __constant__ has no address that code could be given, so later links have a mirror of it, which
 * is brought up to date in the stream of each launch that reads it.
 *
 * One lock, in use.c, guards all sites. An entry does not change once it has been `ready`, so
 * launches read it without that lock.
 */
#ifndef CUDDEV_LINKER_SITE_H
#define CUDDEV_LINKER_SITE_H

#include "../resolve/plan.h"
#include "driver.h"
#include "loader.h"

#include <stdatomic.h>

struct mirror {
    void *to;
    const void *from;
    size_t bytes;
};

struct entry {
    struct link *link;
    struct binding *entity; /* whose `home` is its newest entry; NULL once its member is gone */
    struct entry *older;    /* the same entity in an earlier link */
    const char *name;       /* in the image */
    bool owns;              /* the variable's one copy is here */
    void *address;          /* of a variable, once it is known */

    /* Of a kernel. */
    bool ready;
    bool calls_pointers;
    void *handle; /* the runtime's, from CUDA 13 on */
    struct list mirrors;
    const char *mirrored_name;       /* the first of them */
    const struct entry *kept_before; /* an older entry without mirrors that is `kept` */
    bool warned;
    atomic_bool kept; /* a graph or a handle holds it, and it calls through pointers */
};

struct link {
    struct cuddev_runtime runtime;
    void **handle;
    unsigned step; /* of the process, when it was made */
    struct list parts;
    struct entry *entries;
    size_t entry_count;
    struct span image;     /* a fatbin */
    struct binary *parsed; /* the image, once a later link has had to read it */
    bool is_late;
    bool shares_pointers; /* addresses of its functions may be anywhere */
    bool takes_over;      /* the older kernels that call through pointers run from here */
    bool has_managed;
    bool knows_heap;           /* its kernels' default heap is attached, if they have one */
    bool holds_heap;           /* it owns a variable that is attached */
    struct problem *isolation; /* why its code and older code cannot exchange pointers */
    struct link *next;
    struct arena arena;
};

struct site {
    struct context context;
    struct process process; /* a member's owner is its registration, while that is open */
    struct snapshot snapshot;
    struct link *links; /* the newest first */
    bool broken;        /* memory ran out half way through a step */
    struct site *next;
};

/* site.c */

/* NULL if memory has run out. It ends the site of a context that has been reset. */
struct site *site_for(const struct context *context);

/* Takes the snapshot over, and binds the binaries that the site does not have yet. */
bool site_update(struct site *site, struct snapshot *snapshot, struct error *error);

struct member *site_member(const struct site *site, const struct registration *registration);

/* Lets go of closed binaries, and of the links that only they needed. */
void sites_collect(void);

const void *sites_original(const void *proxy);

/* link.c */

/* If the code cannot be linked, that becomes the member's problem, and it returns true. */
bool link_member(struct site *site, struct member *member, struct error *error);
void link_free(struct link *link);

/* The entry that holds a variable, or NULL. */
struct entry *variable_owner(const struct binding *variable);
bool entry_find_address(struct entry *entry, struct error *error);

/* share.c */

/* Decides which variables a new link owns. The others are taken out of its image. */
bool share_variables(struct site *site, struct link *link, struct arena *scratch,
                     struct error *error);

/* Lists the constants that must be copied before each launch of a kernel. */
bool share_constants(struct site *site, struct entry *kernel, struct error *error);

/* The symbols of the link's image. */
const struct device_code *link_code(struct link *link, struct error *error);

/* A linker leaves out a variable that only unused functions refer to. */
bool entry_is_in_image(const struct entry *entry, bool *present, struct error *error);

/* default-heap.c */

/* Gives the link's kernels the heap of libcuddev-malloc, if they use it. */
bool default_heap_attach(struct link *link, struct error *error);
void default_heap_detach(const struct link *link);

/* pointers.c */

/* Decides whether a new link and the older ones can exchange pointers to functions. */
bool pointers_check(struct site *site, struct link *link, const struct plan *plan,
                    struct member *wanted, struct error *error);

/* choose.c */

/* The entry that serves a record, linked if need be. NULL, with a problem or else an error, if
 * none. */
struct entry *choose_entry(struct site *site, const struct record *record, struct problem **problem,
                           struct error *error);

/* managed.c */

/* The memory that a managed variable has from another site, or NULL. */
void *managed_address(const struct binding *variable, const struct site *site);

/* Has the runtime allocate those that a link, just registered, is the first to have. */
bool managed_allocate(struct link *link, struct error *error);

/* Points host code at each managed variable that has been linked. */
void managed_publish(const struct site *site);

/* Host code cannot be told of a failure. It gets zeroed host memory, so that it does not crash. */
void managed_give_stand_in(struct record *record);
void managed_give_all_stand_ins(void);

#endif
