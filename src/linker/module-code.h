/*
 * Makes code from memory look like what nvcc puts into a library: one fatbin for each translation
 * unit, with machine code or PTX. Bare code gets a fatbin around it. IR that has neither beside it
 * is compiled to PTX, since the ordinary link must have every function and variable.
 */
#ifndef CUDDEV_LINKER_MODULE_CODE_H
#define CUDDEV_LINKER_MODULE_CODE_H

#include "../base/list.h"
#include "../objects/arch.h"
#include "abi.h"
#include "module-options.h"

struct module_code {
    const char *name;   /* for messages */
    struct list pieces; /* the translation units */
    struct arena arena;
};

/* If it fails, it has added nothing. */
bool module_code_add(struct module_code *code, const void *bytes, size_t size,
                     struct recorded_options options, struct error *error);

/* For the registry; NULL on failure. `runtime` is a path, or NULL. Hold no lock. */
const struct cuddev_module *module_code_finish(struct module_code *code, struct arch gpu,
                                               const char *runtime, struct error *error);

#endif
