#include "contexts.h"

#include "../resolve/process.h"
#include "answers.h"
#include "expected.h"
#include "images.h"
#include "load.h"
#include "lock.h"
#include "managed.h"
#include "pins.h"
#include "report.h"

#include <stdlib.h>

static struct context_state *states;

/* At exit every binary is closed in turn, and freeing after each would only take time. */
static atomic_bool exiting;

static void note_exit(void)
{
    exiting = true;
}

static void free_ended(void)
{
    for (struct context_state **place = &states; *place != NULL;) {
        struct context_state *state = *place;
        if (!state->has_ended) {
            place = &state->next;
            continue;
        }
        *place = state->next;
        answers_forget();
        unload_all_links(state);
        process_free(&state->process);
        arena_free(&state->snapshot.arena);
        arena_free(&state->arena);
        free(state);
    }
}

/* A context that has been reset keeps its handle, and has a new id. NULL if memory has run out. */
static struct context_state *find_or_add(const struct context *context, struct error *error)
{
    struct context_state **place = &states;
    for (; *place != NULL; place = &(*place)->next) {
        struct context_state *state = *place;
        if (state->context.owner_id == context->owner_id)
            return state;
        if (state->context.owner == context->owner && !state->has_ended) {
            report_trace("device %d has been reset", state->context.device);
            state->has_ended = true;
        }
    }
    if (states == NULL)
        atexit(note_exit);
    *place = calloc(1, sizeof **place);
    if (*place != NULL)
        **place = (struct context_state){.context = *context, .process.arch = context->arch};
    else
        error_set_no_memory(error);
    return *place;
}

/* The registry's lock keeps the binary from being unmapped meanwhile. */
static bool add_binary(struct context_state *state, const struct registered_binary *registered,
                       const struct mapped_binary *mapped, struct error *error)
{
    struct linked_binary *binary =
        process_add(&state->process, mapped->loaded->path, mapped->runtime, mapped->loaded);
    if (binary == NULL)
        return error_set_no_memory(error);
    binary->serial = registered->serial;
    binary->stays_mapped = mapped->loaded->at_start;
    /* If it comes as expected, process_bind drops this one. */
    binary->came_otherwise = expected_has(state, binary->name);
    FOR_EACH (const struct registered_symbol, symbol, registered->managed)
        map_put(&binary->arena, &binary->managed, arena_string(&binary->arena, symbol->name),
                symbol->host);
    for (const struct cuddev_module *each = registered->modules; each->wrapper != NULL; each++) {
        struct module *module = module_open(binary->name, each->wrapper->fatbin, error);
        if (module != NULL)
            module->id = each->id;
        const bool added =
            module != NULL && binary_add_module(&state->process, binary, module, error);
        module_close(module);
        if (!added && error->kind == ERROR_NO_MEMORY)
            return false;
        if (!added)
            binary_note_unreadable(binary, error->message);
    }
    return true;
}

static bool add_binaries(struct context_state *state, unsigned long after_serial,
                         struct error *error)
{
    bool added = true;
    registry_lock();
    for (const struct registered_binary *each = registry_all(); each != NULL && added;
         each = each->next) {
        const struct mapped_binary *mapped = snapshot_find(&state->snapshot, each->serial);
        if (each->serial > after_serial && !each->closed && mapped != NULL)
            added = add_binary(state, each, mapped, error);
    }
    registry_unlock();
    return added;
}

/* Only a context that can adopt the first one's links agrees with it on their managed variables. */
static bool takes_expected(const struct context_state *state)
{
    return state->context.arch.number == states->context.arch.number;
}

/* Takes the snapshot over, and binds the binaries that the context does not have yet. */
static bool take_step(struct context_state *state, struct snapshot *snapshot, struct error *error)
{
    /* Another thread may have come first, with a newer one. */
    if (snapshot->serial < state->snapshot.serial)
        return true;
    const double start = report_clock();
    const struct snapshot previous = state->snapshot;
    state->snapshot = *snapshot;
    *snapshot = previous;
    FOR_EACH (struct linked_binary, binary, state->process.binaries) {
        const struct mapped_binary *mapped = snapshot_find(&state->snapshot, binary->serial);
        if (!binary->expected && binary->loaded != NULL)
            binary->loaded = mapped != NULL ? mapped->loaded : NULL;
    }

    bool stepped = add_binaries(state, previous.serial, error) &&
                   (!takes_expected(state) || expected_add(state, error));
    expected_place(state);
    stepped = stepped && arena_check(&state->snapshot.arena, error) &&
              process_bind(&state->process, error);
    state->broken |= !stepped;
    state->needs_step = false;
    if (state->links != NULL)
        registry_epoch++;
    report_trace("resolved the symbols of %zu binaries in %.1f ms", state->process.binaries.count,
                 report_clock() - start);
    if (stepped && process_has_closed(&state->process)) {
        process_drop_closed(&state->process);
        state->has_garbage = true;
    }
    return stepped && managed_publish(state, error);
}

static void drop_closed(struct context_state *state)
{
    bool any = false;
    registry_lock();
    FOR_EACH (struct linked_binary, binary, state->process.binaries) {
        if (binary->loaded == NULL || binary->expected ||
            registry_find_binary(binary->serial) != NULL)
            continue;
        binary->loaded = NULL;
        any = true;
    }
    registry_unlock();
    if (!any || state->broken)
        return;
    process_drop_closed(&state->process);
    state->has_garbage = true;
    state->needs_step = process_has_closed(&state->process);
}

static void forget_closed(void)
{
    registry_lock();
    bool any = false;
    for (const struct registered_binary *each = registry_all(); each != NULL; each = each->next)
        any |= each->closed;
    registry_unlock();
    for (struct context_state *state = states; state != NULL && any && !exiting;
         state = state->next)
        drop_closed(state);
}

static bool knows_enough(const struct context_state *state, unsigned long serial,
                         enum freshness freshness)
{
    registry_lock();
    const unsigned long newest = registry_serial();
    registry_unlock();
    /* A plugin that has come since may take the place of a closed one whose code is still in use.
     */
    if (freshness == KNOWS_NEWEST || process_has_closed(&state->process))
        serial = newest;
    return freshness != KNOWS_SCOPES && !state->needs_step && state->snapshot.serial >= serial;
}

static struct context_state *look_at_loader(const struct context *context, struct error *error)
{
    struct snapshot snapshot = {0};
    linker_unlock();
    const bool taken = snapshot_take(&snapshot, expected_any(), error);
    linker_lock();
    forget_closed();
    struct context_state *state = find_or_add(context, error);
    const bool stepped =
        taken && state != NULL && (state->broken || take_step(state, &snapshot, error));
    arena_free(&snapshot.arena);
    return stepped ? state : NULL;
}

static bool adopt_from_others(struct context_state *state, struct error *error)
{
    for (const struct context_state *other = states; other != NULL && state->links == NULL;
         other = other->next)
        if (other != state && !other->broken &&
            other->context.arch.number == state->context.arch.number &&
            !adopt_links(state, other, error))
            return false;
    return true;
}

static void collect(struct context_state *state, bool may_wait)
{
    pins_review(state);
    if (!state->has_garbage || state->broken)
        return;
    if (may_wait)
        answers_forget();
    if (may_wait || answers_try_to_forget())
        collect_links(state);
}

static void tidy(struct context_state *state)
{
    /* A binary that has been closed only now goes from the registry, and is missed at the next
     * step. */
    images_forget_closed();
    if (!state->has_ended)
        free_ended();
    collect(state, true);
}

struct context_state *context_state_for(const struct context *context, unsigned long serial,
                                        enum freshness freshness, bool is_captured,
                                        struct error *error)
{
    forget_closed();
    struct context_state *state = find_or_add(context, error);
    if (state != NULL && !knows_enough(state, serial, freshness))
        state = look_at_loader(context, error);
    if (state == NULL)
        return NULL;
    if (state->broken) {
        error_set(error, ERROR_SYSTEM, "an earlier failure has left device %d half linked",
                  context->device);
        return NULL;
    }
    state->process.stack_limit = context->stack_limit;
    state->process.shared_limit = context->shared_limit;
    if (state->process.links_made == 0 && !adopt_from_others(state, error))
        return NULL;
    pins_review(state);
    if (!is_captured && !exiting)
        tidy(state);
    answers_tidy();
    return state;
}

void contexts_note_closed(void)
{
    if (exiting)
        return;
    forget_closed();
    images_forget_closed();
    for (struct context_state *state = states; state != NULL; state = state->next) {
        if (!state->has_garbage || !driver_push(&state->context))
            continue;
        const int capture_mode = driver_relax_capture();
        collect(state, false);
        driver_restore_capture(capture_mode);
        driver_pop();
    }
}

static const void *host_of(const struct context_state *state, const struct definition *wanted)
{
    FOR_EACH (const struct linked_binary, binary, state->process.binaries) {
        const struct registered_binary *registered = registry_find_binary(binary->serial);
        const struct device_reference *own = binary_find(binary, wanted->symbol->name);
        if (registered == NULL || own == NULL || own->definition != wanted)
            continue;
        FOR_EACH (const struct registered_symbol, symbol, registered->symbols)
            if (strcmp(symbol->name, wanted->symbol->name) == 0)
                return symbol->host;
    }
    return NULL;
}

const void *contexts_original(const void *proxy)
{
    for (const struct context_state *state = states; state != NULL; state = state->next) {
        for (const struct loaded_link *loaded = state->links; loaded != NULL;
             loaded = loaded->next) {
            const size_t index =
                ((uintptr_t)proxy - (uintptr_t)loaded->image->proxies) / sizeof(struct proxy);
            if (index >= loaded->link->instance_count ||
                loaded->link->instances[index].definition == NULL)
                continue;
            registry_lock();
            const void *host = host_of(state, loaded->link->instances[index].definition);
            registry_unlock();
            return host != NULL ? host : proxy;
        }
    }
    return proxy;
}

static const struct instance *constant_at(struct context_state *state, const char *name,
                                          const void *address)
{
    FOR_EACH (const struct link, link, state->process.links)
        FOR_EACH_INSTANCE (instance, link)
            if (instance->definition != NULL && is_constant(instance->definition) &&
                !instance->resources.absent && strcmp(instance->name, name) == 0 &&
                address_of(state, instance, NULL) == address)
                return instance;
    return NULL;
}

const void *contexts_constant_at(const struct context *context, const char *name,
                                 const void *address)
{
    struct context_state *state = states;
    while (state != NULL && state->context.owner_id != context->owner_id)
        state = state->next;
    const struct instance *constant = state != NULL ? constant_at(state, name, address) : NULL;
    if (constant == NULL)
        return NULL;
    registry_lock();
    const void *host = host_of(state, constant->definition);
    registry_unlock();
    return host;
}
