#include "load.h"

#include "../resolve/homes.h"
#include "../resolve/rebase.h"
#include "constants.h"
#include "default-heap.h"
#include "images.h"
#include "kernels.h"
#include "managed.h"
#include "pins.h"
#include "report.h"

#include <stdlib.h>

struct loader {
    struct context_state *state;
    struct loaded_link *loaded;
    struct arena scratch;
    struct map placements;
    struct error *error;
};

/* It takes one use of the image. NULL if memory has run out. */
static struct loaded_link *add_loaded(struct context_state *state, struct link *link,
                                      struct registered_image *image)
{
    struct loaded_link *loaded = image != NULL ? ARENA_NEW(&link->arena, struct loaded_link) : NULL;
    struct instance_state *states =
        arena_array(&link->arena, link->instance_count + 1, sizeof *states);
    if (loaded == NULL || states == NULL) {
        if (image != NULL)
            image_release(image);
        link_remove(&state->process, link);
        return NULL;
    }
    *loaded =
        (struct loaded_link){.link = link, .image = image, .states = states, .next = state->links};
    return state->links = loaded;
}

static void unload(struct context_state *state, struct loaded_link *loaded)
{
    struct loaded_link **place = &state->links;
    while (*place != loaded)
        place = &(*place)->next;
    *place = loaded->next;
    pins_forget_link(state, loaded->link);
    default_heap_detach(loaded);
    image_release(loaded->image);
    link_remove(&state->process, loaded->link);
}

static void put(struct loader *loader, const char *name, struct placement placement)
{
    struct placement *kept = ARENA_NEW(&loader->scratch, struct placement);
    if (kept == NULL)
        return;
    *kept = placement;
    map_put(&loader->scratch, &loader->placements, name, kept);
}

static bool place_variable(struct loader *loader, const struct instance *instance, bool is_anchor)
{
    const struct definition *variable = instance->definition;
    const bool is_copy = is_constant(variable) && !instance->in_global;
    void *address = NULL;
    if (!instance->home && (!is_copy || is_anchor)) {
        address = address_of(loader->state, home_of(variable), loader->error);
        if (address == NULL)
            return false;
    } else if (variable->symbol->space == SPACE_MANAGED) {
        address = managed_address(loader->state, variable);
        proxy_of(loader->state, instance)->managed_address = address;
    }
    if (address != NULL && is_copy) {
        put(loader, instance->name, (struct placement){.address = (uintptr_t)address});
    } else if (address != NULL) {
        state_of(loader->state, instance)->address = address;
        put(loader, instance->name, (struct placement){.external = true});
    }
    return true;
}

static bool place_target(struct loader *loader, const struct instance *instance)
{
    struct placement placement = {.has_row = true,
                                  .row = loader->loaded->image->row_count++,
                                  .is_translated = instance->translated};
    proxy_of(loader->state, instance)->row = placement.row;
    if (!instance->home || has_token_for_address(instance))
        placement.address =
            (uintptr_t)address_of(loader->state, home_of(instance->definition), loader->error);
    put(loader, instance->name, placement);
    return instance->home || placement.address != 0;
}

static bool place_instances(struct loader *loader, struct list anchors)
{
    const struct link *link = loader->loaded->link;
    /* The rows that are looked up come first. */
    FOR_EACH_INSTANCE (instance, link)
        if (instance->translated && !place_target(loader, instance))
            return false;
    FOR_EACH_INSTANCE (instance, link) {
        const struct definition *definition = instance->definition;
        if (instance->resources.absent || instance->translated)
            continue;
        if (instance->is_target && !place_target(loader, instance))
            return false;
        if (definition->symbol->kind == SYMBOL_VARIABLE &&
            !place_variable(loader, instance,
                            is_constant(definition) && list_has(anchors, definition)))
            return false;
    }
    return true;
}

static bool rebase_image(struct loader *loader, struct span cubin)
{
    const struct link *link = loader->loaded->link;
    const struct list copies = rebase_copies(&loader->scratch, link);
    if (!arena_check(&loader->scratch, loader->error))
        return false;
    /* A home may have moved since the link was proposed. */
    if (!rebase_fits(&loader->scratch, link))
        return error_set(loader->error, ERROR_UNSUPPORTED,
                         "code without PTX takes the addresses of constants that lie in two links");
    const struct instance *copy = copies.items[0];
    const void *home = address_of(loader->state, home_of(copy->definition), loader->error);
    return home != NULL && cubin_rebase(cubin, loader->state->process.arch,
                                        (uintptr_t)home - copy->resources.offset, loader->error);
}

static bool place_image(struct loader *loader, const struct plan *plan)
{
    const struct link *link = loader->loaded->link;
    const struct list anchors = link_anchors(&loader->scratch, link);
    FOR_EACH (struct definition, constant, anchors)
        if (!constant_go_home(loader->state, constant, loader->error))
            return false;
    if (!place_instances(loader, anchors))
        return false;
    if (loader->placements.count == 0 && loader->state->process.links.count == 1)
        return arena_check(&loader->scratch, loader->error);
    FOR_EACH (const char, name, plan->unused)
        put(loader, name, (struct placement){.unused = true});

    struct module *module = module_open("a linked image", link->image.data, loader->error);
    const bool placed =
        module != NULL && link_read(loader->loaded->link, loader->error) &&
        arena_check(&loader->scratch, loader->error) &&
        cubin_place(module_best_image(module)->stored, &loader->placements, loader->error) &&
        (!link->is_rebased || rebase_image(loader, module_best_image(module)->stored));
    module_close(module);
    return placed;
}

/* The runtime loads an image when it is first used, and that may fail. */
static bool try_image(struct loader *loader, struct instance *wanted)
{
    if (wanted->link != loader->loaded->link)
        return true;
    if (wanted->definition->symbol->kind == SYMBOL_KERNEL)
        return kernel_prepare(loader->state, wanted, loader->error);
    return address_of(loader->state, wanted, loader->error) != NULL;
}

static bool rewrite_slots(struct loader *loader, const struct instance *vtable, void **slots)
{
    const struct definition *definition = vtable->definition;
    FOR_EACH (const struct device_symbol, used, definition->symbol->addresses) {
        const struct definition *function = reference_by(definition, used)->definition;
        const struct instance *home = function != NULL ? home_of(function) : NULL;
        const struct instance *replaced = home != NULL ? replaced_home(home) : NULL;
        if (replaced == NULL)
            continue;
        void *before = address_of(loader->state, replaced, loader->error);
        void *after = address_of(loader->state, home, loader->error);
        if (before == NULL || after == NULL)
            return false;
        for (size_t index = 0; index < definition->symbol->size / sizeof *slots; index++)
            if (slots[index] == before)
                slots[index] = after;
    }
    return true;
}

static bool rewrite_vtable(struct loader *loader, const struct instance *vtable)
{
    const size_t bytes = vtable->definition->symbol->size;
    void **slots = (void **)arena_alloc(&loader->scratch, bytes);
    if (slots == NULL)
        return error_set_no_memory(loader->error);
    void *address = address_of(loader->state, vtable, loader->error);
    return address != NULL && driver_copy_now((void *)slots, address, bytes, loader->error) &&
           rewrite_slots(loader, vtable, slots) &&
           driver_copy_now(address, (const void *)slots, bytes, loader->error);
}

static bool rewrite_vtables(struct loader *loader)
{
    struct context_state *state = loader->state;
    if (!link_replaces_homes(loader->loaded->link))
        return true;
    if (!driver_wait(loader->error))
        return false;
    FOR_EACH (const struct link, link, state->process.links)
        FOR_EACH_INSTANCE (instance, link)
            if (link != loader->loaded->link && instance->definition != NULL && instance->home &&
                symbol_is_vtable(instance->definition->symbol) && !rewrite_vtable(loader, instance))
                state->broken = true;
    report_trace("  its virtual functions take the place of older ones");
    return !state->broken;
}

bool load_link(struct context_state *state, const struct admission *admission,
               const struct cuddev_runtime *runtime, struct arena *memory, struct error *error)
{
    struct link *link = admission->proposed;
    if (state->links != NULL) {
        answers_forget();
        constants_forget_readers(state);
    }
    struct loader loader = {.state = state, .error = error};
    loader.loaded = add_loaded(state, link, image_new(link, runtime, memory));
    if (loader.loaded == NULL)
        return error_set_no_memory(error);
    const bool is_loaded =
        place_image(&loader, &admission->plan) &&
        image_register(loader.loaded->image, link, loader.loaded->states, error) &&
        try_image(&loader, admission->instance) && rewrite_vtables(&loader);
    arena_free(&loader.scratch);
    if (!is_loaded)
        unload(state, loader.loaded);
    return is_loaded;
}

bool adopt_links(struct context_state *state, const struct context_state *other,
                 struct error *error)
{
    FOR_EACH (const struct link, theirs, other->process.links) {
        struct registered_image *image = loaded_link_of(other, theirs)->image;
        if (image->has_lenders)
            continue;
        struct link *link = link_adopt(&state->process, theirs);
        image->users += link != NULL;
        if (link == NULL || add_loaded(state, link, image) == NULL)
            return error_set_no_memory(error);
        link_accept(&state->process, link);
        report_trace("device %d has a link of %s", state->context.device,
                     other->has_ended ? "before its reset" : "another context");
    }
    return managed_publish(state, error);
}

/* A failure only keeps the link for longer. */
static void take_constants_home(struct context_state *state, const struct link *link)
{
    FOR_EACH_INSTANCE (instance, link)
        if (instance->definition != NULL && instance->home && is_constant(instance->definition))
            (void)constant_go_home(state, instance->definition, NULL);
}

static void release(struct context_state *state, struct loaded_link *loaded)
{
    FOR_EACH_INSTANCE (instance, loaded->link)
        if (instance->definition != NULL && state_of(state, instance)->function != NULL)
            kernel_save_settings(state, instance);
    report_trace("released a link on device %d", state->context.device);
    unload(state, loaded);
}

void collect_links(struct context_state *state)
{
    FOR_EACH (const struct link, link, state->process.links)
        if (link->has_lost)
            take_constants_home(state, link);
    links_find_needed(&state->process);
    for (struct loaded_link *loaded = state->links, *next; loaded != NULL; loaded = next) {
        next = loaded->next;
        if (!loaded->link->needed)
            release(state, loaded);
    }
    state->has_garbage = false;
}

void unload_all_links(struct context_state *state)
{
    while (state->links != NULL)
        unload(state, state->links);
}
