#include "pins.h"

#include "constants.h"
#include "driver-calls.h"
#include "images.h"

#include <stdlib.h>

enum { GRAPHS_BEFORE_SHARING = 64 };

struct pin {
    struct instance *kernel;
    atomic_uint *holders; /* the pin itself, and each user object; the last to go frees it */
    bool is_for_good;
    CUuserObject shared;
    cuuint64_t capture;    /* the latest that has a user object */
    struct list constants; /* the copies that it holds */
    struct pin *next;
    struct arena arena;
};

atomic_ulong pins_released;

/* CUDA calls it from a thread of its own, which must not wait for anything. */
static void let_go(void *counter)
{
    atomic_uint *holders = counter;
    const unsigned before = (*holders)--;
    if (before == 1)
        free(counter);
    if (before == 2)
        pins_released++;
}

static struct pin *find_pin(const struct context_state *state, const struct instance *kernel)
{
    struct pin *pin = state->pins;
    while (pin != NULL && pin->kernel != kernel)
        pin = pin->next;
    return pin;
}

static struct pin *new_pin(struct context_state *state, struct instance *kernel)
{
    struct pin *pin = calloc(1, sizeof *pin);
    atomic_uint *holders = malloc(sizeof *holders);
    if (pin == NULL || holders == NULL) {
        free(pin);
        free((void *)holders);
        return NULL;
    }
    atomic_init(holders, 1);
    *pin = (struct pin){.kernel = kernel, .holders = holders, .next = state->pins};
    return state->pins = pin;
}

static bool release_object(struct pin *pin)
{
    CUuserObject object = pin->shared;
    pin->shared = NULL;
    if (object != NULL)
        CALL(cuUserObjectRelease, object, 1);
    return object != NULL;
}

static bool give_user_object(struct pin *pin, CUgraph graph)
{
    if (graph == NULL)
        return false;
    if (pin->shared == NULL) {
        if (CALL(cuUserObjectCreate, &pin->shared, (void *)pin->holders, let_go, 1,
                 CU_USER_OBJECT_NO_DESTRUCTOR_SYNC) != CUDA_SUCCESS)
            return false;
        (*pin->holders)++;
    }
    const bool retained = CALL(cuGraphRetainUserObject, graph, pin->shared, 1, 0) == CUDA_SUCCESS;
    if (pin->kernel->definition->graphs < GRAPHS_BEFORE_SHARING) {
        pin->kernel->definition->graphs++;
        (void)release_object(pin);
    }
    return retained;
}

bool pins_let_go(struct context_state *state)
{
    bool any = false;
    for (struct pin *pin = state->pins; pin != NULL; pin = pin->next)
        any |= release_object(pin);
    return any;
}

static bool follow_capture(struct pin *pin, cudaStream_t stream)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    cuuint64_t capture = 0;
    CUgraph graph = NULL;
    CALL(cuStreamGetCaptureInfo_v2, stream, &status, &capture, &graph, NULL, NULL);
    if (capture != 0 && capture == pin->capture)
        return true;
    pin->capture = capture;
    return give_user_object(pin, graph);
}

/* A node does not say which graph it is in. But if it has this kernel, that graph is followed. */
static bool node_has_kernel(const struct context_state *state, const struct pin *pin,
                            cudaGraphNode_t node)
{
    CUDA_KERNEL_NODE_PARAMS_v2 found = {0};
    if (*pin->holders == 1 || CALL(cuGraphKernelNodeGetParams_v2, node, &found) != CUDA_SUCCESS)
        return false;
    return found.func == state_of(state, pin->kernel)->function ||
           (found.kern != NULL && found.kern == proxy_of(state, pin->kernel)->handle);
}

static bool follow_holder(const struct context_state *state, struct pin *pin,
                          const struct cuddev_call *call)
{
    if (call->use == CUDDEV_USE_LAUNCH)
        return follow_capture(pin, call->stream);
    if (call->node != NULL)
        return node_has_kernel(state, pin, call->node);
    return give_user_object(pin, call->graph);
}

static void keep_common(struct list *list, struct list other)
{
    size_t kept = 0;
    FOR_EACH (void, item, *list)
        if (list_has(other, item))
            list->items[kept++] = item;
    list->count = kept;
}

bool pin_add(struct context_state *state, struct instance *kernel, const struct cuddev_call *call,
             struct list mirrored, struct error *error)
{
    struct pin *pin = find_pin(state, kernel);
    if (pin == NULL) {
        pin = new_pin(state, kernel);
        if (pin == NULL)
            return error_set_no_memory(error);
        FOR_EACH (const struct instance, copy, mirrored)
            list_add(&pin->arena, &kernel->mirrored, copy);
    }
    keep_common(&kernel->mirrored, mirrored);
    kernel->pinned = true;
    pin->is_for_good = pin->is_for_good || !follow_holder(state, pin, call);
    return arena_check(&pin->arena, error);
}

bool pin_hold_constant(struct context_state *state, const struct instance *kernel,
                       struct instance *copy, struct error *error)
{
    struct pin *pin = find_pin(state, kernel);
    if (!list_has(pin->constants, copy) && !list_add(&pin->arena, &pin->constants, copy))
        return error_set_no_memory(error);
    return constant_hold(state, copy, error);
}

bool pin_may_end(const struct context_state *state, const struct instance *kernel)
{
    const struct pin *pin = find_pin(state, kernel);
    return pin != NULL && !pin->is_for_good;
}

static void remove_pin(struct context_state *state, struct pin **place)
{
    struct pin *pin = *place;
    *place = pin->next;
    pin->kernel->pinned = false;
    pin->kernel->mirrored = (struct list){0};
    FOR_EACH (struct instance, copy, pin->constants)
        copy->held = false;
    for (const struct pin *other = state->pins; other != NULL; other = other->next)
        FOR_EACH (struct instance, copy, other->constants)
            copy->held = true;
    state->has_garbage |= pin->kernel->link->has_lost || pin->kernel->link->has_outdated;
    (void)release_object(pin);
    let_go((void *)pin->holders);
    arena_free(&pin->arena);
    free(pin);
}

void pins_review(struct context_state *state)
{
    for (struct pin **place = &state->pins; *place != NULL;) {
        const struct pin *pin = *place;
        if (pin->kernel->definition == NULL || (!pin->is_for_good && *pin->holders == 1))
            remove_pin(state, place);
        else
            place = &(*place)->next;
    }
}

static void drop_instances_of(struct list *instances, const struct link *link)
{
    size_t kept = 0;
    FOR_EACH (struct instance, instance, *instances)
        if (instance->link != link)
            instances->items[kept++] = instance;
    instances->count = kept;
}

void pins_forget_link(struct context_state *state, const struct link *link)
{
    for (struct pin **place = &state->pins; *place != NULL;) {
        struct pin *pin = *place;
        if (pin->kernel->link == link) {
            remove_pin(state, place);
            continue;
        }
        drop_instances_of(&pin->constants, link);
        drop_instances_of(&pin->kernel->mirrored, link);
        place = &pin->next;
    }
}
