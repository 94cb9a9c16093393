#ifndef CUDDEV_LTO_INPUTS_H
#define CUDDEV_LTO_INPUTS_H

#include "../base/workers.h"
#include "../resolve/inputs.h"
#include "model.h"

struct optimised_inputs {
    struct list all; /* of struct plan_input */
    bool has_ptx;    /* of modules with IR, which ptxas was not there to compile */
};

/* Lists changed copies of the ordinary inputs, and the replacements of the units among them. */
bool inputs_with_replacements(struct arena *arena, const struct lto_plan *plan, struct list units,
                              struct list ordinary, struct progress progress,
                              struct optimised_inputs *inputs, struct error *error);

#endif
