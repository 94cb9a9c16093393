/*
 * At its first link the driver opens a library, while it holds a lock of its own. If a constructor
 * is running in another thread, that has the loader's lock, and should it launch a kernel it will
 * want the driver's: each would wait for the other. So the first link is an empty one that takes
 * the loader's lock first.
 */
#include "driver-link.h"

#include "driver-calls.h"
#include "loader.h"

enum { LOG_BYTES = 4000 };

static atomic_bool has_linker;

static void link_nothing(void)
{
    static const char ptx[] = ".version 7.0\n.target sm_50\n.address_size 64\n";
    CUlinkState state = NULL;
    void *image = NULL;
    size_t size = 0;
    if (has_linker || CALL(cuLinkCreate_v2, 0, NULL, NULL, &state) != CUDA_SUCCESS)
        return;
    if (CALL(cuLinkAddData_v2, state, CU_JIT_INPUT_PTX, ptx, sizeof ptx, "", 0, NULL, NULL) ==
        CUDA_SUCCESS)
        CALL(cuLinkComplete, state, &image, &size);
    CALL(cuLinkDestroy, state);
}

bool driver_has_linker(void)
{
    return has_linker;
}

void driver_load_linker(void)
{
    loader_run_locked(link_nothing);
    has_linker = true;
}

static void *as_option(uintptr_t value)
{
    return (void *)value; // NOLINT(performance-no-int-to-ptr)
}

static bool add_input(CUlinkState state, const struct plan_input *input, struct error *error)
{
    CUjit_option limit = CU_JIT_MAX_REGISTERS;
    void *registers = as_option(input->registers);
    return driver_check(CALL(cuLinkAddData_v2, state, CU_JIT_INPUT_FATBINARY, input->fatbin.data,
                             input->fatbin.size, input->name, input->registers != 0, &limit,
                             &registers),
                        "reading a module", error);
}

static bool link_inputs(struct arena *arena, struct list inputs, CUlinkState state,
                        struct span *image, struct error *error)
{
    FOR_EACH (const struct plan_input, input, inputs)
        if (!add_input(state, input, error))
            return false;
    if (image == NULL)
        return true;
    void *linked = NULL;
    size_t size = 0;
    if (!driver_check(CALL(cuLinkComplete, state, &linked, &size), "the driver's linker", error))
        return false;
    struct text copy = {0};
    text_add_bytes(arena, &copy, linked, size);
    *image = text_span(&copy);
    return arena_check(arena, error);
}

/* With no place for the image, the inputs are only read. */
static bool run_linker(struct arena *arena, bool debug, struct list inputs, struct span *image,
                       struct error *error)
{
    char log[LOG_BYTES] = "";
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
                              CU_JIT_GENERATE_DEBUG_INFO};
    void *values[] = {log, as_option(sizeof log - 1), as_option(debug)};
    CUlinkState state = NULL;
    if (!driver_check(
            CALL(cuLinkCreate_v2, sizeof options / sizeof *options, options, values, &state),
            "starting the driver's linker", error))
        return false;
    const bool linked = link_inputs(arena, inputs, state, image, error);
    CALL(cuLinkDestroy, state);
    if (!linked && log[0] != '\0')
        error_set(error, ERROR_UNSUPPORTED, "%s", log);
    return linked;
}

bool driver_link(struct arena *arena, const struct plan *plan, struct list inputs,
                 struct span *image, struct error *error)
{
    return run_linker(arena, plan->debug, inputs, image, error);
}

bool driver_check_inputs(struct list inputs, struct error *error)
{
    if (!driver_has_linker())
        driver_load_linker();
    return run_linker(NULL, false, inputs, NULL, error);
}
