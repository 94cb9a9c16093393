/* Reads the modules of new binaries. */
#ifndef CUDDEV_RESOLVE_MODULES_H
#define CUDDEV_RESOLVE_MODULES_H

#include "binaries.h"

/* Puts a binary's modules into an order that depends on their content alone. */
void sort_modules(struct linked_binary *binary);

/* Decodes the modules of the new binaries, but for those that are there already. */
void read_new_modules(struct process *process, struct arena *scratch);

/* The same module in a binary before this one that its binary can see, or else itself. */
struct linked_module *find_original(const struct process *process, struct linked_module *module);

/*
 * nvlink has put cudadevrt into each binary that has an undefined symbol. Few call it, so it is
 * decoded only now. NULL if it does not define the name.
 */
struct definition *find_in_device_runtime(const struct linked_binary *binary, const char *name);

#endif
