#include "driver-hooks.h"

#include "../base/imports.h"
#include "contexts.h"
#include "driver-calls.h"
#include "driver.h"
#include "loader.h"
#include "lock.h"

#include <dlfcn.h>
#include <string.h>

/* NULL unless it names a kernel or a variable which is linked at run time. */
static const struct cuddev_runtime *runtime_of(const void *handle)
{
    registry_lock();
    const struct registered_symbol *kernel = registry_find(handle, NULL);
    registry_unlock();
    return kernel != NULL ? &kernel->binary->runtime : NULL;
}

/* NULL if it is refused, which the driver reports as an invalid handle. */
static void *handle_for(const struct cuddev_runtime *runtime, const struct cuddev_call *call)
{
    void *handle = (void *)call->handle;
    const bool is_known = handle != NULL && call->turn == 0;
    if (call->proxy == NULL || (!is_known && runtime->get_handle(&handle, call->proxy) != 0))
        return NULL;
    return handle;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the parameters come with their own */

/* `plain` are the arguments as given, and `linked` name `handle`. The call's fields follow. */
#define DRIVER_HOOK(name, parameters, plain, linked, ...)                                          \
    static CUresult(*real_##name) parameters;                                                      \
    static CUresult hook_##name parameters                                                         \
    {                                                                                              \
        struct cuddev_call call = {__VA_ARGS__};                                                   \
        const struct cuddev_runtime *runtime = runtime_of(call.host);                              \
        if (runtime == NULL)                                                                       \
            return real_##name plain;                                                              \
        CUresult result;                                                                           \
        cuddev_dynamic_begin(runtime, &call);                                                      \
        do {                                                                                       \
            void *handle = handle_for(runtime, &call);                                             \
            result = real_##name linked;                                                           \
        } while (cuddev_dynamic_again(&call, (cudaError_t)result));                                \
        return result;                                                                             \
    }

/* The names that end in _ptsz are for code whose default stream is the thread's own. */
static CUstream per_thread(CUstream stream)
{
    return stream == NULL ? CU_STREAM_PER_THREAD : stream; // NOLINT(performance-no-int-to-ptr)
}

#define GRID_PARAMETERS                                                                            \
    CUfunction kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,        \
        unsigned block_y, unsigned block_z, unsigned shared, CUstream stream, void **arguments
#define GRID grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream, arguments
#define GRID_CALL(queue)                                                                           \
    .use = CUDDEV_USE_LAUNCH, .host = kernel, .stream = (queue),                                   \
    .threads = block_x * block_y * block_z

#define LAUNCH(name, queue)                                                                        \
    DRIVER_HOOK(name, (GRID_PARAMETERS, void **extra), (kernel, GRID, extra),                      \
                (handle, GRID, extra), GRID_CALL(queue))
#define LAUNCH_COOPERATIVELY(name, queue)                                                          \
    DRIVER_HOOK(name, (GRID_PARAMETERS), (kernel, GRID), (handle, GRID), GRID_CALL(queue),         \
                .is_cooperative = true)

LAUNCH(cuLaunchKernel, stream)
LAUNCH(cuLaunchKernel_ptsz, per_thread(stream))
LAUNCH_COOPERATIVELY(cuLaunchCooperativeKernel, stream)
LAUNCH_COOPERATIVELY(cuLaunchCooperativeKernel_ptsz, per_thread(stream))

static const CUlaunchConfig *or_empty(const CUlaunchConfig *launch)
{
    static const CUlaunchConfig empty;
    return launch != NULL ? launch : &empty;
}

static bool is_cooperative(const CUlaunchConfig *launch)
{
    for (unsigned index = 0; launch->attrs != NULL && index < launch->numAttrs; index++)
        if (launch->attrs[index].id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
            return launch->attrs[index].value.cooperative != 0;
    return false;
}

#define THREADS_OF(shape) ((shape)->blockDimX * (shape)->blockDimY * (shape)->blockDimZ)
#define LAUNCH_AS_CONFIGURED(name, queue)                                                          \
    DRIVER_HOOK(name,                                                                              \
                (const CUlaunchConfig *launch, CUfunction kernel, void **arguments, void **extra), \
                (launch, kernel, arguments, extra), (launch, handle, arguments, extra),            \
                .use = CUDDEV_USE_LAUNCH, .host = kernel, .stream = (queue),                       \
                .threads = THREADS_OF(or_empty(launch)),                                           \
                .is_cooperative = is_cooperative(or_empty(launch)))

LAUNCH_AS_CONFIGURED(cuLaunchKernelEx, or_empty(launch)->hStream)
LAUNCH_AS_CONFIGURED(cuLaunchKernelEx_ptsz, per_thread(or_empty(launch)->hStream))

DRIVER_HOOK(cuKernelGetFunction, (CUfunction * function, CUkernel kernel), (function, kernel),
            (function, handle), .use = CUDDEV_USE_FUNCTION, .host = kernel)
DRIVER_HOOK(cuKernelSetAttribute,
            (CUfunction_attribute attribute, int value, CUkernel kernel, CUdevice device),
            (attribute, value, kernel, device), (attribute, value, handle, device),
            .use = CUDDEV_USE_SETTING, .host = kernel, .device = &device)

/* The two versions that can hold a handle have one layout. NULL is a node of another type. */
typedef CUDA_KERNEL_NODE_PARAMS_v2 kernel_node;

static const void *kernel_of(const kernel_node *given)
{
    if (given == NULL)
        return NULL;
    return given->func != NULL ? (const void *)given->func : (const void *)given->kern;
}

static const void *context_of(const kernel_node *given)
{
    return given != NULL && given->func == NULL ? given->ctx : NULL;
}

static kernel_node *with_handle(const kernel_node *given, void *handle, kernel_node *copy)
{
    *copy = *given;
    copy->func = given->func != NULL ? handle : NULL;
    copy->kern = handle;
    return copy;
}

#define NODE_CALL(given)                                                                           \
    .use = CUDDEV_USE_NODE, .host = kernel_of(given), .context = context_of(given),                \
    .threads = (given) != NULL ? THREADS_OF(given) : 0
#define KERNEL_NODE with_handle(given, handle, &(kernel_node){0})

DRIVER_HOOK(cuGraphAddKernelNode_v2,
            (CUgraphNode * node, CUgraph graph, const CUgraphNode *after, size_t count,
             const kernel_node *given),
            (node, graph, after, count, given), (node, graph, after, count, KERNEL_NODE),
            NODE_CALL(given), .graph = graph)
DRIVER_HOOK(cuGraphKernelNodeSetParams_v2, (CUgraphNode node, const kernel_node *given),
            (node, given), (node, KERNEL_NODE), NODE_CALL(given), .node = node)
DRIVER_HOOK(cuGraphExecKernelNodeSetParams_v2,
            (CUgraphExec graph, CUgraphNode node, const kernel_node *given), (graph, node, given),
            (graph, node, KERNEL_NODE), NODE_CALL(given), .node = node)

static kernel_node *as_kernel(CUgraphNodeParams *any)
{
    const bool is_kernel = any != NULL && any->type == CU_GRAPH_NODE_TYPE_KERNEL;
    return is_kernel ? (kernel_node *)&any->kernel : NULL;
}

static CUgraphNodeParams *any_with_handle(CUgraphNodeParams *any, void *handle,
                                          CUgraphNodeParams *copy)
{
    *copy = *any;
    (void)with_handle(as_kernel(any), handle, as_kernel(copy));
    return copy;
}

#define ANY_NODE any_with_handle(any, handle, &(CUgraphNodeParams){0})

#undef cuGraphAddNode
DRIVER_HOOK(cuGraphAddNode,
            (CUgraphNode * node, CUgraph graph, const CUgraphNode *after, size_t count,
             CUgraphNodeParams *any),
            (node, graph, after, count, any), (node, graph, after, count, ANY_NODE),
            NODE_CALL(as_kernel(any)), .graph = graph)
DRIVER_HOOK(cuGraphAddNode_v2,
            (CUgraphNode * node, CUgraph graph, const CUgraphNode *after, const void *edges,
             size_t count, CUgraphNodeParams *any),
            (node, graph, after, edges, count, any), (node, graph, after, edges, count, ANY_NODE),
            NODE_CALL(as_kernel(any)), .graph = graph)
DRIVER_HOOK(cuGraphNodeSetParams, (CUgraphNode node, CUgraphNodeParams *any), (node, any),
            (node, ANY_NODE), NODE_CALL(as_kernel(any)), .node = node)
DRIVER_HOOK(cuGraphExecNodeSetParams, (CUgraphExec graph, CUgraphNode node, CUgraphNodeParams *any),
            (graph, node, any), (graph, node, ANY_NODE), NODE_CALL(as_kernel(any)), .node = node)

/* The program may write there unseen, as after cudaGetSymbolAddress, and so must have the home. */
static CUresult expose_if_constant(const char *name, CUdeviceptr *address)
{
    struct context context;
    void *found = NULL;
    if (address == NULL || !driver_describe_current(&context))
        return CUDA_SUCCESS;
    memcpy((void *)&found, address, sizeof found);
    linker_lock();
    struct cuddev_call call = {.use = CUDDEV_USE_ADDRESS,
                               .host = contexts_constant_at(&context, name, found)};
    linker_unlock();
    const struct cuddev_runtime *runtime = call.host != NULL ? runtime_of(call.host) : NULL;
    if (runtime == NULL)
        return CUDA_SUCCESS;
    cuddev_dynamic_begin(runtime, &call);
    const bool is_served = call.proxy != NULL && runtime->get_address(&found, call.proxy) == 0;
    (void)cuddev_dynamic_again(&call, cudaSuccess);
    *address = (uintptr_t)found;
    return is_served ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

#define GET_GLOBAL(name)                                                                           \
    static CUresult (*real_##name)(CUdeviceptr *, size_t *, void *, const char *);                 \
    static CUresult hook_##name(CUdeviceptr *address, size_t *bytes, void *code,                   \
                                const char *variable)                                              \
    {                                                                                              \
        const CUresult result = real_##name(address, bytes, code, variable);                       \
        return result == CUDA_SUCCESS ? expose_if_constant(variable, address) : result;            \
    }

GET_GLOBAL(cuModuleGetGlobal_v2)
GET_GLOBAL(cuLibraryGetGlobal)

/* NOLINTEND(bugprone-macro-parentheses) */

#define ENTRY(name)                                                                                \
    {                                                                                              \
#name, (any_function)hook_##name, (void **)&real_##name                                    \
    }

static const struct driver_hook {
    const char *name;
    any_function hook;
    void **real;
} hooks[] = {
    ENTRY(cuLaunchKernel),
    ENTRY(cuLaunchKernel_ptsz),
    ENTRY(cuLaunchCooperativeKernel),
    ENTRY(cuLaunchCooperativeKernel_ptsz),
    ENTRY(cuLaunchKernelEx),
    ENTRY(cuLaunchKernelEx_ptsz),
    ENTRY(cuKernelGetFunction),
    ENTRY(cuKernelSetAttribute),
    ENTRY(cuGraphAddKernelNode_v2),
    ENTRY(cuGraphKernelNodeSetParams_v2),
    ENTRY(cuGraphExecKernelNodeSetParams_v2),
    ENTRY(cuGraphAddNode),
    ENTRY(cuGraphAddNode_v2),
    ENTRY(cuGraphNodeSetParams),
    ENTRY(cuGraphExecNodeSetParams),
    ENTRY(cuModuleGetGlobal_v2),
    ENTRY(cuLibraryGetGlobal),
};
enum { HOOK_COUNT = sizeof hooks / sizeof *hooks };

static atomic_bool started;

static any_function hook_for(const char *name)
{
    for (size_t index = 0; name[0] == 'c' && index < HOOK_COUNT; index++)
        if (strcmp(hooks[index].name, name) == 0)
            return *hooks[index].real != NULL ? hooks[index].hook : NULL;
    return NULL;
}

static int redirect(struct dl_phdr_info *binary, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    if (imports_need(binary, DRIVER_SONAME))
        imports_replace(binary, hook_for);
    return 0;
}

/* A function that LD_PRELOAD has replaced is left alone. */
static void find_real_functions(void)
{
    void *driver = dlopen(DRIVER_SONAME, RTLD_LAZY | RTLD_NOLOAD);
    for (size_t index = 0; driver != NULL && index < HOOK_COUNT; index++) {
        void *own = dlsym(driver, hooks[index].name);
        const void *global = dlsym(RTLD_DEFAULT, hooks[index].name);
        *hooks[index].real = global == NULL || global == own ? own : NULL;
    }
    /* A name that this version lacks is no error of the caller's. */
    (void)dlerror();
}

/* With the loader's lock, no binary is half relocated. */
static void redirect_all(void)
{
    if (!started)
        find_real_functions();
    (void)dl_iterate_phdr(redirect, NULL);
    started = true;
}

void driver_hooks_start(void)
{
    if (!started)
        loader_run_locked(redirect_all);
}

void driver_hooks_extend(void)
{
    if (started)
        loader_run_locked(redirect_all);
}
