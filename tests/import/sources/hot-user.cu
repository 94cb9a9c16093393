// -DFUNCTION: the code is relocatable. -DTYPED: the import knew the types of plain(). -DHEADER:
// all.
#include "check.cuh"
#include "hot.cuh"

#ifdef FUNCTION
extern __device__ int bias;

static __global__ void kernel(int *value)
{
    *value = hot_function(*value) + bias;
}
#endif

static void launch_by_address(int *value)
{
    pair both = {2.5F, 3};
    void *arguments[] = {&value, &both};
    cudaLaunchKernel(reinterpret_cast<const void *>(by_value), 1, 1, arguments, 0, nullptr);
}

int main()
{
    EXPECT(result_of(4, launch_by_address), 13);
    EXPECT(result_of(4, [](int *value) { mangled<<<1, 1>>>(value, 1.5, 2); }), 8);
#if defined(TYPED) || defined(HEADER)
    EXPECT(result_of(4, [](int *value) { plain<<<1, 1>>>(value, 0.5F, 7); }), 1009);
#endif
#ifdef HEADER
    EXPECT(result_of(4, [](int *value) { by_value<<<1, 1>>>(value, {3.5F, 1}); }), 15);
#endif
#ifdef FUNCTION
    const int new_bias = 100;
    EXPECT(cudaMemcpyToSymbol(bias, &new_bias, sizeof new_bias), 0);
    EXPECT(result_of(4, [](int *value) { kernel<<<1, 1>>>(value); }), 128);
#endif
}
