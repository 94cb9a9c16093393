/*
 * A unit is some kernels of one module that reach the same other modules, and can be compiled
 * in the same way. So it depends on nothing
 * else in the process, and a library that is rebuilt changes only the units that reach it.
 */
#include "units.h"

#include "../objects/fatbin.h"
#include "../objects/names.h"
#include "../objects/write.h"
#include "approximations.h"
#include "cut.h"
#include "extent.h"
#include "modules.h"
#include "namesakes.h"
#include "state.h"

#include <stdlib.h>

/* Small units keep all cores busy, but each of them reads the whole IR of its modules. */
enum { KERNELS_IN_UNIT = 16, MOST_UNITS_OF_GROUP = 16 };

struct chooser {
    struct arena *arena;
    const struct lto_plan *plan;
    struct list units;
    struct list *kept_calls;
};

static int compare_indexes(const void *left, const void *right)
{
    const struct lto_module *one = *(void *const *)left, *other = *(void *const *)right;
    return (one->index > other->index) - (one->index < other->index);
}

/* In a whole program even the helpers cost less. PTX does not show whether it needs any. */
static bool has_gain(const struct extent *extent, const struct lto_module *own)
{
    return extent->has_calls ||
           (!extent->needs_layout && (extent->calls_helpers || own->kind == CODE_PTX));
}

/* NULL if the kernel gains nothing from a replacement. */
static const char *group_of(struct chooser *chooser, const struct lto_module *own,
                            const struct lto_symbol *kernel)
{
    struct arena scratch = {0};
    const struct list kernels = {(void **)&kernel, 1, 1};
    struct extent extent = extent_find(&scratch, own, kernels, (struct list){0});
    const bool gains = has_gain(&extent, own) && !scratch.failed;
    struct text group = {0};
    if (gains)
        qsort((void *)extent.modules.items, extent.modules.count, sizeof(void *), compare_indexes);
    FOR_EACH (const struct lto_module, module, extent.modules)
        text_printf(&scratch, &group, "%zu ", module->index);
    /* A link may hold those that stand alone or not, and the others must stay as they are. */
    text_printf(&scratch, &group, "%d %d %u", extent.needs_layout, kernel->stands_alone,
                kernel->registers);
    FOR_EACH (const struct lto_kept_call, call, extent.kept_calls)
        if (!gains)
            keep_call(chooser->arena, chooser->kept_calls, call->obstacle, call->caller, "%s",
                      call->text);
    const char *name = gains ? arena_string(chooser->arena, text_string(&group)) : NULL;
    chooser->arena->failed |= scratch.failed;
    arena_free(&scratch);
    return name;
}

static void add_units(struct chooser *chooser, const struct lto_module *own, struct list kernels)
{
    size_t count = (kernels.count + KERNELS_IN_UNIT - 1) / KERNELS_IN_UNIT;
    if (count > MOST_UNITS_OF_GROUP)
        count = MOST_UNITS_OF_GROUP;
    for (size_t index = 0; index < count; index++) {
        const size_t first = kernels.count * index / count;
        const size_t size = kernels.count * (index + 1) / count - first;
        struct lto_unit *unit = ARENA_NEW(chooser->arena, struct lto_unit);
        if (unit == NULL || !list_add(chooser->arena, &chooser->units, unit))
            return;
        *unit = (struct lto_unit){.tools = own->tools,
                                  .plan = chooser->plan,
                                  .own = own,
                                  .kernels = {kernels.items + first, size, size}};
        unit->extent = extent_find(&unit->arena, own, unit->kernels, unit->objections);
    }
}

static void choose_in(struct chooser *chooser, const struct lto_module *module)
{
    struct map by_name = {0};
    struct list groups = {0};
    FOR_EACH (const struct device_symbol, symbol, module->code->symbols) {
        const struct lto_symbol *kernel = symbol_in(module, symbol);
        if (symbol->kind != SYMBOL_KERNEL || kernel->definition != kernel || !kernel->is_kept)
            continue;
        const char *name = group_of(chooser, module, kernel);
        if (name == NULL)
            continue;
        struct list *group = map_get(&by_name, name);
        if (group == NULL) {
            group = ARENA_NEW(chooser->arena, struct list);
            if (group == NULL)
                return;
            map_put(chooser->arena, &by_name, name, group);
            list_add(chooser->arena, &groups, group);
        }
        list_add(chooser->arena, group, kernel);
    }
    FOR_EACH (const struct list, group, groups)
        add_units(chooser, module, *group);
}

/* The calls that a module could have had inlined, if its own IR could be used. */
static void keep_calls_of(struct chooser *chooser, struct objection objection)
{
    const struct lto_module *module = objection.module;
    FOR_EACH (const struct device_symbol, symbol, module->code->symbols) {
        const struct lto_symbol *linked = symbol_in(module, symbol);
        if (symbol->kind == SYMBOL_FUNCTION && !symbol->defined && linked->is_kept &&
            linked->definition->module->ir.arch.number != 0)
            keep_call(chooser->arena, chooser->kept_calls, objection.obstacle, module->binary,
                      "%s calls %s: %s", module->binary, demangle(chooser->arena, symbol->name),
                      objection.reason);
    }
}

/* A function has one address, so pointers lead to the ordinary one. */
static void keep_calls_of_targets(struct chooser *chooser, const struct lto_module *module)
{
    FOR_EACH (const struct device_symbol, target, module->code->symbols) {
        if (target->kind != SYMBOL_FUNCTION || !symbol_in(module, target)->is_target)
            continue;
        FOR_EACH (const struct device_symbol, used, target->uses)
            if (used->kind == SYMBOL_FUNCTION && !used->defined && symbol_in(module, used)->is_kept)
                keep_call(chooser->arena, chooser->kept_calls, LTO_POINTER, module->binary,
                          "%s calls %s: it does so in %s, whose address is taken", module->binary,
                          demangle(chooser->arena, used->name),
                          demangle(chooser->arena, target->name));
    }
}

struct list units_choose(struct arena *arena, const struct lto_plan *plan, struct list *kept_calls)
{
    struct chooser chooser = {.arena = arena, .plan = plan, .kept_calls = kept_calls};
    FOR_EACH (const struct lto_module, module, plan->modules) {
        if (!has_ir(module)) {
            keep_calls_of(&chooser, lack_of_ir(arena, module));
        } else if (module->options.unknown != NULL) {
            const char *reason = arena_printf(arena, "%s was compiled with %s", module->binary,
                                              module->options.unknown);
            keep_calls_of(&chooser, (struct objection){module, LTO_OTHER_OPTIONS, reason});
        } else {
            choose_in(&chooser, module);
            keep_calls_of_targets(&chooser, module);
        }
    }
    return chooser.units;
}

static struct request request_for(struct arena *arena, const struct lto_unit *unit,
                                  const struct state *state)
{
    const struct options *options = &unit->own->options;
    struct request request = {.is_open = state->is_open};
    FOR_EACH (const char, option, options->floating_point)
        list_add(arena, &request.options, option);
    if (options->register_limit != 0)
        list_add(arena, &request.options,
                 arena_printf(arena, "-maxrregcount=%u", options->register_limit));
    if (options->line_information)
        list_add(arena, &request.options, "-lineinfo");

    FOR_EACH (const struct lto_module, module, unit->extent.modules) {
        const struct module_ir *ir = &module->ir;
        list_add(arena, &request.fatbins, &ir->fatbin);
        if (ir->arch.number > request.arch.number)
            request.arch = ir->arch;
        else if (ir->arch.number == request.arch.number && ir->arch.suffix != '\0' &&
                 request.arch.suffix != 'a')
            request.arch.suffix = ir->arch.suffix;
    }
    FOR_EACH (const struct lto_symbol, kernel, unit->kernels)
        list_add(arena, &request.kernels, kernel->symbol->name);
    FOR_EACH (const struct reached, user, state->users)
        if (user->linked->symbol->kind == SYMBOL_KERNEL)
            list_add(arena, &request.kernels, user->name);
    return request;
}

/* An answer that is neither done nor refused ends the unit's work with no objection. */
static struct objection take_failure(struct lto_unit *unit, const struct lto_module *module,
                                     enum outcome outcome, const char *refusal)
{
    if (outcome == OUTCOME_REFUSED)
        return (struct objection){module, LTO_FAILED, refusal};
    unit->outcome = outcome;
    return (struct objection){0};
}

/* 0 is none. */
static unsigned lower_limit(unsigned one, unsigned other)
{
    return one == 0 || (other != 0 && other < one) ? other : one;
}

static const char *ptxas_options_of(struct arena *arena, const struct lto_unit *unit)
{
    const struct options *options = &unit->own->options;
    const struct lto_symbol *any_kernel = unit->kernels.items[0];
    const unsigned limit = lower_limit(lower_limit(unit->plan->registers, options->register_limit),
                                       any_kernel->registers);
    return limit != 0 ? arena_printf(arena, "%s-maxrregcount=%u", options->for_ptxas, limit)
                      : options->for_ptxas;
}

/* ptxas may keep numbers or addresses in a bank that the whole link shares. */
static bool has_common_constants(struct span fatbin)
{
    return span_after(fatbin, ".nv.constant3").size != 0 ||
           span_after(fatbin, ".nv.constant4").size != 0;
}

static struct objection assemble(struct arena *scratch, struct lto_unit *unit,
                                 const struct device_code *code,
                                 const struct replacements *replacements)
{
    const struct span ptx = text_span(&replacements->ptx);
    const char *own = ptxas_options_of(scratch, unit);
    const char *options = arena_printf(scratch, RELOCATABLE_PTX_OPTION " %s", own);
    struct answer answer = {.outcome = OUTCOME_NOT_ASKED};
    if (replacements->is_whole_program)
        answer = tools_assemble(scratch, unit->tools, ptx,
                                arena_printf(scratch, "--extensible-whole-program %s", own));
    if (answer.outcome != OUTCOME_DONE || has_common_constants(answer.bytes))
        answer = tools_assemble(scratch, unit->tools, ptx, options);
    struct text fatbin = {0};
    if (answer.outcome == OUTCOME_DONE)
        text_add_bytes(&unit->arena, &fatbin, answer.bytes.data, answer.bytes.size);
    else if (answer.outcome == OUTCOME_NOT_ASKED)
        fatbin_add_new(&unit->arena, &fatbin,
                       (struct fatbin_label){CODE_PTX, code->arch, code->format_version, options},
                       ptx);
    else
        return take_failure(unit, unit->own, answer.outcome, answer.refusal);
    unit->fatbin = text_span(&fatbin);
    return (struct objection){0};
}

static struct objection make_replacements(struct arena *scratch, struct lto_unit *unit)
{
    const struct state state = state_find(scratch, &unit->extent);
    const struct request request = request_for(scratch, unit, &state);
    struct answer answer = tools_optimise(scratch, unit->tools, &request);
    struct parsed_ptx optimised = {0};
    struct replacements replacements = {0};
    struct objection objection;
    if (tools_parse(scratch, &answer, &optimised)) {
        unit->is_from_cache = answer.is_from_cache;
        objection = state_check_kept(scratch, &unit->extent, &state, optimised.code);
        if (objection.module == NULL)
            objection = cut_replacements(scratch, unit, &optimised, &replacements);
        if (objection.module == NULL)
            objection = assemble(scratch, unit, optimised.code, &replacements);
    } else {
        objection = take_failure(unit, unit->own, answer.outcome, answer.refusal);
    }
    binary_free(optimised.binary);
    return objection;
}

static struct objection attempt(struct arena *scratch, struct lto_unit *unit)
{
    struct objection objection = namesakes_in_link(scratch, &unit->extent);
    if (objection.module != NULL)
        return objection;
    FOR_EACH (const struct lto_module, module, unit->extent.modules)
        if (module->outcome == OUTCOME_NO_MEMORY ||
            (module->outcome != OUTCOME_DONE && unit_needs_outlines(unit)))
            return take_failure(unit, module, module->outcome, module->failure);
    objection = approximations_check(scratch, unit);
    if (objection.module == NULL && unit->extent.modules.count > 1)
        objection = namesakes_in_ir(scratch, unit);
    return objection.module != NULL ? objection : make_replacements(scratch, unit);
}

static void give_up(struct lto_unit *unit, const struct objection *objection)
{
    unit->extent.kept_calls = (struct list){0};
    FOR_EACH (const struct lto_symbol, kernel, unit->kernels)
        keep_call(&unit->arena, &unit->extent.kept_calls, objection->obstacle, unit->own->binary,
                  "%s keeps every call of %s: %s", unit->own->binary,
                  demangle(&unit->arena, kernel->symbol->name), objection->reason);
}

/* Returns whether to try again. */
static bool heed(struct lto_unit *unit, struct objection objection)
{
    struct objection *kept = ARENA_NEW(&unit->arena, struct objection);
    if (kept == NULL || !list_add(&unit->arena, &unit->objections, kept))
        return false;
    *kept = objection;
    kept->reason = arena_string(&unit->arena, objection.reason);
    if (objection.module == unit->own) {
        give_up(unit, kept);
        return false;
    }
    unit->extent = extent_find(&unit->arena, unit->own, unit->kernels, unit->objections);
    return has_gain(&unit->extent, unit->own);
}

void unit_optimise(void *job)
{
    struct lto_unit *unit = job;
    for (bool again = true; again && !unit->arena.failed;) {
        struct arena scratch = {0};
        const struct objection objection = attempt(&scratch, unit);
        again = objection.module != NULL && heed(unit, objection);
        unit->arena.failed |= scratch.failed;
        arena_free(&scratch);
    }
    if (unit->arena.failed)
        unit->outcome = OUTCOME_NO_MEMORY;
}
