/*
 * Finds the definition of each symbol, in the scope where ld.so would look for a host symbol.
 *
 * There is one difference. Of two strong definitions ld.so takes the first, silently. Device code
 * may already have inlined its own, so that would be right only in part, and is refused instead.
 */
#include "process.h"
#include "steps.h"

/* A definition, and a member that holds it. A module that several hold has an offer from each. */
struct offer {
    struct binding *binding;
    const struct member *member;
};

struct offers {
    struct list strong, weak;
};

bool name_is_drivers(const char *name)
{
    static const char *const names[] = {"vprintf", "vfprintf",     "malloc",
                                        "free",    "__assertfail", "__profile"};
    for (size_t index = 0; index < sizeof names / sizeof *names; index++)
        if (strcmp(name, names[index]) == 0)
            return true;
    return string_starts_with(name, "__cuda_syscall") || string_starts_with(name, "cnp") ||
           string_starts_with(name, "__nv_") || string_starts_with(name, "cudaGraph");
}

bool name_is_toolchains(const char *name)
{
    if (string_starts_with(name, "__nv_"))
        return !string_starts_with(name, "__nv_static_");
    /* libcuddev-malloc defines that one, for other modules to call. */
    return string_starts_with(name, "__cuda") && strcmp(name, "__cuda_syscall_aligned_malloc") != 0;
}

static bool is_private(const struct device_symbol *symbol)
{
    return symbol->defined &&
           (symbol->binding == BINDING_LOCAL || name_is_toolchains(symbol->name));
}

static void add_offer(struct arena *scratch, struct map *by_name, struct offer offer)
{
    const struct device_symbol *symbol = offer.binding->symbol;
    struct offers *offers = map_get(by_name, symbol->name);
    if (offers == NULL) {
        offers = ARENA_NEW(scratch, struct offers);
        map_put(scratch, by_name, symbol->name, offers);
    }
    struct offer *kept = ARENA_NEW(scratch, struct offer);
    if (offers == NULL || kept == NULL)
        return;
    *kept = offer;
    list_add(scratch, symbol->binding == BINDING_WEAK ? &offers->weak : &offers->strong, kept);
}

static struct map gather_offers(const struct process *process, struct arena *scratch)
{
    struct map by_name = {0};
    FOR_EACH (const struct member, member, process->members) {
        FOR_EACH (const struct part, part, member->parts) {
            if (member->object == NULL || part->original->is_device_runtime)
                continue;
            FOR_EACH_BINDING(binding, part->original)
            if (binding->symbol->defined && !is_private(binding->symbol))
                add_offer(scratch, &by_name, (struct offer){binding, member});
        }
    }
    return by_name;
}

static bool shares_runtime(const struct binding *user, const struct member *provider)
{
    return strcmp(user->part->member->runtime, provider->runtime) == 0;
}

static bool is_in_scope(const struct binding *user, const struct offer *offer, enum scope scope)
{
    return scope_between(user->part->member->object, offer->member->object) == scope;
}

/* A program exports few names, so a plugin's own definition is usually the only one it sees. */
static bool yields_to_plugin(const struct binding *user, const struct offer *offer)
{
    const struct loaded_object *provider = offer->member->object;
    return provider->position == 0 && !user->part->member->object->at_start &&
           map_get(&provider->exports, user->symbol->name) == NULL;
}

/* libcuddev's archives have no state, and binaries may carry different builds of them. */
static bool is_same_source(const struct offer *one, const struct offer *other)
{
    if (code_overrides_malloc(one->binding->part->code) &&
        code_overrides_malloc(other->binding->part->code))
        return true;
    return one->binding == other->binding || name_is_libcuddevs(one->binding->symbol->name) ||
           span_equal(one->binding->part->module->fatbin, other->binding->part->module->fatbin);
}

/* A plugin that repeats a definition of its library spoils itself, and not that library's others.
 */
static bool is_fault_of_plugin(const struct binding *user, const struct offer *first,
                               const struct offer *second)
{
    const struct loaded_object *object = user->part->member->object;
    return !object->at_start && scope_compare(first->member->object, object) <= 0 &&
           scope_compare(second->member->object, object) > 0;
}

/* Sets *rival if a second strong definition is as near. */
static const struct offer *choose_strong(const struct binding *user, struct list strong,
                                         const struct offer **rival)
{
    const struct offer *chosen = NULL, *last_resort = NULL;
    FOR_EACH (const struct offer, offer, strong) {
        if (!is_in_scope(user, offer, SCOPE_NEAR))
            continue;
        /* A library may have a module for each architecture, all with the same names. */
        if (offer->binding->part->image == NULL || yields_to_plugin(user, offer)) {
            last_resort = offer;
        } else if (chosen != NULL && !is_same_source(chosen, offer)) {
            if (!is_fault_of_plugin(user, chosen, offer))
                *rival = offer;
            break;
        } else if (chosen == NULL ||
                   (offer->member == user->part->member && chosen->member != offer->member)) {
            chosen = offer;
        }
    }
    if (chosen == NULL && !user->symbol->defined)
        return last_resort;
    return chosen;
}

/* Two builds of a template may differ. Each has been inlined too, so each binary keeps its own. */
static bool is_other_code(const struct binding *user, const struct offer *offer)
{
    return user->symbol->defined && user->part->image != NULL &&
           user->symbol->fingerprint != offer->binding->symbol->fingerprint;
}

/* The first in the scope that can be used, or else the first. */
static const struct offer *choose_first(const struct binding *user, struct list offers,
                                        enum scope scope)
{
    const struct offer *first = NULL;
    FOR_EACH (const struct offer, offer, offers) {
        if (!is_in_scope(user, offer, scope) || is_other_code(user, offer))
            continue;
        /* Any copy of a function will do, but a variable has only one. */
        const bool reachable =
            user->symbol->kind == SYMBOL_VARIABLE || shares_runtime(user, offer->member);
        if (offer->binding->part->problem == NULL && reachable)
            return offer;
        if (first == NULL)
            first = offer;
    }
    return first;
}

static const struct offer *choose(const struct binding *user, const struct offers *offers,
                                  const struct offer **rival)
{
    const struct offer *offer = choose_strong(user, offers->strong, rival);
    if (offer == NULL)
        offer = choose_first(user, offers->weak, SCOPE_NEAR);
    if (offer == NULL)
        offer = choose_first(user, offers->strong, SCOPE_FAR);
    if (offer == NULL)
        offer = choose_first(user, offers->weak, SCOPE_FAR);
    return offer;
}

static void bind_to_offer(struct binding *user, const struct offer *offer,
                          const struct offer *rival)
{
    /* A weak definition may itself have given way to another. */
    struct binding *entity = offer->binding;
    if (entity->entity != NULL)
        entity = entity->entity;

    if (rival != NULL)
        user->problem = problem_defined_twice(user, offer->member, rival->member);
    else if (!shares_runtime(user, offer->member))
        user->problem = problem_other_runtime(user, offer->member);
    else
        user->problem = problem_of_mismatch(user, entity);

    if (user->problem == NULL)
        user->entity = entity;
    else if (user->symbol->defined)
        user->entity = user;
    /* No relocation shows where a module has inlined its own function. */
    if (rival != NULL && user->symbol->defined && user->symbol->kind == SYMBOL_FUNCTION)
        user->part->problem = user->problem;
}

static void bind_one(struct binding *user, const struct map *by_name)
{
    const struct device_symbol *symbol = user->symbol;
    if (user->part->is_device_runtime)
        return;
    if (is_private(symbol)) {
        user->entity = user;
        return;
    }
    /* That is `extern __shared__`, which each launch provides. */
    if (!symbol->defined && symbol->space == SPACE_SHARED && symbol->size == 0)
        return;

    const struct offers *offers = map_get(by_name, symbol->name);
    const struct offer *rival = NULL;
    const struct offer *offer = offers != NULL ? choose(user, offers, &rival) : NULL;
    /* What has no code here must not turn into another binary's function of that name. */
    const bool keeps_own = user->part->image == NULL && symbol->binding == BINDING_GLOBAL &&
                           (offer == NULL || offer->member != user->part->member);
    if (symbol->defined && (offer == NULL || keeps_own)) {
        user->entity = user;
        return;
    }
    if (offer != NULL) {
        bind_to_offer(user, offer, rival);
        return;
    }
    if (name_is_drivers(symbol->name))
        return;
    user->entity = find_in_device_runtime(user->part->member, symbol->name);
    /* A weak reference may stay undefined. */
    const bool supplied =
        user->entity != NULL || symbol->binding == BINDING_WEAK || name_is_toolchains(symbol->name);
    if (!supplied && user->problem == NULL)
        user->problem = problem_missing(user);
}

static bool refers_to_closed(const struct binding *user)
{
    return !user->symbol->defined && user->entity != NULL &&
           !user->entity->part->is_device_runtime && user->entity->part->member->object == NULL;
}

/* A closed plugin's definition serves until there is another, as when it is opened again. */
static void look_again(const struct process *process, struct binding *user,
                       const struct map *by_name)
{
    struct binding *before = user->entity;
    const bool missing = user->problem != NULL && user->problem->kind == PROBLEM_MISSING;
    if (!missing && !refers_to_closed(user))
        return;
    bind_one(user, by_name);
    if (before != NULL && (user->entity == NULL || user->problem != NULL)) {
        user->entity = before;
        user->problem = NULL;
    }
    if (user->entity != before)
        user->found_in_step = process->step;
}

/* Definitions go first, so that a reference finds where each of them has ended up. */
static void bind_pass(struct process *process, const struct map *by_name, bool definitions)
{
    FOR_EACH (const struct member, member, process->members) {
        FOR_EACH (const struct part, part, member->parts) {
            FOR_EACH_BINDING(binding, part)
            {
                if (member->object == NULL || binding->symbol->defined != definitions)
                    continue;
                if (member->bound)
                    look_again(process, binding, by_name);
                else
                    bind_one(binding, by_name);
                process->has_problems |= binding->problem != NULL;
            }
        }
    }
}

void bind_members(struct process *process, struct arena *scratch)
{
    const struct map by_name = gather_offers(process, scratch);
    bind_pass(process, &by_name, true);
    bind_pass(process, &by_name, false);
}
