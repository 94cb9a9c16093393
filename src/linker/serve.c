#include "serve.h"

#include "../objects/names.h"
#include "../resolve/process.h"
#include "compose.h"
#include "contexts.h"
#include "kernels.h"
#include "load.h"
#include "lock.h"
#include "managed.h"
#include "obtain.h"
#include "pins.h"
#include "report.h"

#include <time.h>

/* CUDA ends a graph's user objects a moment after the graph. */
enum { GRAPH_PAUSE_NANOSECONDS = 1000000, PAUSES_BEFORE_REFUSING = 100, PAUSES_OF_A_GLANCE = 2 };

struct job {
    struct context context;
    struct service service;
    struct request request;
    struct attempts attempts;
    struct admission admission;
    enum freshness freshness;
    bool has_waited_for_graph;
    int capture_mode; /* the thread's own */
    struct arena scratch;
    struct error error;
};

static void trace_module(struct arena *scratch, const struct linked_module *module,
                         const struct image *image, const char *remark)
{
    const char *id = module->module->id;
    const char *source = id != NULL ? module_source_name(scratch, id) : NULL;
    report_trace("  %s: %s, %s%s", module->binary->name, source != NULL ? source : "a module",
                 arch_name(image->kind, image->arch).text, remark);
}

static const char *remark_on(struct arena *scratch, const struct planned_module *planned)
{
    struct text remark = {0};
    if (planned->is_again)
        text_add(scratch, &remark, ", again");
    if (planned->module->binary->expected)
        text_add(scratch, &remark, ", expected");
    if (planned->registers != 0)
        text_printf(scratch, &remark, ", within %u registers", planned->registers);
    if (planned->edit.constants_in_global)
        text_add(scratch, &remark, ", with its constants in global memory");
    if (planned->edit.translates)
        text_add(scratch, &remark, ", looking pointers up");
    return text_string(&remark);
}

static void trace_link(struct job *job, const struct attempt *attempt)
{
    const struct plan *plan = &job->admission.plan;
    report_trace("linked %zu modules for %s on device %d in %.1f ms, from %s",
                 plan->modules.count + (plan->device_runtime != NULL),
                 arch_name(CODE_MACHINE, plan->arch).text, job->context.device,
                 attempt->milliseconds, attempt->source);
    FOR_EACH (const struct planned_module, planned, plan->modules)
        trace_module(&job->scratch, planned->module, planned->image,
                     remark_on(&job->scratch, planned));
    if (plan->device_runtime != NULL)
        trace_module(&job->scratch, plan->device_runtime, plan->device_runtime->image,
                     ", the device runtime");
}

static void trace_rejected(const struct problem *problem)
{
    report_trace("a link will not do: %s", problem->cause);
}

/* They may be what the device has no room for. Returns whether the plan had any. */
static bool give_up_expected(const struct plan *plan)
{
    bool any = false;
    FOR_EACH (const struct planned_module, planned, plan->modules) {
        struct linked_binary *binary = planned->module->binary;
        any |= binary->expected && !binary->troublesome;
        binary->troublesome = binary->expected;
    }
    return any;
}

enum step { DONE, AGAIN, FAILED };

static enum step carry_out(struct job *job)
{
    struct context_state *state = job->service.state;
    struct admission *admission = &job->admission;
    if (admission->proposed != NULL) {
        struct attempt *attempt = attempt_with(&job->attempts, admission->proposed->image);
        if (report_is_tracing())
            trace_link(job, attempt);
        attempt->image = (struct span){0};
        if (!load_link(state, admission, &job->service.symbol->binary->runtime, &attempt->memory,
                       &job->error))
            return give_up_expected(&admission->plan) ? AGAIN : FAILED;
    }
    admission_accept(&state->process, &job->request, admission);
    const bool prepared = arena_check(&state->process.arena, &job->error) &&
                          (admission->proposed == NULL || managed_publish(state, &job->error)) &&
                          prepare_others(&job->service, admission);
    return prepared ? DONE : FAILED;
}

static void wait_for_graph(int most_pauses)
{
    const unsigned long released = pins_released;
    linker_unlock();
    for (int pauses = 0; pauses < most_pauses && pins_released == released; pauses++)
        nanosleep(&(struct timespec){.tv_nsec = GRAPH_PAUSE_NANOSECONDS}, NULL);
    linker_lock();
}

static enum step reconsider_refusal(struct job *job)
{
    const struct admission *admission = &job->admission;
    /* A plugin that has come since may define it. */
    if (admission->problem->kind == PROBLEM_MISSING && job->freshness != KNOWS_SCOPES) {
        job->freshness = KNOWS_SCOPES;
        return AGAIN;
    }
    if (admission->pinned == NULL || job->has_waited_for_graph ||
        !pin_may_end(job->service.state, admission->pinned))
        return FAILED;
    job->has_waited_for_graph = true;
    (void)pins_let_go(job->service.state);
    wait_for_graph(PAUSES_BEFORE_REFUSING);
    return AGAIN;
}

static enum step refuse_unknown(struct job *job, const struct linked_binary *binary)
{
    const struct registered_symbol *symbol = job->service.symbol;
    job->admission.problem = binary != NULL ? binary_problem(binary) : NULL;
    error_set(&job->error, ERROR_UNSUPPORTED, "%s has no device code for %s",
              binary != NULL ? binary->name : "a binary that is closed",
              demangle(&job->scratch, symbol->name));
    return FAILED;
}

static enum step try_to_admit(struct job *job)
{
    const struct registered_symbol *symbol = job->service.symbol;
    job->admission = (struct admission){0};
    struct context_state *state =
        context_state_for(&job->context, symbol->binary->serial, job->freshness,
                          job->service.is_captured, &job->error);
    job->service.state = state;
    if (state == NULL)
        return FAILED;
    const bool adds_to_graph = job->service.is_captured || job->request.use == USE_HOLD;
    if (!adds_to_graph && pins_let_go(state)) {
        wait_for_graph(PAUSES_OF_A_GLANCE);
        return AGAIN;
    }
    const struct linked_binary *binary = process_find(&state->process, symbol->binary->serial);
    job->request.wanted = binary != NULL ? binary_find(binary, symbol->name) : NULL;
    if (job->request.wanted == NULL)
        return refuse_unknown(job, binary);

    kernels_review_settings(state);
    job->attempts.runtime = arena_string(&job->scratch, binary->runtime);
    job->admission = admit(&job->scratch, &state->process, &job->request, &job->error);
    if (job->admission.interrupted)
        return AGAIN;
    if (job->admission.problem != NULL)
        return reconsider_refusal(job);
    return job->admission.instance != NULL ? carry_out(job) : FAILED;
}

static bool admit_as(struct job *job, enum use use)
{
    job->request.use = use;
    job->freshness = use == USE_PLAIN || use == USE_GATHER ? KNOWS_BINARY : KNOWS_NEWEST;
    enum step step;
    do
        step = try_to_admit(job);
    while (step == AGAIN);
    return step == DONE;
}

static enum use use_of(const struct service *service)
{
    if (service->symbol->kind != CUDDEV_HOST_KERNEL)
        return USE_PLAIN;
    switch (service->call->use) {
    case CUDDEV_USE_LIMITS:
    case CUDDEV_USE_OCCUPANCY:
        return USE_QUERY;
    case CUDDEV_USE_NODE:
    case CUDDEV_USE_FUNCTION:
    case CUDDEV_USE_HANDLE:
        return USE_HOLD;
    default:
        return service->is_captured ? USE_CAPTURE : USE_PLAIN;
    }
}

/* What the symbol stands for now, or NULL. */
static const struct answer *earlier_answer(const struct job *job)
{
    registry_lock();
    const struct answer *answer =
        registry_answer(job->service.symbol, job->context.id, registry_epoch);
    registry_unlock();
    return answer;
}

static void copy_lists(struct arena *arena, struct answer *answer, const struct answer *draft)
{
    answer->others = answer->mirrors = (struct list){0};
    if (draft->proxy == NULL)
        return;
    FOR_EACH (const void, proxy, draft->others)
        list_add(arena, &answer->others, proxy);
    FOR_EACH (const struct mirror, mirror, draft->mirrors) {
        struct mirror *kept = ARENA_NEW(arena, struct mirror);
        if (kept != NULL && list_add(arena, &answer->mirrors, kept))
            *kept = *mirror;
    }
}

static struct answer *keep_for_one_call(const struct answer *draft)
{
    struct arena arena = {0};
    struct answer *answer = ARENA_NEW(&arena, struct answer);
    if (answer != NULL) {
        *answer = *draft;
        copy_lists(&arena, answer, draft);
        answer->arena = arena;
    }
    if (!arena.failed)
        return answer;
    arena_free(&arena);
    return NULL;
}

static struct answer *remember(const struct job *job, const struct answer *draft)
{
    struct arena *arena = answers_arena();
    const struct answer *earlier = earlier_answer(job);
    struct answer *answer = ARENA_NEW(arena, struct answer);
    if (answer == NULL)
        return NULL;
    *answer = *draft;
    copy_lists(arena, answer, draft);
    answer->refusal.cause = arena_string(arena, draft->refusal.cause);
    answer->refusal.way_out = arena_string(arena, draft->refusal.way_out);
    if (earlier != NULL && earlier->proxy == answer->proxy && answer->proxy != NULL) {
        answer->uses |= earlier->uses;
        answer->threads = earlier->threads > answer->threads ? earlier->threads : answer->threads;
    }
    if (arena->failed)
        return NULL;
    registry_lock();
    registry_remember(job->service.symbol, job->context.id, answers_epoch(), answer);
    registry_unlock();
    return answer;
}

/* Such a refusal has cost some links, and holds until a binary comes or goes. */
static void report_refusal(const struct job *job)
{
    const struct problem *problem = job->admission.problem;
    if (problem == NULL) {
        report_failure(&job->error);
        return;
    }
    report_problem(problem, job->service.symbol->name);
    if (problem->kind != PROBLEM_UNSAFE && problem->kind != PROBLEM_LINK_FAILED)
        return;
    const struct answer refusal = {.uses = uses_of_call(job->service.call),
                                   .threads = UINT32_MAX,
                                   .minds_capture = true,
                                   .refusal = *problem};
    /* A graph that has just been destroyed does not show it at once. */
    const bool may_end =
        job->admission.pinned != NULL && pin_may_end(job->service.state, job->admission.pinned);
    if (!job->service.is_captured && job->request.use != USE_HOLD && !may_end)
        (void)remember(job, &refusal);
}

static void gather_if_due(struct job *job)
{
    const struct answer *earlier = earlier_answer(job);
    if (job->service.call->use != CUDDEV_USE_WRITE || earlier == NULL ||
        earlier->others.count == 0 || earlier->writes_left > 0)
        return;
    /* If that fails, the writes are only slower. */
    (void)admit_as(job, USE_GATHER);
    if (job->service.state != NULL)
        job->service.state->gatherings++;
}

static struct answer *find_answer(struct job *job)
{
    gather_if_due(job);
    struct answer draft = {0};
    if (!admit_as(job, use_of(&job->service)) ||
        !compose_answer(&job->service, &job->admission, &draft) ||
        !arena_check(&job->scratch, &job->error)) {
        report_refusal(job);
        return NULL;
    }
    struct answer *answer = draft.is_temporary ? keep_for_one_call(&draft) : remember(job, &draft);
    if (answer == NULL) {
        error_set_no_memory(&job->error);
        report_failure(&job->error);
    }
    return answer;
}

/* Without a GPU the runtime has an error of its own to give. */
static bool begin_job(struct job *job, struct registered_symbol *symbol,
                      const struct cuddev_call *call)
{
    *job = (struct job){
        .service = {.symbol = symbol, .call = call, .scratch = &job->scratch, .error = &job->error},
        .request = {.threads = call->threads,
                    .link = obtain_image,
                    .note_rejected = trace_rejected,
                    .context = &job->attempts},
        .attempts.arena = &job->scratch};
    if (!driver_enter(&symbol->binary->runtime, &job->context))
        return false;
    job->service.is_captured = call_is_queued(call) && driver_is_capturing(call->stream);
    job->capture_mode = driver_relax_capture();
    linker_lock();
    return true;
}

static void end_job(struct job *job)
{
    linker_unlock();
    driver_restore_capture(job->capture_mode);
    attempts_free(&job->attempts);
    arena_free(&job->scratch);
}

struct answer *serve(struct registered_symbol *symbol, const struct cuddev_call *call)
{
    struct job job;
    if (!begin_job(&job, symbol, call))
        return NULL;
    struct answer *answer = find_answer(&job);
    if (answer != NULL)
        answers_enter();
    end_job(&job);
    return answer;
}

/* Host code may name the managed variables of any library in its scope. */
static struct list serials_in_scope(struct arena *arena, const struct context *context,
                                    const struct registered_binary *user, struct error *error)
{
    struct list serials = {0};
    const struct context_state *state =
        context_state_for(context, user->serial, KNOWS_BINARY, true, error);
    const struct linked_binary *own =
        state != NULL ? process_find(&state->process, user->serial) : NULL;
    if (own == NULL) {
        report_failure(error);
        return serials;
    }
    FOR_EACH (const struct linked_binary, binary, state->process.binaries) {
        unsigned long *serial = ARENA_NEW(arena, unsigned long);
        if (serial != NULL && scope_between(own->loaded, binary->loaded) == SCOPE_NEAR &&
            list_add(arena, &serials, serial))
            *serial = binary->serial;
    }
    return serials;
}

static void serve_managed_variable(struct registered_symbol *symbol)
{
    struct job job;
    if (!begin_job(&job, symbol, &(struct cuddev_call){.use = CUDDEV_USE_ADDRESS}))
        return;
    if (!admit_as(&job, USE_PLAIN)) {
        report_refusal(&job);
        report_warning("host code that touches the managed variable %s will be stopped by SIGSEGV",
                       demangle(&job.scratch, symbol->name));
    }
    end_job(&job);
}

/* Another thread may close that binary meanwhile. */
static void serve_managed_of(unsigned long serial)
{
    registry_lock();
    struct registered_binary *binary = registry_find_binary(serial);
    if (binary != NULL)
        binary->holders++;
    registry_unlock();
    if (binary == NULL)
        return;
    const struct list managed = registry_managed_of(binary);
    FOR_EACH (struct registered_symbol, symbol, managed)
        serve_managed_variable(symbol);
    registry_lock();
    binary->holders--;
    registry_unlock();
}

void serve_managed(struct registered_binary *binary)
{
    struct context context;
    struct error error;
    if (binary->serial == 0 || !driver_enter(&binary->runtime, &context)) {
        error_set(&error, ERROR_SYSTEM,
                  "there is no usable GPU, so host code that touches a managed variable will be "
                  "stopped by SIGSEGV");
        report_failure(&error);
        return;
    }
    struct arena scratch = {0};
    const int capture_mode = driver_relax_capture();
    linker_lock();
    const struct list serials = serials_in_scope(&scratch, &context, binary, &error);
    linker_unlock();
    driver_restore_capture(capture_mode);
    FOR_EACH (const unsigned long, serial, serials)
        serve_managed_of(*serial);
    arena_free(&scratch);
}
