// Changes the library's state from both sides. With -DPRIVATE, each side must see only its own.
#include "check.cuh"

#ifndef ENTRY
#define ENTRY main
#else
extern "C" int ENTRY();
#endif

extern __device__ int hits;
#ifdef MANAGED
extern __managed__ int last;
#endif
__device__ int bump();
extern "C" int bump_in_library();
extern "C" int set_step(int value);
extern "C" int hits_in_library();

static __global__ void bump_kernel(int *value)
{
    *value = bump();
}

static __global__ void read_kernel(int *value)
{
    *value = hits;
}

static int bump_here()
{
    return result_of(0, [](int *value) { bump_kernel<<<1, 1>>>(value); });
}

int ENTRY()
{
    EXPECT(bump_here(), 101);
    EXPECT(set_step(10), 0);
#ifdef PRIVATE
    EXPECT(bump_in_library(), 1001);
    EXPECT(bump_here(), 202);
    EXPECT(hits_in_library(), 10);
    EXPECT(result_of(0, [](int *value) { read_kernel<<<1, 1>>>(value); }), 2);
#else
    EXPECT(bump_in_library(), 1102);
    EXPECT(bump_here(), 2103);
    EXPECT(hits_in_library(), 21);
    EXPECT(result_of(0, [](int *value) { read_kernel<<<1, 1>>>(value); }), 21);
#endif
    const int reset = 40;
    EXPECT(cudaMemcpyToSymbol(hits, &reset, sizeof reset), 0);
    EXPECT(bump_here() / 100, result_of(0, [](int *value) { read_kernel<<<1, 1>>>(value); }));
    EXPECT(bump_here() / 100 > reset, true);
#ifdef MANAGED
    EXPECT(last, result_of(0, [](int *value) { read_kernel<<<1, 1>>>(value); }));
#endif
    return 0;
}
