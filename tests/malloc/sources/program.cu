// ./app CASE [NUMBER]. Each case is a process of its own, so that its launch is the first.
#include "check.cuh"

#include <cuda.h>
#include <dlfcn.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

// These are in whole.cu, which is built without -rdc.
void cudas_allocate(void **blocks, size_t bytes, unsigned count, unsigned *refused,
                    cudaStream_t stream);
void cudas_release(void *block);
const void *cudas_kernel();
unsigned cudas_capacity(size_t bytes);

constexpr size_t MIB = 1 << 20, TOO_MUCH = MIB * MIB;
static size_t number;

__global__ void allocate(void **block, size_t bytes)
{
    *block = malloc(bytes);
}

__global__ void release(void *block)
{
    free(block);
}

__global__ void idle()
{
}

static void *allocated(size_t bytes)
{
    void **block = visible<void *>();
    allocate<<<1, 1>>>(block, bytes);
    finish();
    return *block;
}

// The stream waits for the host, which goes on only after the launch.
static void launch_behind_a_gate()
{
    static volatile bool is_open;
    cudaFuncAttributes attributes;
    cudaStream_t stream;
    const cudaHostFn_t wait_at_gate = [](void *) {
        while (!is_open)
            usleep(100);
    };
    SUCCEEDS(cudaFuncGetAttributes(&attributes, idle));
    SUCCEEDS(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    SUCCEEDS(cudaLaunchHostFunc(stream, wait_at_gate, nullptr));
    idle<<<1, 1, 0, stream>>>();
    is_open = true;
    finish();
}

static size_t limit()
{
    size_t bytes = 0;
    SUCCEEDS(cudaDeviceGetLimit(&bytes, cudaLimitMallocHeapSize));
    return bytes;
}

// The names

struct alignas(256) wide {
    int value = 7;
};

struct animal {
    __device__ virtual ~animal()
    {
    }
};

struct spider : animal {
    int *legs = new int[8];
    __device__ ~spider() override
    {
        delete[] legs;
    }
};

static __device__ bool is_ours(const void *block, size_t alignment = 16)
{
    return cuddev_heap_owns(cuddev_default_heap(), block) && size_t(block) % alignment == 0;
}

__global__ void use_all_names(unsigned *failures)
{
    const unsigned count = 1 + threadIdx.x % 50;
    int *dirty = static_cast<int *>(malloc(count * sizeof(int)));
    bool sound = is_ours(dirty);
    memset(dirty, 0xff, count * sizeof(int));
    free(dirty);

    int *values = static_cast<int *>(calloc(count, sizeof(int)));
    for (unsigned index = 0; index < count; index++)
        sound &= values[index]++ == 0;
    values = static_cast<int *>(realloc(values, 1000));
    sound &= is_ours(values) && values[count - 1] == 1;
    free(values);

    void *aligned = aligned_alloc(512, 512), *by_nvidia = __nv_aligned_device_malloc(24, 128);
    wide *one = new wide;
    animal *pet = new spider;
    sound &= is_ours(aligned, 512) && is_ours(by_nvidia, 128) && is_ours(pet);
    sound &= is_ours(one, alignof(wide)) && one->value == 7;
    delete pet;
    delete one;
    free(by_nvidia);
    cuddev_free(cuddev_default_heap(), aligned);
    free(cuddev_malloc(cuddev_default_heap(), 40));
    free(NULL);
    if (!sound)
        *failures = 1;
}

static void names()
{
    unsigned *failures = visible<unsigned>();
    use_all_names<<<8, 256>>>(failures);
    const cuddev_heap_stats stats = default_stats();
    EXPECT(*failures == 0);
    EXPECT(stats.live_blocks == 0 && stats.faults == 0);
    EXPECT(cuddev_heap_destroy(cuddev_default_heap()) == CUDDEV_ERROR_INVALID_ARGUMENT);
    EXPECT(allocated(16) != NULL);
}

// The ways to launch

struct request {
    void **block = visible<void *>();
    size_t bytes = 100;
    void *arguments[2] = {&block, &bytes};

    void expect_served() const
    {
        finish();
        EXPECT(*block != NULL);
        EXPECT(default_stats().live_blocks == 1);
    }
};

static void by_function()
{
    request asked;
    SUCCEEDS(cudaLaunchKernel((void *)allocate, 1, 1, asked.arguments));
    asked.expect_served();
}

static void cooperative()
{
    request asked;
    SUCCEEDS(cudaLaunchCooperativeKernel((void *)allocate, 1, 1, asked.arguments));
    asked.expect_served();
}

static void extended()
{
    request asked;
    cudaLaunchConfig_t launch = {};
    launch.gridDim = launch.blockDim = 1;
    SUCCEEDS(cudaLaunchKernelEx(&launch, allocate, asked.block, asked.bytes));
    asked.expect_served();
}

#define DRIVER(function)                                                                           \
    reinterpret_cast<decltype(&function)>(dlsym(dlopen("libcuda.so.1", RTLD_LAZY), #function))

static void by_driver()
{
    request asked;
    cudaFunction_t function;
    SUCCEEDS(cudaGetFuncBySymbol(&function, (void *)allocate));
    EXPECT(DRIVER(cuLaunchKernel)(function, 1, 1, 1, 1, 1, 1, 0, NULL, asked.arguments, NULL) == 0);
    asked.expect_served();
}

static void run_graph(cudaGraph_t graph)
{
    cudaGraphExec_t runnable;
    SUCCEEDS(cudaGraphInstantiate(&runnable, graph));
    SUCCEEDS(cudaGraphLaunch(runnable, NULL));
}

static void graph_node()
{
    request asked;
    cudaGraph_t graph;
    cudaGraphNode_t node;
    const cudaKernelNodeParams kernel = {(void *)allocate, 1, 1, 0, asked.arguments, NULL};
    SUCCEEDS(cudaGraphCreate(&graph, 0));
    SUCCEEDS(cudaGraphAddKernelNode(&node, graph, NULL, 0, &kernel));
    run_graph(graph);
    asked.expect_served();
}

static void generic_node()
{
    request asked;
    cudaGraph_t graph;
    cudaGraphNode_t node;
    cudaGraphNodeParams any = {cudaGraphNodeTypeKernel};
    any.kernel.func = (void *)allocate;
    any.kernel.gridDim = any.kernel.blockDim = dim3(1);
    any.kernel.kernelParams = asked.arguments;
    SUCCEEDS(cudaGraphCreate(&graph, 0));
#if CUDART_VERSION >= 13000
    SUCCEEDS(cudaGraphAddNode(&node, graph, NULL, NULL, 0, &any));
#else
    SUCCEEDS(cudaGraphAddNode(&node, graph, NULL, 0, &any));
#endif
    run_graph(graph);
    asked.expect_served();
}

// A blocking stream in the global mode is the strictest capture that there is.
static cudaGraph_t captured(const request &asked)
{
    cudaStream_t stream;
    cudaGraph_t graph;
    size_t nodes = 0;
    SUCCEEDS(cudaStreamCreate(&stream));
    SUCCEEDS(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    allocate<<<1, 1, 0, stream>>>(asked.block, asked.bytes);
    SUCCEEDS(cudaStreamEndCapture(stream, &graph));
    SUCCEEDS(cudaGraphGetNodes(graph, NULL, &nodes));
    EXPECT(nodes == 1);
    return graph;
}

static void capture()
{
    request asked;
    run_graph(captured(asked));
    asked.expect_served();
}

static void threads()
{
    pthread_t all[8];
    for (pthread_t &each : all)
        pthread_create(
            &each, NULL, [](void *) { return allocated(64); }, NULL);
    for (pthread_t each : all)
        pthread_join(each, NULL);
    EXPECT(default_stats().live_blocks == 8);
}

static void *const from_constructor = getenv("AT_START") && has_gpu() ? allocated(32) : NULL;

static void constructor()
{
    EXPECT(from_constructor != NULL);
    EXPECT(default_stats().live_blocks == 1);
}

// The life of the heap

static void no_launch()
{
    unsigned flags = 0;
    int active = 1;
    EXPECT(DRIVER(cuDevicePrimaryCtxGetState)(0, &flags, &active) == 0 && active == 0);
}

static void reset()
{
    for (int round = 0; round < 3; round++) {
        EXPECT(limit() == 8 * MIB);
        SUCCEEDS(cudaDeviceSetLimit(cudaLimitMallocHeapSize, (100 << round) * MIB));
        EXPECT(allocated((100 << round) * MIB) != NULL);
        EXPECT(default_stats().live_blocks == 1);
        SUCCEEDS(cudaDeviceReset());
    }
}

// Such a handle outlives its context.
static CUfunction lasting_handle()
{
    cudaKernel_t kernel;
    SUCCEEDS(cudaGetKernel(&kernel, (void *)allocate));
    return reinterpret_cast<CUfunction>(kernel);
}

static void by_driver_after_reset()
{
    const CUfunction kernel = lasting_handle();
    for (int round = 0; round < 2; round++) {
        SUCCEEDS(cudaDeviceReset());
        request asked;
        EXPECT(DRIVER(cuLaunchKernel)(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, asked.arguments, NULL) ==
               0);
        asked.expect_served();
    }
}

// No hook sees this context being made.
static void in_unseen_context()
{
    const CUfunction kernel = lasting_handle();
    const auto create = reinterpret_cast<CUresult (*)(CUcontext *, unsigned, CUdevice)>(
        dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "cuCtxCreate_v2"));
    CUcontext own;
    EXPECT(create(&own, 0, 0) == 0);
    request asked;
    EXPECT(DRIVER(cuLaunchKernel)(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, asked.arguments, NULL) == 0);
    EXPECT(cudaDeviceSynchronize() == cudaErrorAssert);
}

static void each_device()
{
    int count = 0;
    SUCCEEDS(cudaGetDeviceCount(&count));
    for (int visit = 0; visit < 2 * count; visit++) {
        SUCCEEDS(cudaSetDevice(visit % count));
        cudaPointerAttributes where;
        SUCCEEDS(cudaPointerGetAttributes(&where, allocated(16)));
        EXPECT(where.device == visit % count);
        EXPECT(default_stats().live_blocks == size_t(1 + visit / count));
    }
}

// A context of the program's own has its own memory, and so its own heap.
static void own_context()
{
    const auto create = reinterpret_cast<CUresult (*)(CUcontext *, unsigned, CUdevice)>(
        dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "cuCtxCreate_v2"));
    CUcontext primary, own;
    EXPECT(allocated(16) != NULL && allocated(16) != NULL);
    EXPECT(DRIVER(cuCtxGetCurrent)(&primary) == 0 && create(&own, 0, 0) == 0);
    EXPECT(allocated(16) != NULL && default_stats().live_blocks == 1);
    EXPECT(DRIVER(cuCtxSetCurrent)(primary) == 0);
    EXPECT(allocated(16) != NULL && default_stats().live_blocks == 3);
}

// A green context is a share of the primary one.
static void green_context()
{
    CUdevResource all;
    CUdevResourceDesc description;
    CUgreenCtx green;
    CUcontext context;
    EXPECT(allocated(16) != NULL);
    EXPECT(DRIVER(cuDeviceGetDevResource)(0, &all, CU_DEV_RESOURCE_TYPE_SM) == 0);
    EXPECT(DRIVER(cuDevResourceGenerateDesc)(&description, &all, 1) == 0);
    EXPECT(DRIVER(cuGreenCtxCreate)(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM) == 0);
    EXPECT(DRIVER(cuCtxFromGreenCtx)(&context, green) == 0);
    EXPECT(DRIVER(cuCtxSetCurrent)(context) == 0);
    EXPECT(allocated(16) != NULL && default_stats().live_blocks == 2);
}

static void keeps_last_error()
{
    void **block = visible<void *>();
    EXPECT(cudaSetDevice(-1) == cudaErrorInvalidDevice);
    allocate<<<1, 1>>>(block, 16);
    EXPECT(cudaGetLastError() == cudaErrorInvalidDevice);
    finish();
    EXPECT(*block != NULL);
}

// Its size

static size_t free_memory()
{
    size_t available = 0, total = 0;
    SUCCEEDS(cudaMemGetInfo(&available, &total));
    return available;
}

// The heap is large, so that other programs on the GPU matter little.
static void reserved_once()
{
    const size_t before = free_memory();
    const size_t bytes = min(before / 8 / MIB, size_t(16000)) * MIB;
    SUCCEEDS(cudaDeviceSetLimit(cudaLimitMallocHeapSize, bytes));
    EXPECT(allocated(bytes) != NULL);
    EXPECT(limit() == bytes);
    EXPECT(before - free_memory() < bytes * 7 / 4);
}

static void late_limit()
{
    request asked;
    asked.bytes = 200 * MIB;
    idle<<<1, 1>>>();
    const cudaGraph_t graph = captured(asked);
    SUCCEEDS(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 256 * MIB));
    run_graph(graph);
    finish();
    EXPECT(*asked.block != NULL);

    EXPECT(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 512 * MIB) == cudaErrorInvalidValue);
    EXPECT(cudaGetLastError() == cudaErrorInvalidValue);
    EXPECT(limit() == 256 * MIB);
    asked.expect_served();
}

static void size_is()
{
    SUCCEEDS(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 * MIB));
    EXPECT(limit() == number * MIB);
    EXPECT(allocated(number * MIB * 9 / 10) != NULL && allocated(number * MIB / 5) == NULL);
}

__global__ void allocate_many(size_t bytes, unsigned count, unsigned *refused)
{
    if (blockIdx.x * blockDim.x + threadIdx.x < count && malloc(bytes) == NULL)
        *refused = 1;
}

// These sizes waste the most here, and the least in CUDA's heap.
static void fits()
{
    SUCCEEDS(cudaDeviceSetLimit(cudaLimitMallocHeapSize, number * MIB));
    unsigned *refused = visible<unsigned>();
    const size_t capacity = default_stats().capacity_bytes;
    for (size_t bytes : {4097, 8193, 16385, 20481, 32769, 65537, 131073, 3000000}) {
        const unsigned count = cudas_capacity(bytes);
        allocate_many<<<count / 64 + 1, 64>>>(bytes, count, refused);
        finish();
        EXPECT(count != 0 && *refused == 0);
        // They would have fitted with no growth, for which the device may have no room.
        EXPECT(default_stats().used_bytes <= capacity);
        EXPECT(cuddev_heap_reset(cuddev_default_heap(), NULL) == CUDDEV_OK);
    }
}

static void take_two_gibibytes()
{
    unsigned *refused = visible<unsigned>();
    allocate_many<<<4096, 256>>>(2048, 1 << 20, refused);
    EXPECT(default_stats().used_bytes == 2048 * MIB && *refused == 0);
}

static void grows_and_is_trimmed()
{
    take_two_gibibytes();
    EXPECT(limit() == 8 * MIB);
    EXPECT(cuddev_heap_reset(cuddev_default_heap(), NULL) == CUDDEV_OK);
    EXPECT(cuddev_heap_trim(cuddev_default_heap(), 0) == CUDDEV_OK);
    EXPECT(default_stats().capacity_bytes == 2 * MIB);
    take_two_gibibytes();
}

__global__ void allocate_each(void **blocks, size_t bytes, unsigned *refused)
{
    if ((blocks[blockIdx.x * blockDim.x + threadIdx.x] = malloc(bytes)) == NULL)
        *refused = 1;
}

__global__ void keep_one_in_16(void **blocks)
{
    if (threadIdx.x % 16 != 0)
        free(blocks[blockIdx.x * blockDim.x + threadIdx.x]);
}

// The survivors pin pages that no later size can use. CUDA's heap of this limit serves them all.
static void survivors()
{
    SUCCEEDS(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 128 * MIB));
    unsigned *refused = visible<unsigned>();
    void **blocks = visible<void *>(16384);
    for (size_t bytes = 4096; bytes <= 20480; bytes += bytes / 5) {
        const unsigned grid = unsigned(48 * MIB / bytes / 32);
        allocate_each<<<grid, 32>>>(blocks, bytes, refused);
        keep_one_in_16<<<grid, 32>>>(blocks);
    }
    finish();
    EXPECT(*refused == 0);
}

static bool has_memory(const void *block)
{
    CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MAPPED;
    unsigned is_mapped = 0;
    void *value = &is_mapped;
    EXPECT(DRIVER(cuPointerGetAttributes)(1, &attribute, &value, CUdeviceptr(block)) == 0);
    return is_mapped != 0;
}

// The second reset is one that no hook sees.
static void memory_goes_with_the_context()
{
    const void *block = allocated(500 * MIB);
    EXPECT(has_memory(block));
    SUCCEEDS(cudaDeviceReset());
    EXPECT(!has_memory(block));

    block = allocated(500 * MIB);
    EXPECT(has_memory(block) && DRIVER(cuDevicePrimaryCtxReset_v2)(0) == 0);
    for (int naps = 0; naps < 300 && has_memory(block); naps++)
        usleep(100000);
    EXPECT(!has_memory(block));
}

static void ends_while_growing()
{
    unsigned *refused = visible<unsigned>();
    allocate_many<<<4096, 256>>>(2048, 1 << 20, refused);
    SUCCEEDS(cudaDeviceReset());
    refused = visible<unsigned>();
    allocate_many<<<4096, 256>>>(2048, 1 << 20, refused);
}

static void grows_after_a_fork()
{
    idle<<<1, 1>>>();
    const pid_t child = fork();
    if (child == 0)
        exit(0);
    take_two_gibibytes();
    int status = -1;
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

static void no_heap()
{
    EXPECT(allocated(16) == NULL);
    EXPECT(cuddev_default_heap() == NULL);
}

// The stack

// It allocates at its deepest, when its own frames leave less than 200 bytes of the limit.
__device__ __noinline__ unsigned descend(size_t top, size_t limit, size_t bytes)
{
    volatile char here = 0;
    const size_t depth = top - __cvta_generic_to_local(const_cast<char *>(&here));
    if (depth + 200 < limit)
        return descend(top, limit, bytes) + here;
    void *volatile block = malloc(bytes);
    free(block);
    return block == NULL;
}

__global__ void recurse(size_t limit, unsigned *refused)
{
    volatile char top = 0;
    const size_t bytes = size_t(16) << threadIdx.x % 13;
    if (descend(__cvta_generic_to_local(const_cast<char *>(&top)), limit, bytes) + top != 0)
        *refused = 1;
}

static void recurse_to(size_t expected_limit)
{
    unsigned *refused = visible<unsigned>();
    recurse<<<8, 64>>>(expected_limit, refused);
    finish();
    size_t bytes = 0;
    SUCCEEDS(cudaDeviceGetLimit(&bytes, cudaLimitStackSize));
    EXPECT(*refused == 0 && bytes == expected_limit);
}

static void recursion()
{
    recurse_to(1024);
    SUCCEEDS(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
    recurse_to(4096);
    EXPECT(DRIVER(cuCtxSetLimit)(CU_LIMIT_STACK_SIZE, 6000) == 0);
    recurse_to(6000);
    SUCCEEDS(cudaDeviceReset());
    SUCCEEDS(cudaDeviceSetLimit(cudaLimitStackSize, 2048));
    recurse_to(2048);
}

// Beside CUDA's heap

__global__ void release_all(void **blocks, unsigned count)
{
    for (unsigned index = threadIdx.x; index < count; index += blockDim.x)
        free(blocks[index]);
}

// A round takes most of CUDA's heap, so the next is refused unless its blocks have come back.
struct mixed_rounds {
    size_t bytes;
    unsigned count;
    void **blocks = visible<void *>(count);
    unsigned *refused = visible<unsigned>();

    void queue(int rounds, cudaStream_t stream = NULL) const
    {
        for (int round = 0; round < rounds; round++) {
            cudas_allocate(blocks, bytes, count, refused, stream);
            release_all<<<1, 256, 0, stream>>>(blocks, count);
        }
    }

    void expect_served() const
    {
        finish();
        EXPECT(*refused == 0);
    }
};

static void cudas_block_goes_back()
{
    const mixed_rounds rounds = {6 * MIB, 1};
    rounds.queue(3);
    rounds.expect_served();
    rounds.queue(100);
    rounds.expect_served();
}

// So many overflow the queue's slots, and the large block fits only if those have come back too.
static void many_go_back()
{
    SUCCEEDS(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 32 * MIB));
    const mixed_rounds small = {1, 200000}, large = {29 * MIB, 1};
    small.queue(1);
    large.queue(1);
    small.expect_served();
    large.expect_served();
}

__global__ void await_host(const volatile int *go)
{
    while (*go == 0)
        continue;
}

// The first drain follows a kernel that cannot end until its launch has returned.
static void drain_waits_for_no_kernel()
{
    int *go = visible<int>();
    request asked;
    cudaFunction_t function;
    // Through the driver, so that no drain follows this one.
    SUCCEEDS(cudaGetFuncBySymbol(&function, cudas_kernel()));
    EXPECT(DRIVER(cuLaunchKernel)(function, 1, 1, 1, 1, 1, 1, 0, NULL, asked.arguments, NULL) == 0);
    await_host<<<1, 1>>>(go);
    *static_cast<volatile int *>(go) = 1;
    finish();
}

static void goes_back_late()
{
    for (int launch = 0; launch < 200; launch++)
        release_all<<<1, 1>>>(NULL, 0);
    EXPECT(cuddev_heap_reset(cuddev_default_heap(), NULL) == CUDDEV_OK);
    const mixed_rounds rounds = {6 * MIB, 1};
    rounds.queue(3);
    rounds.expect_served();
}

static void goes_back_in_a_graph()
{
    const mixed_rounds rounds = {6 * MIB, 1};
    cudaStream_t stream;
    cudaGraph_t graph;
    SUCCEEDS(cudaStreamCreate(&stream));
    SUCCEEDS(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    rounds.queue(1, stream);
    // The stream's last node is still the program's own.
    cudaStreamCaptureStatus status;
    const cudaGraphNode_t *last = NULL;
    size_t count = 0;
    cudaKernelNodeParams kernel;
#if CUDART_VERSION >= 13000
    SUCCEEDS(cudaStreamGetCaptureInfo(stream, &status, NULL, NULL, &last, NULL, &count));
#else
    SUCCEEDS(cudaStreamGetCaptureInfo(stream, &status, NULL, NULL, &last, &count));
#endif
    SUCCEEDS(cudaGraphKernelNodeGetParams(last[0], &kernel));
    EXPECT(count == 1 && kernel.func == (void *)release_all);
    SUCCEEDS(cudaStreamEndCapture(stream, &graph));
    for (int replay = 0; replay < 3; replay++)
        run_graph(graph);
    rounds.expect_served();
}

static void ours_goes_to_cuda()
{
    while (void *block = allocated(100000))
        cudas_release(block);
}

// Misuse

__global__ void release_each(uint4 *items)
{
    free(&items[blockIdx.x * blockDim.x + threadIdx.x]);
}

static void stray_pointers()
{
    const unsigned count = 100 * 256;
    uint4 *items = visible<uint4>(count);
    release_each<<<count / 256, 256>>>(items);
    EXPECT(default_stats().faults == count);
    for (unsigned index = 0; index < count; index++)
        EXPECT((items[index].x | items[index].y | items[index].z | items[index].w) == 0);
}

__global__ void trust_malloc(size_t bytes)
{
    *static_cast<volatile int *>(malloc(bytes)) = 1;
}

// Neither the crash nor the abrupt end may lose the notice.
static void crashes_on_null()
{
    trust_malloc<<<64, 256>>>(TOO_MUCH);
    EXPECT(cudaDeviceSynchronize() != cudaSuccess);
    _Exit(0);
}

static void frees_a_large_block_twice()
{
    void *block = allocated(MIB);
    release<<<1, 1>>>(block);
    release<<<1, 1>>>(block);
    finish();
}

// It leaks 100 and 23 bytes, and is refused a TiB.
static void careless()
{
    EXPECT(allocated(100) != NULL && allocated(23) != NULL && allocated(TOO_MUCH) == NULL);
}

static void careless_then_reset()
{
    careless();
    SUCCEEDS(cudaDeviceReset());
}

__global__ void crash()
{
    __trap();
}

static void crashes()
{
    crash<<<1, 1>>>();
    EXPECT(cudaDeviceSynchronize() != cudaSuccess);
}

static void double_free()
{
    void *block = allocated(50);
    release<<<1, 1>>>(block);
    release<<<1, 1>>>(block);
}

// clang-format off
#define CASE(function) {#function, function}
// clang-format on

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)();
    } cases[] = {
        CASE(names),
        CASE(by_function),
        CASE(cooperative),
        CASE(extended),
        CASE(by_driver),
        CASE(graph_node),
        CASE(generic_node),
        CASE(capture),
        CASE(threads),
        CASE(constructor),
        CASE(no_launch),
        CASE(reset),
        CASE(by_driver_after_reset),
        CASE(in_unseen_context),
        CASE(each_device),
        CASE(own_context),
        CASE(green_context),
        CASE(keeps_last_error),
        CASE(reserved_once),
        CASE(late_limit),
        CASE(size_is),
        CASE(fits),
        CASE(grows_and_is_trimmed),
        CASE(survivors),
        CASE(memory_goes_with_the_context),
        CASE(ends_while_growing),
        CASE(grows_after_a_fork),
        CASE(no_heap),
        CASE(recursion),
        CASE(cudas_block_goes_back),
        CASE(many_go_back),
        CASE(goes_back_late),
        CASE(drain_waits_for_no_kernel),
        CASE(goes_back_in_a_graph),
        CASE(launch_behind_a_gate),
        CASE(ours_goes_to_cuda),
        CASE(stray_pointers),
        CASE(crashes_on_null),
        CASE(frees_a_large_block_twice),
        CASE(careless),
        CASE(careless_then_reset),
        CASE(double_free),
        CASE(crashes),
    };
    if (!has_gpu()) {
        // A launch must fail as it always did.
        idle<<<1, 1>>>();
        EXPECT(cudaGetLastError() != cudaSuccess);
        puts("no GPU");
        return 77;
    }
    number = count > 2 ? strtoul(arguments[2], NULL, 10) : 0;
    for (const auto &each : cases) {
        if (count > 1 && strcmp(arguments[1], each.name) == 0) {
            each.run();
            return 0;
        }
    }
    EXPECT(!"the name of a case");
}
