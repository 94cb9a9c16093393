/* The words for each problem of binding: its cause, and the way out. */
#ifndef CUDDEV_RESOLVE_PROBLEMS_H
#define CUDDEV_RESOLVE_PROBLEMS_H

#include "binaries.h"

/* These return NULL only if the binary's arena has failed. */
struct problem *problem_missing(const struct device_reference *user);
struct problem *problem_defined_twice(const struct device_reference *user,
                                      const struct linked_binary *first,
                                      const struct linked_binary *second);
struct problem *problem_other_runtime(const struct device_reference *user,
                                      const struct linked_binary *provider);
struct problem *problem_no_code(const struct linked_module *module, struct arch arch);
struct problem *problem_unreadable(struct linked_binary *binary, const char *cause);

/* NULL if the two agree on what the symbol is. */
struct problem *problem_of_mismatch(const struct device_reference *user,
                                    const struct definition *definition);

/* Such as "the function triple(int)". */
const char *title_of(struct arena *arena, const struct device_symbol *symbol);

/* How the definition differs from what the user was compiled for, or NULL. */
const char *describe_difference(struct arena *arena, const struct device_symbol *use,
                                const struct device_symbol *definition);

#endif
