/*
 * The run-time linker's part in libcuddev-malloc, whose device code finds its heap in a variable.
 *
 * Only the linker knows which link holds that variable, and which kernels lead to it. A kernel may
 * even be from a binary that is not linked with libcuddev-malloc, and call one that is.
 */
#include "site.h"

static _Atomic(cuddev_attach_heap *) attach_heap;
static _Atomic(cuddev_detach_heap *) detach_heap;

void cuddev_dynamic_serve_heap(cuddev_attach_heap *attach, cuddev_detach_heap *detach)
{
    detach_heap = detach;
    attach_heap = attach;
}

static bool attach_variable(const struct binding *variable, struct error *error)
{
    struct entry *owner = variable_owner(variable);
    bool present = false;
    if (owner == NULL)
        return true;
    if (!entry_is_in_image(owner, &present, error))
        return false;
    /* Then no kernel of the link can allocate, and no heap is needed. */
    if (!present)
        return true;
    if (!entry_find_address(owner, error))
        return false;
    owner->link->holds_heap = true;
    attach_heap(owner->link, owner->address);
    return true;
}

bool default_heap_attach(struct link *link, struct error *error)
{
    if (link->knows_heap || attach_heap == NULL)
        return true;
    for (size_t index = 0; index < link->entry_count; index++) {
        const struct binding *entity = link->entries[index].entity;
        if (entity != NULL && strcmp(entity->symbol->name, DEFAULT_HEAP_VARIABLE) == 0 &&
            !attach_variable(entity, error))
            return false;
    }
    link->knows_heap = true;
    return true;
}

void default_heap_detach(const struct link *link)
{
    if (link->holds_heap)
        detach_heap(link);
}
