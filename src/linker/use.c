/*
 * What happens when a binary uses a kernel or a variable. Nearly always the thread, or else the
 * registry, has an answer from last time that serves this call too.
 */
#include "../objects/names.h"
#include "contexts.h"
#include "driver-hooks.h"
#include "lock.h"
#include "report.h"
#include "serve.h"

/* A launch takes about 3 microseconds, and a lock and a hash table would add 2% to that. */
struct recent_use {
    const struct cuddev_runtime *caller;
    const void *host;
    uint64_t context;
    unsigned long epoch;
    struct answer *answer;
};

enum { RECENT_USES = 32 };
static _Thread_local struct recent_use recent_uses[RECENT_USES];

static bool serves(const struct answer *answer, const struct cuddev_call *call)
{
    const unsigned uses = uses_of_call(call);
    if (answer == NULL || (answer->uses & uses) != uses || call->threads > answer->threads)
        return false;
    if (call->cache_preference != NULL && (int)*call->cache_preference != answer->cache_preference)
        return false;
    if (call->use == CUDDEV_USE_WRITE && answer->others.count != 0 && answer->writes_left <= 0)
        return false;
    return !answer->minds_capture || !call_is_queued(call) || !driver_is_capturing(call->stream);
}

static void finish(struct cuddev_call *call)
{
    const struct answer *answer = call->answer;
    struct arena temporary = answer->is_temporary ? answer->arena : (struct arena){0};
    call->answer = NULL;
    answers_leave();
    if (temporary.blocks != NULL)
        arena_free(&temporary);
}

static bool refresh_mirrors(const struct answer *answer, cudaStream_t stream)
{
    struct error error;
    FOR_EACH (const struct mirror, mirror, answer->mirrors) {
        if (!driver_copy(mirror->to, mirror->from, mirror->bytes, stream, &error)) {
            report_failure(&error);
            return false;
        }
    }
    return true;
}

/* The thread has entered. */
static void apply(const struct answer *answer, struct cuddev_call *call)
{
    call->answer = answer;
    call->proxy = answer->proxy;
    call->handle = answer->handle;
    call->ptx_version = answer->ptx_version;
    if (answer->mirrors.count != 0 && call->use == CUDDEV_USE_LAUNCH &&
        !refresh_mirrors(answer, call->stream))
        call->proxy = NULL;
    /* A copy may wait long for its stream, and then nobody should have to wait for it. */
    if (answer->is_stable || call->proxy == NULL)
        finish(call);
}

static void refuse_other_runtime(const struct registered_symbol *symbol)
{
    struct arena scratch = {0};
    struct error error;
    error_set(&error, ERROR_UNSUPPORTED,
              "%s is used by a binary that has another CUDA runtime than the one that defines it. "
              "The way out: link both with the same major version of the shared libcudart, and "
              "without -lcudart_static.",
              demangle(&scratch, symbol->name));
    arena_free(&scratch);
    report_failure(&error);
}

/* So that the handle means the kernel in any context, and after any plugin. */
static void note_handle(const struct registered_symbol *kernel, const struct answer *answer)
{
    void *handle = NULL;
    const struct cuddev_runtime *runtime = &kernel->binary->runtime;
    if (runtime->get_handle != NULL && runtime->get_handle(&handle, answer->proxy) == cudaSuccess)
        registry_add_handle(kernel, handle);
}

/* The thread has entered, and the call's context is current. */
static void begin_in_context(struct recent_use *recent, struct recent_use asked,
                             struct cuddev_call *call)
{
    registry_lock();
    struct registered_symbol *symbol = registry_find(asked.host, asked.caller);
    asked.answer = symbol != NULL ? registry_answer(symbol, asked.context, asked.epoch) : NULL;
    registry_unlock();
    const bool is_usable =
        symbol != NULL && symbol->binary->runtime.register_binary == asked.caller->register_binary;
    if (is_usable && serves(asked.answer, call)) {
        if (asked.answer->proxy == NULL)
            report_problem(&asked.answer->refusal, symbol->name);
        else
            *recent = asked;
        apply(asked.answer, call);
        return;
    }

    answers_leave();
    call->proxy = call->handle = symbol == NULL ? call->host : NULL;
    if (symbol != NULL && !is_usable)
        refuse_other_runtime(symbol);
    const struct answer *answer = is_usable ? serve(symbol, call) : NULL;
    if (answer != NULL && call->use == CUDDEV_USE_HANDLE)
        note_handle(symbol, answer);
    if (answer != NULL)
        apply(answer, call);
}

static bool names_stream(const struct cuddev_call *call)
{
    const uintptr_t last_default_stream = 2;
    return call->use == CUDDEV_USE_LAUNCH && (uintptr_t)call->stream > last_default_stream;
}

/* Not inlined, so that the common case stays small. A launch runs in its stream's context. */
__attribute__((noinline)) static void
begin_slowly(struct recent_use *recent, struct recent_use asked, struct cuddev_call *call)
{
    const void *other = names_stream(call) ? driver_other_context_of(call->stream) : NULL;
    const bool is_pushed = other != NULL && driver_push_context(other);
    begin_in_context(recent, asked, call);
    if (is_pushed)
        driver_pop();
}

static inline void begin_here(const struct cuddev_runtime *caller, struct cuddev_call *call)
{
    const uint64_t context =
        names_stream(call) ? driver_context_id_of(call->stream) : driver_context_id();
    answers_enter();
    const struct recent_use asked = {caller, call->host, context, registry_epoch, NULL};
    struct recent_use *recent = &recent_uses[hash_mix(0, (uintptr_t)call->host) % RECENT_USES];
    if (recent->host == asked.host && recent->caller == caller && recent->context == context &&
        recent->epoch == asked.epoch && serves(recent->answer, call))
        apply(recent->answer, call);
    else
        begin_slowly(recent, asked, call);
}

/* If there is no such device, the runtime has an error of its own to give. */
__attribute__((noinline)) static void begin_elsewhere(const struct cuddev_runtime *caller,
                                                      struct cuddev_call *call)
{
    const bool is_ours = cuddev_dynamic_owns_symbol(call->host);
    call->proxy = call->handle = is_ours ? NULL : call->host;
    if (is_ours && (call->device != NULL ? driver_push_device(caller, *call->device)
                                         : driver_push_context(call->context))) {
        begin_here(caller, call);
        driver_pop();
    }
}

void cuddev_dynamic_begin(const struct cuddev_runtime *caller, struct cuddev_call *call)
{
    if (call->device == NULL && call->context == NULL)
        begin_here(caller, call);
    else
        begin_elsewhere(caller, call);
}

bool cuddev_dynamic_again(struct cuddev_call *call, cudaError_t error)
{
    struct answer *answer = (struct answer *)call->answer;
    if (answer == NULL)
        return false;
    const bool repeats = call->use == CUDDEV_USE_WRITE || call->use == CUDDEV_USE_SETTING;
    if (repeats && error == cudaSuccess && call->turn < answer->others.count) {
        call->proxy = answer->others.items[call->turn++];
        answer->writes_left--;
        return true;
    }
    finish(call);
    if (call->use == CUDDEV_USE_HANDLE || call->use == CUDDEV_USE_FUNCTION)
        driver_hooks_start();
    return false;
}

void **cuddev_dynamic_add_binary(const struct cuddev_runtime *runtime,
                                 const struct cuddev_module *modules)
{
    driver_hooks_extend();
    return (void **)registry_add_binary(runtime, modules, NULL);
}

void cuddev_dynamic_init_managed(void **handle)
{
    serve_managed((struct registered_binary *)handle);
}

const void *cuddev_dynamic_original(const void *proxy)
{
    linker_lock();
    const void *host = contexts_original(proxy);
    linker_unlock();
    return host;
}

void cuddev_dynamic_remove_binary(void **handle)
{
    registry_lock();
    registry_close((struct registered_binary *)handle);
    registry_unlock();
    /* The loader's lock is held, so this must not wait. The next use tidies instead. */
    if (linker_try_lock()) {
        contexts_note_closed();
        linker_unlock();
    }
}
