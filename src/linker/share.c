/* Keeps one copy of each variable, although several links have it. */
#include "../objects/names.h"
#include "../objects/write.h"
#include "../resolve/reach.h"
#include "site.h"

const struct device_code *link_code(struct link *link, struct error *error)
{
    if (link->parsed == NULL)
        link->parsed = binary_parse("a linked image", link->image, error);
    if (link->parsed == NULL)
        return NULL;
    const struct unit *unit = link->parsed->units.items[0];
    return image_code(module_best_image(unit->modules.items[0]), error);
}

bool entry_is_in_image(const struct entry *entry, bool *present, struct error *error)
{
    const struct device_code *code = link_code(entry->link, error);
    *present = code != NULL && code_find(code, entry->name) != NULL;
    return code != NULL;
}

/* A variable that holds the address of spoiled code gets its value in a link where that is sound.
 */
static bool is_sound(struct site *site, struct arena *scratch, struct binding *variable)
{
    if (!site->process.has_problems)
        return true;
    struct reach reach = reach_begin(&site->process, scratch);
    reach_add(&reach, variable);
    return reach.spoiled.count == 0;
}

/* Sets the entry's address if the variable lives elsewhere, and `owns` if it is to live here. */
static bool place_variable(struct site *site, struct arena *scratch, struct entry *entry,
                           struct error *error)
{
    struct binding *variable = entry->entity;
    struct entry *owner = variable_owner(variable);
    if (owner != NULL && !entry_is_in_image(owner, &owner->owns, error))
        return false;
    if (owner == NULL || !owner->owns) {
        entry->owns = is_sound(site, scratch, variable);
        if (variable->symbol->space == SPACE_MANAGED)
            entry->address = managed_address(variable, site);
        return true;
    }
    if (variable->symbol->space == SPACE_CONSTANT)
        return true;
    if (!entry_find_address(owner, error))
        return false;
    entry->address = owner->address;
    return true;
}

/* No name changes, so the edited cubin is as long as the old one, and takes its place. */
static bool edit_image(struct link *link, struct arena *scratch, const struct map *edits,
                       struct error *error)
{
    struct module *module = module_open("a linked image", link->image.data, error);
    if (module == NULL)
        return false;
    const struct span cubin = module_best_image(module)->stored;
    module_close(module);
    struct text edited = {0};
    if (!cubin_edit(scratch, cubin, edits, &edited, error))
        return false;
    memcpy((uint8_t *)cubin.data, edited.bytes, cubin.size);
    binary_free(link->parsed);
    link->parsed = NULL;
    return true;
}

bool share_variables(struct site *site, struct link *link, struct arena *scratch,
                     struct error *error)
{
    static const struct symbol_edit external = {.external = true};
    struct map edits = {0};
    for (size_t index = 0; index < link->entry_count; index++) {
        struct entry *entry = &link->entries[index];
        if (!binding_is_variable(entry->entity))
            continue;
        if (!place_variable(site, scratch, entry, error))
            return false;
        if (entry->address != NULL)
            map_put(scratch, &edits, entry->name, &external);
    }
    return edits.count != 0 ? edit_image(link, scratch, &edits, error)
                            : arena_check(scratch, error);
}

static struct entry *entry_in(const struct link *link, const struct binding *entity)
{
    struct entry *entry = entity->home;
    while (entry != NULL && entry->link != link)
        entry = entry->older;
    return entry;
}

static bool add_mirror(struct entry *kernel, struct entry *copy, struct entry *owner,
                       struct error *error)
{
    struct arena *arena = &kernel->link->arena;
    const size_t bytes = copy->entity->symbol->size;
    if (!entry_find_address(copy, error) || !entry_find_address(owner, error))
        return false;
    if (kernel->mirrors.count == 0)
        kernel->mirrored_name = demangle(arena, copy->entity->symbol->name);

    /* Neighbours in both links take one copy. */
    FOR_EACH (struct mirror, mirror, kernel->mirrors) {
        if ((char *)mirror->to + mirror->bytes == copy->address &&
            (const char *)mirror->from + mirror->bytes == owner->address) {
            mirror->bytes += bytes;
            return true;
        }
    }
    struct mirror *mirror = ARENA_NEW(arena, struct mirror);
    if (mirror == NULL || !list_add(arena, &kernel->mirrors, mirror))
        return error_set_no_memory(error);
    *mirror = (struct mirror){copy->address, owner->address, bytes};
    return true;
}

bool share_constants(struct site *site, struct entry *kernel, struct error *error)
{
    struct arena scratch = {0};
    struct reach reach = reach_begin(&site->process, &scratch);
    reach_add(&reach, kernel->entity);
    if (reach.calls_pointers)
        reach_add_pointer_targets(&reach, kernel->link->parts);

    bool listed = arena_check(&scratch, error);
    kernel->mirrors.count = 0;
    FOR_EACH (const struct binding, entity, reach.entities) {
        if (!binding_is_variable(entity) || entity->symbol->space != SPACE_CONSTANT)
            continue;
        struct entry *copy = entry_in(kernel->link, entity), *owner = variable_owner(entity);
        bool present = false;
        if (listed && copy != NULL && owner != NULL && copy != owner)
            listed = entry_is_in_image(copy, &present, error);
        if (present)
            listed = add_mirror(kernel, copy, owner, error);
    }
    arena_free(&scratch);
    return listed;
}
