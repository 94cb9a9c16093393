/*
 * A variable's first instance is its home, and so is a target's. That home may not suit the kernels
 * of a later link: a plugin has moved its shared memory, say, or has replaced a function that it
 * calls. If only vtables point to it, the later instance becomes the home, and they are rewritten.
 * Any other pointer may be anywhere, so the address must stay, and the later link must translate
 * it.
 */
#include "homes.h"

#include "invariants.h"
#include "names.h"
#include "rebase.h"

static bool read_all_links(struct process *process, struct error *error)
{
    FOR_EACH (struct link, link, process->links)
        if (!link_read(link, error))
            return false;
    return true;
}

static void place_target(struct process *process, struct arena *scratch, struct instance *own)
{
    struct definition *target = own->definition;
    const struct instance *home = home_of(target);
    const bool is_kernel = target->symbol->kind == SYMBOL_KERNEL;
    const bool is_twin = !is_kernel && target_is_twin(process, scratch, own);
    if (is_twin || is_kernel || own->link->translates) {
        own->twin_link = home->link->number;
        own->translated = !is_twin;
    } else if (!target->pointed_to &&
               (home->outdated || !target_is_portable(process, scratch, own))) {
        own->home = true;
    }
}

static void lend(struct link *link, struct link *lender)
{
    if (!list_has(link->lenders, lender))
        list_add(&link->arena, &link->lenders, lender);
}

static void place_instances(struct process *process, struct arena *scratch, struct link *link)
{
    FOR_EACH_INSTANCE (instance, link) {
        instance->is_target &= instance->resources.is_counted;
        const bool has_address =
            instance->is_target || instance->definition->symbol->kind == SYMBOL_VARIABLE;
        if (!has_address || instance->resources.absent)
            continue;
        const struct instance *home = home_of(instance->definition);
        if (home == NULL) {
            instance->home = instance->current = true;
            continue;
        }
        lend(link, home->link);
        if (instance->is_target)
            place_target(process, scratch, instance);
    }
}

struct link *link_propose(struct process *process, const struct plan *plan, struct span image,
                          struct error *error)
{
    struct link *link = link_add(process, plan->definitions.count, image);
    if (link == NULL) {
        error_set_no_memory(error);
        return NULL;
    }
    link->translates = plan->translates;
    link->launches = plan->launches;
    struct instance *instance = link->instances;
    FOR_EACH (struct definition, definition, plan->definitions) {
        const char *name = definition->link_name;
        instance_attach(instance, definition,
                        name == definition->symbol->name ? name : arena_string(&link->arena, name));
        instance->is_target = definition->is_target;
        instance->in_global =
            is_constant(definition) && definition->module->planned->edit.constants_in_global;
        instance++;
    }

    /* Reading takes time, and a link that is alone and has no pointers meets nothing. */
    const bool meets_others = process->links.count > 1 || plan->has_pointers;
    bool placed = !meets_others || read_all_links(process, error);
    struct arena scratch = {0};
    if (placed)
        place_instances(process, &scratch, link);
    link->is_rebased = placed && rebase_fits(&scratch, link);
    placed = placed && arena_check(&scratch, error) && arena_check(&link->arena, error);
    arena_free(&scratch);
    if (placed)
        return link;
    link_remove(process, link);
    return NULL;
}

struct instance *replaced_home(const struct instance *instance)
{
    struct instance *older = instance->home && instance->is_target ? instance->older : NULL;
    while (older != NULL && !older->home)
        older = older->older;
    return older;
}

bool link_replaces_homes(const struct link *link)
{
    FOR_EACH_INSTANCE (instance, link)
        if (replaced_home(instance) != NULL)
            return true;
    return false;
}

struct list link_anchors(struct arena *arena, const struct link *link)
{
    struct list anchors = {0};
    FOR_EACH_INSTANCE (instance, link) {
        const struct definition *user = instance->definition;
        if (user == NULL)
            continue;
        if (instance->in_global)
            list_add(arena, &anchors, user);
        const bool is_variable = user->symbol->kind == SYMBOL_VARIABLE;
        FOR_EACH (const struct device_symbol, used, user->symbol->addresses) {
            const struct definition *constant = reference_by(user, used)->definition;
            const struct instance *home =
                constant != NULL && is_constant(constant) ? home_of(constant) : NULL;
            if (home != NULL && (is_variable ? instance->home : home->link == link))
                list_add(arena, &anchors, constant);
        }
    }
    return anchors;
}

void link_accept(struct process *process, struct link *link)
{
    struct arena scratch = {0};
    const struct list anchors = link_anchors(&scratch, link);
    FOR_EACH (struct definition, constant, anchors)
        constant->anchored = true;
    const struct list rebased = link->is_rebased ? rebase_copies(&scratch, link) : (struct list){0};
    FOR_EACH (const struct instance, copy, rebased)
        copy->definition->anchored = true;
    process->arena.failed |= scratch.failed;
    arena_free(&scratch);
    FOR_EACH_INSTANCE (instance, link) {
        struct instance *replaced = instance->definition != NULL ? replaced_home(instance) : NULL;
        if (replaced != NULL)
            replaced->home = false;
    }
}
