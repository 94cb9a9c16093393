// The library under test. Nothing in it knows that its device code will be imported.
#include "geometry.cuh"

#include <algorithm>
#include <cmath>

__device__ float signed_area(point a, point b, point c)
{
    return ((b.x - a.x) * (c.y - a.y) - (c.x - a.x) * (b.y - a.y)) / 2;
}

static __global__ void sum_fan(const point *corners, int count, float *area)
{
    for (int index = int(threadIdx.x) + 2; index < count; index += int(blockDim.x))
        atomicAdd(area, signed_area(corners[0], corners[index - 1], corners[index]));
}

float polygon_area(const point *corners, int count)
{
    point *shared = nullptr;
    if (cudaMallocManaged(&shared, (count + 1) * sizeof(point)) != cudaSuccess)
        return NAN;
    std::copy_n(corners, count, shared);
    float &sum = shared[count].x = 0;
    sum_fan<<<1, 128>>>(shared, count, &sum);
    const bool ran = cudaGetLastError() == cudaSuccess && cudaDeviceSynchronize() == cudaSuccess;
    const float area = ran ? std::abs(sum) : NAN;
    cudaFree(shared);
    return area;
}
