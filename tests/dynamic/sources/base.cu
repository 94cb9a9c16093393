// The library at the bottom of every graph.
#include "base.cuh"

#ifndef VERSION
#define VERSION 1
#endif

__device__ int counter = 10;
__constant__ int scale = 2;
__managed__ int total = 100;

static __device__ int calls;
static __device__ const shape *shapes[8];
static __device__ int shape_count;

__device__ int add(int amount)
{
    return atomicAdd(&counter, amount * VERSION) + amount * VERSION;
}

__device__ int scaled(int value)
{
    return value * scale;
}

__device__ int count_in_file()
{
    return ++calls;
}

__device__ int count_in_function()
{
    static int count;
    return ++count;
}

__device__ void add_shape(const shape *added)
{
    shapes[shape_count++] = added;
}

__device__ int all_areas()
{
    int sum = 0;
    for (int index = 0; index < shape_count; index++)
        sum += shapes[index]->area();
    return sum;
}

struct square : shape {
    __device__ int area() const override
    {
#ifdef SHARED_IN_VIRTUAL
        __shared__ volatile int side[33];
        side[threadIdx.x] = 3;
        return scaled(side[0] * side[0]);
#else
        return scaled(9);
#endif
    }
};

// Nothing uses these, so a compiler or a linker may leave them out.
static __device__ int unused_in_file;
__device__ int unused_function()
{
    static int count;
    return ++count + unused_in_file;
}

__device__ int (*operation)(int) = scaled;

__global__ void add_hundred(int *out)
{
    *out = add(100);
}

static __global__ void add_one(int *out)
{
    *out = add(1);
}

static __global__ void count_both(int *out)
{
    *out = count_in_file() * 10 + count_in_function();
}

static __global__ void add_square(int *out)
{
    add_shape(new square);
    *out = 0;
}

static __global__ void sum_areas(int *out)
{
    *out = all_areas();
}

static __global__ void operate(int *out)
{
    *out = operation(7);
}

static __global__ void call_hook(int *out)
{
    *out = hook(5);
}

STEP(base_add)
{
    return RESULT_OF(add_one);
}

STEP(base_counts)
{
    return RESULT_OF(count_both);
}

STEP(base_ticket)
{
    return RESULT_OF(take_ticket<int>);
}

STEP(add_square)
{
    return RESULT_OF(add_square);
}

STEP(base_areas)
{
    return RESULT_OF(sum_areas);
}

STEP(base_operate)
{
    return RESULT_OF(operate);
}

STEP(call_hook)
{
    return RESULT_OF(call_hook);
}

STEP(base_counter)
{
    return value_of(counter);
}

STEP(base_total)
{
    return total;
}

STEP(base_scale_5)
{
    return set_to(scale, 5);
}

// More than a kernel may have unless it has asked.
enum { LARGE_SHARED_BYTES = 60000 };

STEP(allow_large_shared)
{
    return -int(cudaFuncSetAttribute(sum_areas, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                     LARGE_SHARED_BYTES));
}

STEP(areas_with_large_shared)
{
    return result_of([](int *out) { sum_areas<<<1, 1, LARGE_SHARED_BYTES>>>(out); });
}

STEP(areas_cooperatively)
{
    return result_of([](int *out) {
        void *arguments[] = {static_cast<void *>(&out)};
        cudaLaunchCooperativeKernel(reinterpret_cast<const void *>(sum_areas), 1, 1, arguments, 0,
                                    nullptr);
    });
}

STEP(capture_areas_often)
{
    cudaStream_t stream = nullptr;
    cudaGraph_t graph = nullptr;
    TRY(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    for (int count = 0; count < 500; count++) {
        TRY(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        sum_areas<<<1, 1, 0, stream>>>(nullptr);
        TRY(cudaStreamEndCapture(stream, &graph));
        TRY(cudaGraphDestroy(graph));
    }
    return 0;
}

STEP(ptx_version)
{
    cudaFuncAttributes attributes = {};
    TRY(cudaFuncGetAttributes(&attributes, sum_areas));
    return attributes.ptxVersion;
}

STEP(reset)
{
    return -int(cudaDeviceReset());
}

STEP(second_device)
{
    return -int(cudaSetDevice(1));
}

STEP(first_device)
{
    return -int(cudaSetDevice(0));
}

STEP(areas_as_handle)
{
    cudaFunction_t function = nullptr;
    return -int(cudaGetFuncBySymbol(&function, reinterpret_cast<const void *>(sum_areas)));
}
