/*
 * A setting is made for every instance that is ready. One that becomes ready later copies them from
 * another through the driver, which also knows those that were made through a handle.
 */
#include "kernels.h"

#include "answers.h"
#include "driver-calls.h"
#include "images.h"

/* The runtime numbers them alike. */
static const CUfunction_attribute attributes[] = {
    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
    CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
    CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
    CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH,
    CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT,
    CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH,
    CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE};
_Static_assert(sizeof attributes / sizeof *attributes == SETTING_COUNT, "one value for each");

enum { DYNAMIC_SHARED = 0 }; /* its place among them */

/* Fewer do not let more blocks run at once, and they are given out eight at a time. */
enum { FREE_REGISTERS = 32, REGISTER_GRANULE = 8 };

static int attribute_of(cudaFunction_t function, CUfunction_attribute attribute)
{
    int value = 0;
    CALL(cuFuncGetAttribute, &value, attribute, function);
    return value;
}

/* NULL if memory has run out. */
static struct settings *settings_of(struct definition *kernel)
{
    if (kernel->settings == NULL)
        kernel->settings = ARENA_NEW(&kernel->module->binary->arena, struct settings);
    return kernel->settings;
}

void kernel_save_settings(struct context_state *state, const struct instance *kernel)
{
    struct settings *settings = settings_of(kernel->definition);
    if (settings == NULL)
        return;
    for (size_t index = 0; index < SETTING_COUNT; index++)
        settings->values[index] =
            attribute_of(state_of(state, kernel)->function, attributes[index]);
    settings->are_saved = true;
}

/* A pinned one may have been changed through its handle. NULL if none is ready. */
static const struct instance *find_ready(const struct context_state *state,
                                         const struct definition *kernel)
{
    const struct instance *found = NULL;
    for (const struct instance *each = kernel->instances; each != NULL; each = each->older)
        if (state_of(state, each)->function != NULL && (found == NULL || each->pinned))
            found = each;
    return found;
}

static bool check_runtime(cudaError_t result, const struct instance *kernel, struct error *error)
{
    return result == cudaSuccess ||
           error_set(error, ERROR_SYSTEM, "CUDA cannot load the linked kernel %s (error %d)",
                     kernel->name, result);
}

/* What the driver is told of a function would override all that the program tells the runtime. */
static bool apply_settings(const struct context_state *state, const struct instance *kernel,
                           cudaFunction_t function, struct error *error)
{
    const struct settings *settings = kernel->definition->settings;
    const struct cuddev_runtime *runtime = &loaded_link_of(state, kernel->link)->image->runtime;
    for (size_t index = 0; settings->are_saved && index < SETTING_COUNT; index++) {
        const int wanted = settings->values[index];
        const int present = attribute_of(function, attributes[index]);
        /* Left alone, it is what static shared memory leaves, and must only not shrink. */
        const bool is_default = index == DYNAMIC_SHARED && !settings->are_set;
        const enum cudaFuncAttribute attribute = (enum cudaFuncAttribute)attributes[index];
        if ((is_default ? wanted > present : wanted != present) &&
            !check_runtime(runtime->set_attribute(proxy_of(state, kernel), attribute, wanted),
                           kernel, error))
            return false;
    }
    if (settings->has_cache_preference)
        CALL(cuFuncSetCacheConfig, function, (CUfunc_cache)settings->cache_preference);
    return true;
}

bool kernel_prepare(struct context_state *state, struct instance *kernel, struct error *error)
{
    if (state_of(state, kernel)->function != NULL)
        return true;
    const struct cuddev_runtime *runtime = &loaded_link_of(state, kernel->link)->image->runtime;
    struct proxy *proxy = proxy_of(state, kernel);
    cudaFunction_t function = NULL;
    if (!check_runtime(runtime->get_function(&function, proxy), kernel, error))
        return false;
    if (runtime->get_kernel != NULL && proxy->handle == NULL &&
        !check_runtime(runtime->get_kernel(&proxy->handle, proxy), kernel, error))
        return false;

    const struct instance *ready = find_ready(state, kernel->definition);
    if (ready != NULL) {
        /* An answer for a setting names only the instances that were ready. */
        answers_forget();
        kernel_save_settings(state, ready);
    }
    if (kernel->definition->settings != NULL && !apply_settings(state, kernel, function, error))
        return false;
    state_of(state, kernel)->function = function;
    return true;
}

static void promise_threads(struct definition *kernel, cudaFunction_t function, unsigned threads)
{
    const unsigned most = (unsigned)attribute_of(function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    const unsigned promised = threads < most ? threads : most;
    if (promised > kernel->promise.threads)
        kernel->promise.threads = promised;
}

static void promise_occupancy(struct definition *kernel, cudaFunction_t function)
{
    const unsigned used = (unsigned)attribute_of(function, CU_FUNC_ATTRIBUTE_NUM_REGS);
    const unsigned given = (used + REGISTER_GRANULE - 1) / REGISTER_GRANULE * REGISTER_GRANULE;
    const unsigned registers = given > FREE_REGISTERS ? given : FREE_REGISTERS;
    if (kernel->promise.registers == 0 || registers < kernel->promise.registers)
        kernel->promise.registers = registers;
}

/* Only a call through a pointer can bring a kernel more shared memory. */
static bool promise_residence(const struct instance *kernel, struct error *error)
{
    struct promise *promise = &kernel->definition->promise;
    if (!kernel->definition->calls_pointers || promise->is_resident)
        return true;
    promise->is_resident = link_read(kernel->link, error);
    promise->static_shared_bytes = kernel->resources.shared_bytes;
    return promise->is_resident;
}

static void note_setting(struct definition *kernel, const enum cudaFuncCache *cache_preference)
{
    struct settings *settings = settings_of(kernel);
    if (settings == NULL)
        return;
    settings->are_set |= cache_preference == NULL;
    settings->has_cache_preference |= cache_preference != NULL;
    if (cache_preference != NULL)
        settings->cache_preference = (int)*cache_preference;
}

bool kernel_note_call(struct context_state *state, const struct instance *kernel,
                      const struct cuddev_call *call, struct error *error)
{
    cudaFunction_t function = state_of(state, kernel)->function;
    const bool is_handle = call->use == CUDDEV_USE_FUNCTION || call->use == CUDDEV_USE_HANDLE;
    promise_threads(kernel->definition, function,
                    call->use == CUDDEV_USE_LIMITS || is_handle ? UINT32_MAX : call->threads);
    if (call->use == CUDDEV_USE_SETTING || is_handle)
        note_setting(kernel->definition, call->cache_preference);
    if (call->use != CUDDEV_USE_OCCUPANCY && !call->is_cooperative)
        return true;
    promise_occupancy(kernel->definition, function);
    return promise_residence(kernel, error);
}

void kernel_note_child(struct context_state *state, const struct instance *kernel)
{
    promise_threads(kernel->definition, state_of(state, kernel)->function, UINT32_MAX);
}

int kernel_cache_preference(const struct definition *kernel)
{
    const struct settings *settings = kernel->settings;
    return settings != NULL && settings->has_cache_preference ? settings->cache_preference : -1;
}

void kernels_review_settings(struct context_state *state)
{
    FOR_EACH (struct definition, kernel, state->process.kernels_in_use) {
        const bool matters =
            kernel->watched && kernel->settings != NULL && kernel->settings->are_set;
        const struct instance *ready = matters ? find_ready(state, kernel) : NULL;
        if (ready != NULL)
            kernel->promise.shared_bytes = (uint64_t)attribute_of(state_of(state, ready)->function,
                                                                  attributes[DYNAMIC_SHARED]);
    }
}
