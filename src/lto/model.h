/*
 * What the steps of link-time optimisation share. Nothing outside this folder needs it.
 *
 *     snapshot.c   copies the plan
 *     modules.c    reads what has to be known of each module
 *     units.c      parts the kernels into units: some of one module's, which reach the same modules
 *     extent.c     follows a unit's calls, to find the modules whose IR the optimiser is given
 *     namesakes.c  checks that the optimiser, which has one name space, binds as the link does
 *     approximations.c  keeps the bits of a result, where -fmad=false asks for that
 *     state.c      tells the optimiser what to keep, and checks that it has
 *     cut.c        cuts the unit's kernels out of the optimised PTX, and ties them to the link
 *     literals.c   does so for string literals, which have no names; escape.c follows their uses
 *     inputs.c     makes room for the replacements in the ordinary modules, and links them
 *
 * A check that fails names a module. The unit is then tried again without that one, whose
 * functions stay calls. Units are worked on in parallel: each has its own arena, and only reads the
 * modules.
 */
#ifndef CUDDEV_LTO_MODEL_H
#define CUDDEV_LTO_MODEL_H

#include "../objects/module-ir.h"
#include "../objects/ptx-statements.h"
#include "../objects/write.h"
#include "kept-call.h"
#include "options.h"
#include "tools.h"

/* One symbol of one module, as the link binds it. */
struct lto_symbol {
    const struct lto_module *module;
    const struct device_symbol *symbol;
    const struct lto_symbol *definition; /* itself, another, or NULL if no module has it */
    struct symbol_edit edit;
    bool is_kept;       /* the link holds its definition */
    bool is_drivers;    /* it is not defined until the image is loaded */
    bool is_runtimes;   /* cudadevrt defines it */
    bool is_target;     /* of a function: it may be called through a pointer */
    bool stands_alone;  /* of a kernel, as in deferral.h */
    unsigned registers; /* of a kernel that kernels launch: the most that it may use, or 0 */
};

struct lto_module {
    const char *binary; /* for messages */
    size_t index;       /* in the plan */
    size_t input;
    const struct device_code *code;
    struct lto_symbol *symbols; /* one for each of the code's */
    struct arch arch;           /* of the ordinary code */
    enum code_kind kind;
    bool constants_in_global;
    struct module_ir ir;
    /* The virtual architectures behind the two. The IR is not used if they differ. */
    unsigned code_saw, ir_saw;

    /* Only if it has IR to use. */
    struct span ordinary; /* a fatbin */
    struct options options;
    const struct tools *tools;

    /* Only for those that a unit needs. */
    bool needs_outline;
    struct map contents; /* of its literals and one-byte variables, as text */
    struct parsed_ptx outline;
    struct map digests;       /* of the outline's definitions */
    struct map approximating; /* those that lead to an approximate instruction */
    enum outcome outcome;
    const char *failure;
    struct arena arena;
};

struct lto_plan {
    struct list modules;
    struct arch arch;
    unsigned registers; /* the most that a kernel may use, or 0 */
    bool translates;
};

/* Why a unit must do without a module, or without any optimisation if that is its own. */
struct objection {
    const struct lto_module *module; /* NULL if there is no objection */
    enum lto_obstacle obstacle;
    const char *reason;
};

/* A symbol that a unit reaches, as the module that uses or defines it sees it. */
struct reached {
    const struct lto_module *module;
    const struct lto_symbol *linked;
    const char *name; /* in the IR */
};

struct extent {
    struct list modules;  /* the kernels' own comes first */
    struct list named;    /* of struct reached: all that a replacement may refer to by name */
    struct map by_name;   /* the same */
    struct list literals; /* of struct reached */
    struct list kept_calls;
    struct objection namesake;
    bool has_calls;     /* that the optimiser could inline */
    bool calls_helpers; /* of ptxas or of the math library, as for a division */
    bool calls_pointers;
    bool runs_ordinary; /* ordinary code may run in the same launch */
    bool needs_layout;  /* it refers to something that a linker has to lay out: see cut.c */
};

/* A name of a replacement that stands for something of the ordinary link. */
struct import {
    const char *name;
    const struct lto_symbol *linked; /* as an ordinary module of the unit has it */
};

struct lto_unit {
    const struct tools *tools;
    const struct lto_plan *plan;
    const struct lto_module *own;
    struct list kernels;    /* of struct lto_symbol */
    struct list objections; /* so far */
    struct extent extent;

    enum outcome outcome;
    bool is_from_cache;
    struct span fatbin;  /* of the replacements; empty if there are none */
    struct list imports; /* with the kernels themselves */
    struct list copies;  /* the names of its own copies of functions */
    struct arena arena;
};

static inline bool has_ir(const struct lto_module *module)
{
    return module->ir.fatbin.size != 0;
}

/* Only inlining can show the optimiser a constant that the compiler did not see. */
static inline bool unit_must_be_exact(const struct lto_unit *unit)
{
    return unit->own->options.is_exact && unit->extent.has_calls;
}

static inline bool unit_needs_outlines(const struct lto_unit *unit)
{
    return unit->extent.modules.count > 1 || unit_must_be_exact(unit);
}

static inline const struct lto_symbol *symbol_in(const struct lto_module *module,
                                                 const struct device_symbol *symbol)
{
    return &module->symbols[symbol->position];
}

static inline const char *name_in_link(const struct lto_symbol *linked)
{
    return linked->edit.new_name != NULL ? linked->edit.new_name : linked->symbol->name;
}

#endif
