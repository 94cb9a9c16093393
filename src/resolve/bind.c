#include "bind.h"

#include "links.h"
#include "modules.h"
#include "names.h"
#include "offers.h"
#include "problems.h"
#include "reach.h"

struct binder {
    struct process *process;
    struct offers offers;
    unsigned marks; /* that some definition has been given */
};

static struct definition *definition_in_place(const struct device_reference *reference)
{
    return &reference->module->definitions[reference->symbol->position];
}

/* A weak definition may itself have given way to another. */
static struct definition *definition_of(const struct offer *offer)
{
    struct definition *definition = offer->reference->definition;
    return definition != NULL ? definition : definition_in_place(offer->reference);
}

static void bind_to_offer(struct device_reference *user, const struct offer *offer,
                          const struct offer *rival)
{
    struct definition *definition = definition_of(offer);
    if (rival != NULL)
        user->problem = problem_defined_twice(user, offer->binary, rival->binary);
    else if (strcmp(user->module->binary->runtime, offer->binary->runtime) != 0)
        user->problem = problem_other_runtime(user, offer->binary);
    else
        user->problem = problem_of_mismatch(user, definition);

    if (user->problem == NULL)
        user->definition = definition;
    else if (user->symbol->defined)
        user->definition = definition_in_place(user);
    /* No relocation shows where a module has inlined its own function. */
    if (rival != NULL && user->symbol->defined && user->symbol->kind == SYMBOL_FUNCTION)
        user->module->problem = user->problem;
}

/* `missing` is the problem that it had before, if any. */
static void bind_to_nothing(const struct binder *binder, struct device_reference *user,
                            struct problem *missing)
{
    const struct device_symbol *symbol = user->symbol;
    if (name_is_drivers(symbol->name))
        return;
    user->definition = find_in_device_runtime(user->module->binary, symbol->name);
    /* A weak reference may stay undefined. */
    if (user->definition != NULL || symbol->binding == BINDING_WEAK ||
        name_is_toolchains(symbol->name))
        return;
    user->problem = missing != NULL ? missing : problem_missing(user);
    const struct offer *coming = offers_foresee(&binder->offers, user);
    if (coming != NULL && problem_of_mismatch(user, definition_of(coming)) == NULL)
        user->definition = definition_of(coming);
}

static bool is_missing(const struct device_reference *user)
{
    return user->problem != NULL && user->problem->kind == PROBLEM_MISSING;
}

static void bind_one(const struct binder *binder, struct device_reference *user)
{
    const struct device_symbol *symbol = user->symbol;
    struct problem *missing = is_missing(user) ? user->problem : NULL;
    user->problem = NULL;
    user->definition = NULL;
    if (symbol_is_private(symbol)) {
        user->definition = definition_in_place(user);
        return;
    }
    /* That is `extern __shared__`, which each launch provides. */
    if (!symbol->defined && symbol->space == SPACE_SHARED && symbol->size == 0)
        return;

    const struct offer *rival = NULL;
    const struct offer *offer = offers_choose(&binder->offers, user, &rival);
    /* What has no code here must not turn into another binary's function of that name. */
    const bool keeps_own = user->module->image == NULL && symbol->binding == BINDING_GLOBAL &&
                           (offer == NULL || offer->binary != user->module->binary);
    if (symbol->defined && (offer == NULL || keeps_own))
        user->definition = definition_in_place(user);
    else if (offer != NULL)
        bind_to_offer(user, offer, rival);
    else
        bind_to_nothing(binder, user, missing);
}

static void mark_users(struct binder *binder, const struct device_reference *changed,
                       enum mark mark)
{
    binder->marks |= mark;
    FOR_EACH_REFERENCE (reference, changed->module) {
        struct definition *user = definition_in_place(reference);
        FOR_EACH (const struct device_symbol, used, reference->symbol->uses)
            if (used == changed->symbol &&
                (mark == MARK_FORGOTTEN || user->symbol->kind != SYMBOL_VARIABLE))
                user->marks |= mark;
    }
}

static bool refers_to_closed(const struct device_reference *user)
{
    return !user->symbol->defined && user->problem == NULL && user->definition != NULL &&
           !user->definition->module->is_device_runtime &&
           user->definition->module->binary->loaded == NULL;
}

/* A closed plugin's definition serves until there is another, as when it is opened again. */
static void look_for_successor(struct binder *binder, struct device_reference *user)
{
    struct definition *before = user->definition;
    const struct offer *rival = NULL;
    const struct offer *offer = offers_choose(&binder->offers, user, &rival);
    if (offer == NULL || rival != NULL || user->module->binary->expected)
        return;
    user->definition = NULL;
    bind_to_offer(user, offer, NULL);
    if (user->problem == NULL && definition_succeed(binder->process, before, user->definition)) {
        mark_users(binder, user, MARK_REBOUND);
        return;
    }
    user->definition = before;
    user->problem = NULL;
}

/* A link has one device runtime, whichever binary's copy a name is bound to. */
static bool is_same_to_link(const struct definition *one, const struct definition *other)
{
    return one == other || (one != NULL && other != NULL && one->module->is_device_runtime &&
                            other->module->is_device_runtime);
}

/*
 * A plugin that was expected has been linked with its own copy of an inline function, and now finds
 * one that came before it. Only their addresses could tell them apart.
 */
static bool serves_as_well(const struct binder *binder, const struct device_reference *user,
                           const struct definition *own)
{
    const struct definition *found = user->definition;
    if (own == NULL || found == NULL || user->problem != NULL || own->pointed_to ||
        own->module->binary != user->module->binary)
        return false;
    return own->symbol->kind == SYMBOL_FUNCTION && own->symbol->binding == BINDING_WEAK &&
           found->symbol->binding == BINDING_WEAK &&
           !offers_differ(&binder->offers, reference_by(own, own->symbol),
                          reference_by(found, found->symbol));
}

static void bind_or_look_again(struct binder *binder, struct device_reference *user)
{
    struct definition *foreseen = user->definition;
    if (user->module->binary->bound && refers_to_closed(user)) {
        look_for_successor(binder, user);
    } else if (!user->module->binary->bound || is_missing(user)) {
        bind_one(binder, user);
        if (user->module->is_linked && serves_as_well(binder, user, foreseen))
            user->definition = foreseen;
        const bool sound = user->problem == NULL || is_missing(user);
        if (user->module->is_linked && (!is_same_to_link(user->definition, foreseen) || !sound))
            mark_users(binder, user, MARK_FORGOTTEN);
    }
}

/* Definitions go first, so that a reference finds where each of them has ended up. */
static void bind_pass(struct binder *binder, bool definitions)
{
    FOR_EACH (const struct linked_module, module, binder->process->modules)
        FOR_EACH_REFERENCE (reference, module)
            if (module->binary->loaded != NULL && reference->symbol->defined == definitions)
                bind_or_look_again(binder, reference);
}

/* Code that was linked with another binding may still be running, but not if it was only foreseen.
 */
static void review_instances(struct binder *binder)
{
    struct process *process = binder->process;
    if ((binder->marks & MARK_REBOUND) != 0)
        reach_spread(process, MARK_REBOUND, REACH_CALLS);
    if ((binder->marks & MARK_FORGOTTEN) != 0)
        reach_spread(process, MARK_FORGOTTEN, REACH_LINKABLE);
    FOR_EACH (const struct linked_module, module, process->modules) {
        FOR_EACH_REFERENCE (reference, module) {
            struct definition *definition = definition_in_place(reference);
            if ((definition->marks & MARK_FORGOTTEN) != 0)
                definition_forget_instances(definition);
            if ((definition->marks & MARK_REBOUND) != 0)
                definition_outdate_instances(definition);
            definition->marks = 0;
        }
    }
}

/* Returns whether it has a problem, or uses a name that has. */
static bool note_uses(struct definition *user)
{
    bool linkable = reference_is_linkable(reference_by(user, user->symbol));
    FOR_EACH (const struct device_symbol, used, user->symbol->uses)
        linkable = linkable && reference_is_linkable(reference_by(user, used));
    FOR_EACH (const struct device_symbol, used, user->symbol->addresses) {
        struct definition *target = reference_by(user, used)->definition;
        if (target != NULL && !symbol_is_vtable(user->symbol))
            target->pointed_to = true;
    }
    return !linkable;
}

static void mark_unlinkable(struct process *process)
{
    bool any = false;
    FOR_EACH (const struct linked_module, module, process->modules) {
        FOR_EACH_REFERENCE (reference, module) {
            struct definition *user = own_definition(reference);
            if (user == NULL || !note_uses(user))
                continue;
            user->marks |= MARK_UNLINKABLE;
            any = true;
        }
    }
    if (any)
        reach_spread(process, MARK_UNLINKABLE, REACH_LINKABLE);
}

void bind_binaries(struct process *process, struct arena *scratch)
{
    struct binder binder = {process, offers_gather(process, scratch), 0};
    bind_pass(&binder, true);
    bind_pass(&binder, false);
    review_instances(&binder);
    mark_unlinkable(process);
}
