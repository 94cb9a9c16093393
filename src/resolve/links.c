#include "links.h"

#include "../objects/write.h"
#include "names.h"
#include "reach.h"

#include <stdlib.h>

/* The helpers that ptxas adds, for division and the like, call each other no deeper. */
enum { HELPER_DEPTH = 4 };

struct link *link_add(struct process *process, size_t instance_count, struct span image)
{
    struct link *link = calloc(1, sizeof *link);
    if (link == NULL)
        return NULL;
    link->instances = arena_array(&link->arena, instance_count + 1, sizeof *link->instances);
    if (link->instances == NULL || !list_add(&process->arena, &process->links, link)) {
        arena_free(&link->arena);
        free(link);
        return NULL;
    }
    link->number = ++process->links_made;
    link->instance_count = instance_count;
    link->image = image;
    FOR_EACH_INSTANCE (instance, link)
        instance->link = link;
    return link;
}

void instance_attach(struct instance *instance, struct definition *definition, const char *name)
{
    instance->definition = definition;
    instance->name = name;
    instance->older = definition->instances;
    definition->instances = instance;
    definition->module->is_linked = true;
}

static void instance_detach(struct instance *instance)
{
    struct definition *definition = instance->definition;
    struct instance **place = &definition->instances;
    while (*place != instance)
        place = &(*place)->older;
    *place = instance->older;
    if (definition->chosen == instance)
        definition->chosen = NULL;
    instance->definition = NULL;
}

static void remove_from(struct list *list, const void *item)
{
    size_t kept = 0;
    FOR_EACH (void, each, *list)
        if (each != item)
            list->items[kept++] = each;
    list->count = kept;
}

void link_remove(struct process *process, struct link *link)
{
    FOR_EACH_INSTANCE (instance, link)
        if (instance->definition != NULL)
            instance_detach(instance);
    remove_from(&process->links, link);
    FOR_EACH (struct link, other, process->links)
        remove_from(&other->lenders, link);
    arena_free(&link->arena);
    free(link);
}

/* A module's PTX does not name the helpers, so they count as part of the function. */
// NOLINTNEXTLINE(misc-no-recursion): the depth is limited
static void add_function(struct resources *sum, const struct device_symbol *function,
                         struct arch arch, int depth)
{
    sum->registers = function->registers > sum->registers ? function->registers : sum->registers;
    sum->barriers = function->barriers > sum->barriers ? function->barriers : sum->barriers;
    sum->stack_bytes += function->frame_bytes;
    sum->reads_compiler_bank |= symbol_reads_compiler_bank(function, arch);
    sum->code_hash += span_hash(function->bytes);
    FOR_EACH (const struct device_symbol, called, function->calls)
        if (depth < HELPER_DEPTH && string_starts_with(called->name, "__cuda_"))
            add_function(sum, called, arch, depth + 1);
}

static struct resources resources_of(const struct device_symbol *linked, struct arch arch)
{
    if (linked == NULL || !linked->defined)
        return (struct resources){.absent = true};
    if (linked->kind == SYMBOL_VARIABLE)
        return (struct resources){.offset = linked->offset};
    if (linked->kind == SYMBOL_KERNEL)
        return (struct resources){.is_counted = true,
                                  .registers = linked->registers,
                                  .barriers = linked->barriers,
                                  .stack_bytes = linked->stack_bytes,
                                  .shared_bytes = linked->linked_shared_bytes};
    struct resources sum = {.is_counted = linked->address_taken};
    add_function(&sum, linked, arch, 0);
    return sum;
}

static bool allows_rebasing(const struct device_code *code)
{
    if (code_find(code, BANK_ADDRESS) == NULL)
        return false;
    FOR_EACH (const struct device_symbol, symbol, code->symbols)
        if (symbol->kind != SYMBOL_VARIABLE && !symbol_can_be_rebased(symbol, code->arch))
            return false;
    return true;
}

bool link_read(struct link *link, struct error *error)
{
    if (link->is_read)
        return true;
    struct module *module = module_open("a linked image", link->image.data, error);
    struct image *image = module != NULL ? module_best_image(module) : NULL;
    const struct device_code *code = image != NULL ? image_code(image, error) : NULL;
    FOR_EACH_INSTANCE (instance, link) {
        if (code == NULL || instance->definition == NULL)
            continue;
        instance->resources = resources_of(code_find(code, instance->name), code->arch);
        instance->home &= !instance->resources.absent;
        instance->current &= !instance->resources.absent;
    }
    link->is_read = code != NULL;
    link->can_rebase = code != NULL && allows_rebasing(code);
    module_close(module);
    return link->is_read;
}

struct instance *instance_in(const struct definition *definition, const struct link *link)
{
    struct instance *instance = definition->instances;
    while (instance != NULL && instance->link != link)
        instance = instance->older;
    return instance;
}

struct instance *home_of(const struct definition *definition)
{
    struct instance *instance = definition->instances;
    while (instance != NULL && !instance->home)
        instance = instance->older;
    return instance;
}

void definition_forget_instances(struct definition *definition)
{
    while (definition->instances != NULL) {
        definition->instances->link->has_lost = true;
        definition->instances->pinned = false;
        instance_detach(definition->instances);
    }
}

void definition_outdate_instances(struct definition *definition)
{
    for (struct instance *instance = definition->instances; instance != NULL;
         instance = instance->older)
        instance->outdated = instance->link->has_outdated = true;
}

bool definition_succeed(struct process *process, struct definition *before,
                        struct definition *after)
{
    struct instance *home = home_of(before);
    if (home == NULL || before->symbol->kind == SYMBOL_VARIABLE)
        return true;
    if (home_of(after) != NULL || instance_in(after, home->link) != NULL)
        return false;
    instance_detach(home);
    instance_attach(home, after, after->symbol->name);
    home->outdated = home->link->has_outdated = true;
    after->pointed_to |= before->pointed_to;
    after->published = before->published;
    before->published = 0;
    for (size_t index = 0; index < process->published.count; index++)
        if (process->published.items[index] == before)
            process->published.items[index] = after;
    return true;
}

bool link_has_pins(const struct link *link)
{
    FOR_EACH_INSTANCE (instance, link)
        if (instance->pinned)
            return true;
    return false;
}

static bool serves_by_itself(const struct link *link)
{
    FOR_EACH_INSTANCE (instance, link) {
        const struct definition *definition = instance->definition;
        if (definition == NULL)
            continue;
        if (instance->home || instance->pinned)
            return true;
        /* A graph may hold any other kernel without our knowing. */
        if (definition->chosen == instance && !(link->has_lost && definition->watched))
            return true;
    }
    return false;
}

void links_find_needed(struct process *process)
{
    FOR_EACH (struct link, link, process->links)
        link->needed = serves_by_itself(link);
    /* Outdated code still uses the variables of a plugin that is gone. */
    FOR_EACH (const struct link, link, process->links)
        if (link->has_outdated && link_has_pins(link))
            FOR_EACH (struct link, lender, link->lenders)
                lender->needed = true;
}

/* The same definition in the process of another context, or NULL. */
static struct definition *counterpart_of(const struct process *process,
                                         const struct definition *other)
{
    const struct linked_binary *binary = process_find(process, other->module->binary->serial);
    if (binary == NULL)
        return NULL;
    FOR_EACH (const struct linked_module, module, binary->modules)
        if (module->hash == other->module->hash && module->code != NULL)
            return &module->definitions[other->symbol->position];
    return NULL;
}

static bool is_bound_alike(const struct process *process, const struct definition *ours,
                           const struct definition *other)
{
    if (own_definition(reference_by(ours, ours->symbol)) == NULL)
        return false;
    FOR_EACH (const struct device_symbol, used, ours->symbol->uses) {
        const struct device_reference *reference = reference_by(ours, used);
        const struct definition *here = reference->definition;
        const struct definition *there = reference_by(other, used)->definition;
        const bool cuda_here = here == NULL || here->module->is_device_runtime;
        const bool cuda_there = there == NULL || there->module->is_device_runtime;
        if (!reference_is_linkable(reference) || cuda_here != cuda_there ||
            (!cuda_here && here != counterpart_of(process, there)))
            return false;
    }
    return true;
}

static void adopt_instance(struct process *process, struct instance *instance,
                           const struct instance *other)
{
    struct definition *definition =
        other->definition != NULL ? counterpart_of(process, other->definition) : NULL;
    if (definition == NULL)
        return;
    instance_attach(instance, definition, arena_string(&instance->link->arena, other->name));
    instance->resources = other->resources;
    instance->is_target = other->is_target;
    instance->in_global = other->in_global;
    instance->home = !other->resources.absent &&
                     (other->is_target || definition->symbol->kind == SYMBOL_VARIABLE);
    instance->current = instance->home;
    if (other->outdated || !is_bound_alike(process, definition, other->definition))
        definition->marks |= MARK_FORGOTTEN;
}

struct link *link_adopt(struct process *process, const struct link *other)
{
    struct link *link = link_add(process, other->instance_count, other->image);
    if (link == NULL)
        return NULL;
    link->is_read = other->is_read;
    link->launches = other->launches;
    for (size_t index = 0; index < other->instance_count; index++)
        adopt_instance(process, &link->instances[index], &other->instances[index]);
    /* What has no instance here cannot be used from here, nor can what leads to it. */
    FOR_EACH (const struct linked_module, module, process->modules)
        FOR_EACH_REFERENCE (reference, module)
            if (own_definition(reference) != NULL &&
                instance_in(reference->definition, link) == NULL &&
                symbol_has_instances(reference->symbol))
                reference->definition->marks |= MARK_FORGOTTEN;
    reach_spread(process, MARK_FORGOTTEN, REACH_LINKABLE);
    FOR_EACH_INSTANCE (instance, link)
        if (instance->definition != NULL && (instance->definition->marks & MARK_FORGOTTEN) != 0)
            instance_detach(instance);
    reach_clear(process, MARK_FORGOTTEN);
    return link;
}
