#include "scope.h"

#include "../base/text.h"

static bool is_in_group(const struct loaded_binary *object, const struct loaded_binary *group)
{
    FOR_EACH (const struct loaded_binary, each, object->groups)
        if (each == group)
            return true;
    return false;
}

/* Returns the position of the group's last object. */
static size_t form_group(struct arena *arena, const struct map *by_name, struct loaded_binary *root)
{
    struct list found = {0};
    size_t last = root->position;
    list_add(arena, &found, root);
    list_add(arena, &root->groups, root);
    for (size_t next = 0; next < found.count && !arena->failed; next++) {
        const struct loaded_binary *user = found.items[next];
        FOR_EACH (const char, name, user->needed) {
            struct loaded_binary *library = map_get(by_name, name);
            if (library == NULL || library->at_start || is_in_group(library, root))
                continue;
            list_add(arena, &library->groups, root);
            list_add(arena, &found, library);
            if (library->position > last)
                last = library->position;
        }
    }
    return last;
}

void scope_assign(struct arena *arena, struct list objects)
{
    struct map by_name = {0};
    size_t position = 0;
    FOR_EACH (struct loaded_binary, object, objects) {
        object->position = position++;
        object->at_start = false;
        object->groups.count = 0;
        if (object->soname != NULL)
            map_add(arena, &by_name, object->soname, object);
    }
    FOR_EACH (struct loaded_binary, object, objects)
        map_add(arena, &by_name, object->path, object);
    FOR_EACH (struct loaded_binary, object, objects) {
        map_add(arena, &by_name, file_name_of(object->path), object);
    }

    /* Nothing needs a preloaded library, but it lies before some that the program needs. */
    size_t last_at_start = 0;
    FOR_EACH (struct loaded_binary, object, objects) {
        const bool at_start = object->position <= last_at_start;
        if (object->groups.count == 0) {
            const size_t last = form_group(arena, &by_name, object);
            if (at_start && last > last_at_start)
                last_at_start = last;
        }
        object->at_start = at_start;
    }
}

static enum scope scope_by_loader(const struct loaded_binary *user,
                                  const struct loaded_binary *provider)
{
    if (provider->at_start)
        return SCOPE_NEAR;
    if (provider->global && provider->position < user->position)
        return SCOPE_NEAR;
    if (!user->at_start) {
        FOR_EACH (const struct loaded_binary, group, user->groups)
            if (is_in_group(provider, group) && (!group->expected || user->expected))
                return group == user->groups.items[0] ? SCOPE_NEAR : SCOPE_FAR;
    }
    return provider->global ? SCOPE_FAR : SCOPE_OUTSIDE;
}

bool scope_can_supply(const struct loaded_binary *module, const struct loaded_binary *user)
{
    return user != NULL && !user->from_memory && scope_by_loader(module, user) == SCOPE_NEAR;
}

enum scope scope_between(const struct loaded_binary *user, const struct loaded_binary *provider)
{
    if (user == NULL || provider == NULL)
        return SCOPE_OUTSIDE;
    if (!provider->from_memory || provider == user)
        return scope_by_loader(user, provider);
    return !provider->on_trial && scope_can_supply(provider, user) ? SCOPE_FAR : SCOPE_OUTSIDE;
}

static size_t age_of_group(const struct loaded_binary *object)
{
    const struct loaded_binary *group = list_at(object->groups, 0);
    return object->at_start || group == NULL ? 0 : group->position;
}

int scope_compare(const struct loaded_binary *one, const struct loaded_binary *other)
{
    if (age_of_group(one) != age_of_group(other))
        return age_of_group(one) < age_of_group(other) ? -1 : 1;
    return (one->position < other->position) - (one->position > other->position);
}
