/* What the host loader has loaded at one moment, and where each registered binary is among that. */
#ifndef CUDDEV_LINKER_LOADER_H
#define CUDDEV_LINKER_LOADER_H

#include "../resolve/scope.h"
#include "registry.h"

struct snapshot {
    unsigned long serial; /* of the newest binary that it knows */
    struct list objects;  /* of struct loaded_binary, in the order of loading */
    struct list binaries; /* of struct mapped_binary */
    struct arena arena;
};

struct mapped_binary {
    unsigned long serial;
    uintptr_t address, runtime_address; /* somewhere in it, and in its CUDA runtime */
    struct loaded_binary *loaded;
    const char *runtime; /* the path of the file that holds that */
};

/*
 * It calls the loader, whose lock a constructor may hold while it waits for one of ours. So hold no
 * lock. The caller frees the arena, also after a failure.
 */
bool snapshot_take(struct snapshot *snapshot, bool expects_plugins, struct error *error);

/* NULL for a binary that came later. */
const struct mapped_binary *snapshot_find(const struct snapshot *snapshot, unsigned long serial);

/* Runs the function while no other thread can open or close a library. Hold no lock. */
void loader_run_locked(void (*work)(void));

#endif
