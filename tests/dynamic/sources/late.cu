// Small libraries for late.sh. PART says which one this is.
#include "../histories/operations.h"
#include "base.cuh"

#include <cuddev/dynamic.h>
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define TOOLS 1
#define HOOK 2
#define HEAVY 3
#define BOUNDED 4
#define STRANGER 5
#define POINTS 6
#define FOLLOWS 7
#define DEFINES_CLASS 8
#define MAKES_OBJECT 9
#define OTHER_TYPE 10
#define RELAY 11

#ifndef PART
#define PART TOOLS
#endif

struct triple {
    short parts[3];
};

// A pointer of each kind of prototype, and one to a kernel.
struct pointers {
    void (*plain)();
    int (*numbers)(char, double);
    triple (*structures)(triple, float4);
    void (*kernel)(int *);
};

extern __device__ pointers published;
extern __device__ int trail;
extern __device__ int (*adder)(double, double);

namespace geometry
{
struct disc : shape {
    __device__ int area() const override;
};
} // namespace geometry

extern __device__ const shape *newest;

#if PART == TOOLS

// What has been taken since the first rounds. A leak of 100 bytes a round would show in 1,000.
STEP(growth)
{
    enum { WARM_ROUNDS = 20, HOST_SLACK = 65536 };
    static long rounds, host_before, device_before;
    size_t free_bytes = 0, all_bytes = 0;
    if (getenv("COUNT_DEVICE_MEMORY") != nullptr)
        TRY(cudaMemGetInfo(&free_bytes, &all_bytes));
    const struct mallinfo2 heap = mallinfo2();
    const long host = long(heap.uordblks + heap.hblkhd), device = long(all_bytes - free_bytes);
    if (++rounds == WARM_ROUNDS) {
        host_before = host;
        device_before = device;
    }
    if (rounds < WARM_ROUNDS || (host <= host_before + HOST_SLACK && device <= device_before))
        return 0;
    return printf("after %ld rounds: host %+ld, device %+ld\n", rounds, host - host_before,
                  device - device_before);
}

static __global__ void give_three(int *out)
{
    *out = 3;
}

static void *open_soon(void *)
{
    const char *delay = getenv("OPEN_DELAY");
    usleep(delay != nullptr ? useconds_t(strtol(delay, nullptr, 10)) : 0);
    return dlopen("./libat-start.so", RTLD_NOW);
}

STEP(first_link_beside_constructor)
{
    pthread_t opener;
    void *opened = nullptr;
    TRY(cudaFree(nullptr));
    pthread_create(&opener, nullptr, open_soon, nullptr);
    const int result = RESULT_OF(give_three);
    pthread_join(opener, &opened);
    return opened != nullptr ? result : -1;
}

STEP(expect)
{
    const cuddev_status status = cuddev_dynamic_expect(getenv("EXPECT"));
    if (status != CUDDEV_OK)
        puts(cuddev_dynamic_last_error());
    return -int(status != CUDDEV_OK);
}

#elif PART == HOOK

__device__ int hook(int value)
{
    return value * 9;
}

#elif PART == HEAVY

__device__ unsigned factor = 1;

__device__ unsigned needs_many_registers(unsigned value)
{
    return heavy(value, &factor);
}

#elif PART == BOUNDED

__device__ unsigned needs_many_registers(unsigned value);

static __global__ void __launch_bounds__(1024, 2) bounded(int *out)
{
    *out = needs_many_registers(5) != 5;
}

static __global__ void unbounded(int *out)
{
    *out = 2 * (needs_many_registers(5) != 5);
}

STEP(bounded)
{
    return RESULT_OF(bounded);
}

STEP(unbounded)
{
    return RESULT_OF(unbounded);
}

#elif PART == STRANGER

// It shares no library with its other builds, so objects go by the environment.
static __constant__ int table[WORDS] = {VALUE};

#ifdef OTHER_METHOD
#define shape other_shape
#define AREA double
struct other_shape {
    __device__ virtual double area() const = 0;
};
#else
#define AREA int
#endif

namespace
{
struct own_shape : shape {
    __device__ AREA area() const override
    {
        return table[threadIdx.x];
    }
};
} // namespace

static __device__ const shape *own;

static __global__ void make(int *out)
{
    own = new own_shape;
    *out = 0;
}

static __global__ void measure(int *out, const shape *given)
{
    *out = int(given->area()) * 10 + table[threadIdx.x];
}

STEP(make)
{
    const int result = RESULT_OF(make);
    void *object = nullptr;
    char text[32];
    TRY(cudaMemcpyFromSymbol(static_cast<void *>(&object), own, sizeof object));
    snprintf(text, sizeof text, "%p", object);
    return setenv("OBJECT", text, 1) + result;
}

STEP(measure)
{
    const char *text = getenv("OBJECT");
    void *object = nullptr;
    if (text != nullptr)
        sscanf(text, "%p", &object);
    return result_of([object](int *out) { measure<<<1, 1>>>(out, static_cast<shape *>(object)); });
}

#elif PART == POINTS

// Its own kernels call through no pointer, and launch nothing.
__device__ pointers published;
__device__ int trail;

template <int digit> __device__ __noinline__ int callee()
{
    return trail = trail * 10 + digit;
}

static __device__ void plain()
{
    callee<1>();
}

__device__ int numbers(char, double)
{
    return callee<2>();
}

static __device__ triple structures(triple given, float4)
{
    given.parts[2] = short(callee<3>());
    return given;
}

static __global__ void child(int *out)
{
    *out = callee<4>();
}

static __global__ void publish(int *out)
{
    published = {plain, numbers, structures, child};
    *out = 0;
}

STEP(publish)
{
    return RESULT_OF(publish);
}

#elif PART == FOLLOWS

static __global__ void follow(int *out)
{
    published.plain();
    published.numbers(1, 2);
    if (published.structures({}, {}).parts[2] == trail)
        published.kernel<<<1, 1>>>(out);
}

STEP(follow)
{
    return RESULT_OF(follow);
}

#elif PART == DEFINES_CLASS

// It makes no object, and so has no vtable.
__device__ const shape *newest;

__device__ int geometry::disc::area() const
{
    return 314;
}

static __global__ void measure(int *out)
{
    *out = newest->area();
}

STEP(measure)
{
    return RESULT_OF(measure);
}

#elif PART == MAKES_OBJECT

static __global__ void make(int *out)
{
    free(const_cast<shape *>(newest));
    newest = new geometry::disc;
    *out = 0;
}

STEP(make)
{
    return RESULT_OF(make);
}

#elif PART == OTHER_TYPE

// No kernel of libbase has shared memory for it.
static __device__ int through_shared(double first, double second)
{
    __shared__ volatile double sums[32];
    sums[threadIdx.x] = first + second;
    return int(sums[0]);
}

static __global__ void publish(int *out)
{
    adder = through_shared;
    *out = 0;
}

static __global__ void follow(int *out)
{
    *out = adder(3, 4);
}

STEP(publish)
{
    return RESULT_OF(publish);
}

STEP(follow)
{
    return RESULT_OF(follow);
}

#elif PART == RELAY

__device__ int (*adder)(double, double);

namespace
{
struct forwarder : shape {
    __device__ int area() const override
    {
        return adder(3, 4);
    }
};
} // namespace

static __global__ void add_forwarder(int *out)
{
    add_shape(new forwarder);
    *out = 0;
}

STEP(add_forwarder)
{
    return RESULT_OF(add_forwarder);
}

#endif
