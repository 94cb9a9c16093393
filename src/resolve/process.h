/* Binaries come and go in the model that binaries.h describes. */
#ifndef CUDDEV_RESOLVE_PROCESS_H
#define CUDDEV_RESOLVE_PROCESS_H

#include "binaries.h"

/* With its links. */
void process_free(struct process *process);

/* NULL if memory has run out. It is expected if `loaded` is. */
struct linked_binary *process_add(struct process *process, const char *name, const char *runtime,
                                  const struct loaded_binary *loaded);

/* Copies what the GPU needs of a relocatable module, and decodes nothing yet. */
bool binary_add_module(const struct process *process, struct linked_binary *binary,
                       const struct module *module, struct error *error);

/* For a module that binary_add_module could not be given. */
void binary_note_unreadable(struct linked_binary *binary, const char *cause);

/*
 * One step: reads and binds the binaries that are new, and looks again for what was missing. A new
 * binary that was expected is freed, and the expected one takes its name and its serial.
 */
bool process_bind(struct process *process, struct error *error);

/* Whether a closed binary is still there, because another needs it. */
bool process_has_closed(const struct process *process);

/* Frees the closed binaries that no open one needs. Their instances stay, with no definition. */
void process_drop_closed(struct process *process);

/* The binary's own symbol of that name, if it defines one. Otherwise NULL. */
struct device_reference *binary_find(const struct linked_binary *binary, const char *name);

/* Why a name of the binary is not found, or NULL. */
struct problem *binary_problem(const struct linked_binary *binary);

#endif
