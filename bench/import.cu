// With -DLIBRARY a small function, and without it a program that times calls of it.
__device__ unsigned step(unsigned value);

#ifdef LIBRARY
__device__ unsigned step(unsigned value)
{
    return (value ^ value >> 7) * 2654435761U;
}
#else
#include "timing.cuh"

static __global__ void run(unsigned *values)
{
    const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned value = index;
    for (int call = 0; call < 1000; call++)
        value = step(value);
    values[index] = value;
}

int main(int argc, char **)
{
    if (argc > 1)
        return 0;
    const unsigned threads = 1U << 22;
    const device_array<unsigned> values(threads);
    std::vector<double> seconds(21);
    for (double &each : seconds)
        each = seconds_on_device([&] { run<<<threads / 256, 256>>>(values.get()); });

    unsigned expected = threads - 1;
    for (int call = 0; call < 1000; call++)
        expected = (expected ^ expected >> 7) * 2654435761U;
    if (values.read(threads - 1) != expected)
        stop("the function gave a wrong result");
    std::printf("%.3f\n", median(seconds) * 1000);
}
#endif
