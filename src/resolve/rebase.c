#include "rebase.h"

#include "layout.h"

static bool points_to_older_constant(const struct definition *user)
{
    FOR_EACH (const struct device_symbol, used, user->symbol->addresses) {
        const struct definition *constant = reference_by(user, used)->definition;
        if (constant != NULL && is_constant(constant) && home_of(constant) != NULL)
            return true;
    }
    return false;
}

bool rebase_is_wanted(const struct plan *plan)
{
    if (plan->has_pointers || plan->device_runtime != NULL ||
        plan->constant_bytes + 2 * sizeof(uint64_t) > CONSTANT_BANK_BYTES)
        return false;
    bool lacks_ptx = false, points = false;
    FOR_EACH (const struct planned_module, planned, plan->modules) {
        lacks_ptx |= planned->module->ptx == NULL;
        FOR_EACH_REFERENCE (reference, planned->module) {
            const struct definition *user = own_definition(reference);
            points |= user != NULL && user->kept_in == plan->serial &&
                      user->symbol->kind != SYMBOL_VARIABLE && points_to_older_constant(user);
        }
    }
    return lacks_ptx && points;
}

struct list rebase_copies(struct arena *arena, const struct link *link)
{
    struct list copies = {0};
    FOR_EACH_INSTANCE (instance, link) {
        const struct definition *user = instance->definition;
        if (user->symbol->kind == SYMBOL_VARIABLE)
            continue;
        FOR_EACH (const struct device_symbol, used, user->symbol->addresses) {
            const struct definition *constant = reference_by(user, used)->definition;
            const struct instance *copy =
                constant != NULL && is_constant(constant) ? instance_in(constant, link) : NULL;
            if (copy != NULL && !copy->in_global && !copy->resources.absent)
                list_add(arena, &copies, copy);
        }
    }
    return copies;
}

static uint64_t shift_of(const struct instance *copy)
{
    return home_of(copy->definition)->resources.offset - copy->resources.offset;
}

bool rebase_fits(struct arena *arena, const struct link *link)
{
    const struct list copies = link->can_rebase ? rebase_copies(arena, link) : (struct list){0};
    const struct instance *first = list_at(copies, 0);
    FOR_EACH (const struct instance, copy, copies) {
        const struct instance *home = home_of(copy->definition);
        if (home == copy || home->in_global || home->link != home_of(first->definition)->link ||
            shift_of(copy) != shift_of(first))
            return false;
    }
    return first != NULL && !arena->failed;
}
