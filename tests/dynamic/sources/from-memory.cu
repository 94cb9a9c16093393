// The code of the modules in tests/dynamic/modules.sh. A macro chooses each.
#ifdef WRONG_RHS
extern "C" __device__ int rhs(int value, double more)
{
    return value + int(more);
}
#else
#include "physics.cuh"
#endif

#ifdef WORK
__device__ int offset = 100;
__managed__ int total;

extern "C" __global__ void work(int *out, int value)
{
    *out = scaled(counted(value)) + offset;
}

extern "C" __global__ void add_to_total(int *out, int value)
{
    *out = total += value;
}
#endif

#ifdef POINTER
static __device__ int negate(int value)
{
    return 1000 - value;
}

extern "C" __global__ void install(int *out, int value)
{
    operation = negate;
    *out = value;
}
#endif

#ifdef LOOK_UP
// So that the library's constants may lie elsewhere in this bank.
__constant__ int one[3] = {1};

extern "C" __global__ void look_up(int *out, int index)
{
    *out = scaled(*place_in_table(index)) + one[0];
}
#endif

#ifdef RHS
extern "C" __device__ int rhs(int value)
{
    return value + RHS;
}

extern "C" __global__ void through_solver(int *out, int value)
{
    *out = twice_rhs(value);
}
#endif

#ifdef CALLER
extern "C" __global__ void caller(int *out, int value)
{
    *out = twice_rhs(value);
}
#endif

#ifdef CHILD
static __global__ void child(int *out, int value)
{
    *out = counted(value);
}

extern "C" __global__ void parent(int *out, int value)
{
    child<<<1, 1>>>(out, value);
}
#endif

#ifdef MISSING
extern "C" __device__ int absent(int value);

extern "C" __device__ int rhs(int value)
{
    return absent(value);
}
#endif

#ifdef TWICE
extern "C" __device__ int scaled(int value)
{
    return value;
}
#endif

#ifdef TINY
// Flushed to zero only with -ftz.
extern "C" __global__ void halve_tiny(int *out, int value)
{
    *out = __float_as_int(__int_as_float(counted(value)) * 0.5F);
}
#endif

#ifdef HEAP
// CUDA's own heap has 8 MiB.
extern "C" __global__ void allocate(int *out, int mebibytes)
{
    char *volatile block = static_cast<char *>(malloc(size_t(mebibytes) << 20));
    *out = block != nullptr;
    free(block);
}
#endif
