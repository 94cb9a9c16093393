#include "compose.h"

#include "constants.h"
#include "default-heap.h"
#include "images.h"
#include "kernels.h"
#include "pins.h"

/* A link for a constant's readers costs about as much as this many extra writes. */
enum { WRITES_BEFORE_GATHERING = 256, MOST_DOUBLINGS = 20 };

static bool prepare_children(const struct service *service, struct list children)
{
    FOR_EACH (struct instance, child, children) {
        if (!kernel_prepare(service->state, child, service->error))
            return false;
        kernel_note_child(service->state, child);
    }
    return true;
}

static bool widen(const struct service *service, const struct widened *widened)
{
    const struct instance *kernel = widened->kernel;
    FOR_EACH (struct instance, copy, widened->verdict.constants) {
        if (!widened->is_pin && !constant_serve(service->state, copy, service->error))
            return false;
        if (widened->is_pin && !list_has(kernel->mirrored, copy) &&
            !pin_hold_constant(service->state, kernel, copy, service->error))
            return false;
    }
    return prepare_children(service, widened->verdict.children);
}

bool prepare_others(const struct service *service, const struct admission *admission)
{
    /* A kernel that has to move may still be running where it was. */
    if (admission->others.moved.count != 0) {
        answers_forget();
        if (!driver_wait(service->error))
            return false;
    }
    FOR_EACH (const struct widened, widened, admission->others.widened)
        if (!widen(service, widened))
            return false;
    struct list kernels = {0};
    FOR_EACH (const struct definition, target, admission->published)
        if (target->symbol->kind == SYMBOL_KERNEL && home_of(target) != NULL)
            list_add(service->scratch, &kernels, home_of(target));
    return prepare_children(service, kernels);
}

static bool is_holding(const struct service *service)
{
    const enum cuddev_use use = service->call->use;
    return use == CUDDEV_USE_NODE || use == CUDDEV_USE_FUNCTION || use == CUDDEV_USE_HANDLE ||
           (use == CUDDEV_USE_LAUNCH && service->is_captured);
}

static bool serve_constants(const struct service *service, const struct admission *admission,
                            struct answer *answer)
{
    struct context_state *state = service->state;
    struct instance *kernel = admission->instance;
    const bool pins = is_holding(service) && admission->watched;
    struct list mirrored = {0};
    /* A capture can have nodes that copy, which leave the program free to expose the constant. */
    FOR_EACH (struct instance, copy, admission->verdict.constants)
        if (copy_needs_mirror(copy) || (service->is_captured && copy_is_contested(copy)))
            list_add(service->scratch, &mirrored, copy);
    if (pins && !pin_add(state, kernel, service->call, mirrored, service->error))
        return false;

    FOR_EACH (struct instance, copy, admission->verdict.constants) {
        bool served;
        if (list_has(mirrored, copy))
            served =
                constant_mirror(state, copy, service->scratch, &answer->mirrors, service->error);
        else if (pins)
            served = pin_hold_constant(state, kernel, copy, service->error);
        else
            served = constant_serve(state, copy, service->error);
        if (!served)
            return false;
    }
    return true;
}

static int ptx_version_of(const struct linked_module *module)
{
    const bool is_ptx = module->image->kind == CODE_PTX;
    return (int)(is_ptx ? module->image->arch.number : module->code->virtual_arch);
}

static bool compose_for_kernel(const struct service *service, const struct admission *admission,
                               struct answer *answer)
{
    struct context_state *state = service->state;
    struct instance *kernel = admission->instance;
    const struct cuddev_call *call = service->call;
    if (!default_heap_attach(state, service->error) ||
        !kernel_prepare(state, kernel, service->error) ||
        !prepare_children(service, admission->verdict.children) ||
        !serve_constants(service, admission, answer) ||
        !kernel_note_call(state, kernel, call, service->error))
        return false;
    if (call->use == CUDDEV_USE_HANDLE)
        image_keep_for(loaded_link_of(state, kernel->link)->image, service->symbol->binary);

    answer->handle = proxy_of(state, kernel)->handle;
    answer->ptx_version = ptx_version_of(kernel->definition->module);
    for (const struct instance *each = kernel->definition->instances; each != NULL;
         each = each->older)
        if (each != kernel && state_of(state, each)->function != NULL)
            list_add(service->scratch, &answer->others, proxy_of(state, each));
    answer->uses = uses_of_call(call) | USE_BIT(CUDDEV_USE_NAME);
    answer->threads = call->threads;
    answer->cache_preference = kernel_cache_preference(kernel->definition);
    answer->minds_capture = admission->watched;
    answer->is_temporary =
        is_holding(service) && (admission->watched || call->use == CUDDEV_USE_HANDLE);
    return true;
}

static bool compose_for_constant(const struct service *service, struct definition *constant,
                                 struct answer *answer)
{
    struct context_state *state = service->state;
    const enum cuddev_use use = service->call->use;
    const bool exposes =
        use == CUDDEV_USE_ADDRESS || (use == CUDDEV_USE_WRITE && service->is_captured);
    if (exposes && !constant_expose(state, constant, service->error))
        return false;
    constant->anchored |= service->is_captured;
    state->constants_written |= use == CUDDEV_USE_WRITE;

    const struct instance *home = home_of(constant);
    answer->proxy = proxy_of(state, home);
    for (const struct instance *each = constant->instances; each != NULL; each = each->older)
        if (each != home && each->current)
            list_add(service->scratch, &answer->others, proxy_of(state, each));
    const unsigned doublings =
        state->gatherings < MOST_DOUBLINGS ? state->gatherings : MOST_DOUBLINGS;
    answer->writes_left = (long)WRITES_BEFORE_GATHERING << doublings;
    answer->uses = constant->exposed ? UINT32_MAX : USE_BIT(use) | USE_BIT(CUDDEV_USE_NAME);
    answer->minds_capture = !constant->exposed;
    answer->is_temporary = service->is_captured;
    return true;
}

bool compose_answer(const struct service *service, const struct admission *admission,
                    struct answer *answer)
{
    struct definition *definition = admission->instance->definition;
    answer->proxy = proxy_of(service->state, admission->instance);
    if (definition->symbol->kind == SYMBOL_KERNEL)
        return compose_for_kernel(service, admission, answer);
    if (is_constant(definition))
        return compose_for_constant(service, definition, answer);
    answer->uses = UINT32_MAX;
    answer->is_stable = true;
    return true;
}
