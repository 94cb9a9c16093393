/*
 * Plans one device link: some roots, which are kernels and variables, and all that they reach.
 *
 * The first link of a process holds everything. A later one holds what is new, and another instance
 * of the code that this calls. If the new code calls through pointers it also holds the targets,
 * and if it adds targets it holds the kernels that may call them: a kernel is given its registers
 * and its constants for the functions of its own link alone.
 *
 * Modules from memory come and go by the thousand, so a link holds only those that its roots reach.
 */
#ifndef CUDDEV_RESOLVE_PLAN_H
#define CUDDEV_RESOLVE_PLAN_H

#include "inputs.h"

/* Each is narrower than the one before. */
enum plan_extent {
    PLAN_WAITING, /* all that has no link yet, with every target and caller that it could meet */
    PLAN_BINARY,  /* what has none in one binary */
    PLAN_WANTED   /* one kernel or variable */
};

/* A zeroed one is what is tried first. */
struct strategy {
    enum plan_extent extent;
    bool without_expected;
    bool defers;         /* it leaves out what deferral.h allows */
    bool moves_kernels;  /* it also holds the kernels in use that call through pointers */
    struct list targets; /* those that such kernels must have */
    struct list roots;   /* further ones */

    /* These need modules to be compiled again from their PTX. */
    unsigned registers;    /* the most that a function may use, or 0 */
    struct list in_global; /* constants that are to be read from global memory */
    bool translates;       /* calls through pointers */
};

/* The plan lives in the arena. */
bool plan_make(struct arena *arena, struct process *process, struct definition *wanted,
               const struct strategy *strategy, struct plan *plan, struct error *error);

/* Whether a wide plan would link it. */
bool definition_waits(const struct definition *definition);

/* The kernels and variables of the process that can be linked, and that host code can name. */
struct list linkable_roots(struct arena *arena, const struct process *process, uint64_t circles,
                           bool with_expected);

#endif
