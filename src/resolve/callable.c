/*
 * A linker gives a kernel room only for the targets that have the type of one of its calls, so a
 * static link allows no other call either. Machine code lists those types. Wherever they are not
 * plain to see, as in PTX or behind a second pointer, any target is taken to be callable.
 */
#include "callable.h"

#include "reach.h"

struct list published_targets(const struct process *process, struct arena *arena, uint64_t circle,
                              struct list fresh)
{
    struct list targets = {0};
    FOR_EACH (const struct definition, target, process->published)
        if ((target->published & circle) != 0)
            list_add(arena, &targets, target);
    FOR_EACH (const struct definition, target, fresh)
        list_add(arena, &targets, target);
    return targets;
}

static bool is_machine_code(const struct definition *definition)
{
    const struct image *image = definition->module->image;
    return image != NULL && image->kind == CODE_MACHINE;
}

/* False if some are not known. */
static bool gather_types(struct arena *arena, struct list reached, struct map *types)
{
    FOR_EACH (const struct definition, user, reached) {
        if (user->symbol->calls_pointers && user->symbol->called_types.count == 0)
            return false;
        FOR_EACH (const char, type, user->symbol->called_types)
            map_add(arena, types, type, type);
    }
    return map_get(types, "") == NULL;
}

static struct list of_types(struct arena *arena, struct list targets, const struct map *types)
{
    struct list matching = {0};
    FOR_EACH (const struct definition, target, targets) {
        const char *type = is_machine_code(target) ? target->symbol->prototype : NULL;
        if (target->symbol->kind == SYMBOL_FUNCTION &&
            (type == NULL || map_get(types, type) != NULL))
            list_add(arena, &matching, target);
    }
    return matching;
}

static bool any_calls_pointers(struct process *process, struct arena *arena, struct list targets)
{
    struct reach reach = reach_begin(process, arena, REACH_CALLS);
    FOR_EACH (struct definition, target, targets)
        reach_add(&reach, target);
    return reach.calls_pointers;
}

struct list callable_targets(struct process *process, struct arena *arena,
                             const struct definition *kernel, struct list reached,
                             struct list targets)
{
    struct map types = {0};
    if (!gather_types(arena, reached, &types))
        return targets;
    const uint64_t circle = kernel->module->binary->circle;
    const struct list published = published_targets(process, arena, circle, (struct list){0});
    if (any_calls_pointers(process, arena, of_types(arena, published, &types)))
        return targets;
    const struct list matching = of_types(arena, targets, &types);
    return any_calls_pointers(process, arena, matching)
               ? published_targets(process, arena, circle, targets)
               : matching;
}
