/*
 * What binaries have registered: their modules, and the host address of each kernel and variable.
 *
 * Binaries register from their constructors, while the loader holds its own lock. So this lock is
 * only ever held briefly, and never during a call of CUDA or of the loader.
 */
#ifndef CUDDEV_LINKER_REGISTRY_H
#define CUDDEV_LINKER_REGISTRY_H

#include "../base/list.h"
#include "abi.h"

#include <stdint.h>

/* What the loader would know of a module from memory, if that were a file. */
struct module_identity {
    const char *name;
    struct list libraries; /* the loader's own paths */
};

/* One device link's worth of a binary. Its address is the handle that the binary keeps. */
struct registered_binary {
    const void *mark;                    /* tells it from a handle of the runtime's */
    const struct cuddev_runtime *caller; /* in the binary, so only to be compared */
    struct cuddev_runtime runtime;
    const struct cuddev_module *modules;    /* in the binary, so only valid while it is open */
    const struct module_identity *identity; /* likewise; NULL unless it is from memory */
    bool on_trial;                          /* as in scope.h */
    struct list symbols;
    struct list managed;  /* symbols too, but never looked up by address */
    struct list images;   /* that hold its managed variables, or kernels that it has handles of */
    unsigned long serial; /* later ones are greater */
    bool closed;
    unsigned holders; /* it is not freed while there are any */
    struct registered_binary *next;
    struct arena arena;
};

struct registered_symbol {
    struct registered_binary *binary;
    enum cuddev_host_kind kind;
    /* A kernel's handle counts too. A managed variable has the pointer that host code follows. */
    void *host;
    const char *name;
    void *managed_address; /* the same on all devices; NULL until it is first linked */
    struct remembered *answers;
    struct registered_symbol *next_in_bucket;
};

/* It changes whenever an earlier answer may have become wrong. */
extern _Atomic unsigned long registry_epoch;

/* These five take the lock. */

/* With an identity it is on trial. Its serial is 0 if memory has run out. */
struct registered_binary *registry_add_binary(const struct cuddev_runtime *runtime,
                                              const struct cuddev_module *modules,
                                              const struct module_identity *identity);

/* Ends a trial, and at the same moment closes `replaced` unless that is NULL. */
void registry_accept(struct registered_binary *binary, struct registered_binary *replaced);

/* Those that it has so far. NULL has none. */
struct list registry_managed_of(const struct registered_binary *binary);

/* One that no binary has, for a plugin that is expected. */
unsigned long registry_unused_serial(void);

/* From now on the handle stands for the kernel. */
void registry_add_handle(const struct registered_symbol *kernel, void *handle);

void registry_lock(void);
void registry_unlock(void);

/* The rest need the lock. */

/* The newest first. Closed ones stay in the list until registry_take_closed. */
struct registered_binary *registry_all(void);

/* That of the newest binary, or a greater one once that has passed its trial. */
unsigned long registry_serial(void);

/* NULL if it is closed. */
struct registered_binary *registry_find_binary(unsigned long serial);

/*
 * Several binaries register one address if the loader has bound them all to the first. A kernel is
 * then that one's. A variable is the caller's own, which its kernels use, or else that one's.
 */
struct registered_symbol *registry_find(const void *host, const struct cuddev_runtime *caller);

/* What a symbol stood for when it was last used in a context and in that epoch, or NULL. */
struct answer *registry_answer(const struct registered_symbol *symbol, uint64_t context,
                               unsigned long epoch);
void registry_remember(struct registered_symbol *symbol, uint64_t context, unsigned long epoch,
                       struct answer *answer);

void registry_close(struct registered_binary *binary);

/* Takes one closed binary out of the list, for registered_binary_free. NULL if there is none. */
struct registered_binary *registry_take_closed(void);
void registered_binary_free(struct registered_binary *binary);

#endif
