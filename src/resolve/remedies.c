#include "remedies.h"

#include "homes.h"
#include "layout.h"

static bool narrow(struct strategy *strategy)
{
    if (strategy->extent == PLAN_WANTED)
        return false;
    strategy->extent++;
    return true;
}

static bool limit_registers(struct strategy *strategy, unsigned registers)
{
    if (registers == 0 || (strategy->registers != 0 && strategy->registers <= registers))
        return false;
    strategy->registers = registers;
    return true;
}

static bool add_to_global(struct arena *arena, struct strategy *strategy,
                          const struct definition *constant)
{
    return !list_has(strategy->in_global, constant) &&
           list_add(arena, &strategy->in_global, constant);
}

static bool move_to_global(struct arena *arena, struct strategy *strategy, struct list constants)
{
    bool added = false;
    FOR_EACH (const struct definition, constant, constants)
        added |= add_to_global(arena, strategy, constant);
    return added;
}

static bool turn_on(bool *option)
{
    const bool was_off = !*option;
    *option = true;
    return was_off;
}

/* A linker puts names in quotes. */
static bool log_names(const char *log, const char *name)
{
    const size_t length = strlen(name);
    for (const char *at = log; (at = strstr(at, name)) != NULL; at++)
        if (at != log && at[-1] == '\'' && at[length] == '\'')
            return true;
    return false;
}

/* Returns whether another kernel than the wanted one has been blamed for the first time. */
static bool blame_kernels(const struct plan *plan, const struct definition *wanted, const char *log)
{
    bool blamed = false;
    FOR_EACH (struct definition, kernel, plan->definitions)
        if (kernel->symbol->kind == SYMBOL_KERNEL && log_names(log, kernel->link_name))
            blamed |= turn_on(&kernel->troublesome) && kernel != wanted;
    return blamed;
}

static bool fit_blamed_kernels(struct strategy *strategy, const struct plan *plan, const char *log)
{
    bool limited = false;
    FOR_EACH (const struct definition, kernel, plan->definitions)
        if (kernel->symbol->kind == SYMBOL_KERNEL && log_names(log, kernel->link_name))
            limited |= limit_registers(strategy, kernel->symbol->register_limit);
    return limited;
}

/* The expected binary that has the most constants in the plan, or NULL. */
static struct linked_binary *find_expected(const struct plan *plan)
{
    const struct linked_module *largest = NULL;
    FOR_EACH (const struct planned_module, planned, plan->modules) {
        const struct linked_module *module = planned->module;
        if (module->binary->expected && !module->binary->troublesome &&
            (largest == NULL || module_constant_bytes(module) > module_constant_bytes(largest)))
            largest = module;
    }
    return largest != NULL ? largest->binary : NULL;
}

static bool blame_expected(const struct plan *plan, const char *log)
{
    bool blamed = false;
    FOR_EACH (const struct planned_module, planned, plan->modules) {
        struct linked_binary *binary = planned->module->binary;
        if (binary->expected && strstr(log, binary->name) != NULL)
            blamed |= turn_on(&binary->troublesome);
    }
    return blamed;
}

bool remedy_refusal(struct strategy *strategy, const struct plan *plan, struct definition *wanted,
                    const char *log)
{
    const bool blames_others = blame_kernels(plan, wanted, log);
    if (strategy->extent == PLAN_WANTED)
        return fit_blamed_kernels(strategy, plan, log);
    if (log_names(log, wanted->link_name)) {
        strategy->extent = PLAN_WANTED;
        return true;
    }
    if (blames_others || blame_expected(plan, log))
        return true;
    return (find_expected(plan) != NULL && turn_on(&strategy->without_expected)) ||
           narrow(strategy);
}

bool remedy_overflow(struct arena *arena, struct strategy *strategy, const struct plan *plan,
                     const struct definition *wanted)
{
    struct linked_binary *expected = find_expected(plan);
    if (expected != NULL)
        return turn_on(&expected->troublesome);
    if (narrow(strategy))
        return true;
    struct list own = {0}, all = {0};
    FOR_EACH (const struct definition, constant, plan->definitions) {
        if (is_constant(constant))
            list_add(arena, &all, constant);
        if (is_constant(constant) && constant->module->binary == wanted->module->binary)
            list_add(arena, &own, constant);
    }
    return move_to_global(arena, strategy, own) || move_to_global(arena, strategy, all);
}

bool remedy_flaw(struct arena *arena, struct strategy *strategy, const struct verdict *verdict,
                 const struct instance *stuck, const struct link *proposed)
{
    const enum flaw flaw = verdict->flaw;
    const bool can_follow = stuck == NULL || (stuck->link != proposed && !stuck->pinned);
    if (flaw == FLAW_CONSTANT_ADDRESS || flaw == FLAW_CONSTANT_COPY) {
        const bool narrowed = strategy->extent != PLAN_WANTED;
        const bool moves = proposed != NULL && can_follow && turn_on(&strategy->moves_kernels);
        strategy->extent = PLAN_WANTED;
        if (move_to_global(arena, strategy, verdict->culprit_constants) || narrowed || moves)
            return true;
        /* It is an older link's function that takes the address. */
        return flaw == FLAW_CONSTANT_ADDRESS && verdict->calls_pointers &&
               turn_on(&strategy->translates);
    }
    if (proposed == NULL)
        return true;
    /* Something that nobody has used yet may be the cause. */
    if (narrow(strategy))
        return true;

    if (can_follow && turn_on(&strategy->moves_kernels))
        return true;
    if (flaw == FLAW_PROMISED_REGISTERS)
        return limit_registers(strategy, verdict->registers);
    if (flaw == FLAW_PROMISED_SHARED || flaw == FLAW_PROMISED_RESIDENCE || flaw == FLAW_NOT_LINKED)
        return false;

    /* An older kernel needs the new code to fit it. A new one needs to run its own instances. */
    const bool is_older = verdict->kernel->link != proposed;
    if (is_older && flaw == FLAW_FOREIGN_REGISTERS && limit_registers(strategy, verdict->registers))
        return true;
    if (is_older && flaw == FLAW_FOREIGN_CONSTANTS &&
        move_to_global(arena, strategy, verdict->culprit_constants))
        return true;
    /* That also leaves the vtables as older kernels need them. */
    const struct instance *home = home_of(verdict->culprit);
    const bool has_older_home = home->link != proposed || replaced_home(home) != NULL;
    return has_older_home && turn_on(&strategy->translates);
}
