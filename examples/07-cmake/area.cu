// Measures a triangle twice: in a kernel of its own, and through the library's host function.
#include "../02-test-a-shared-library/geometry.cuh"

#include <cstdio>

static __device__ float area;

static __global__ void measure(point a, point b, point c)
{
    area = signed_area(a, b, c);
}

int main()
{
    const point corners[] = {{0, 0}, {4, 0}, {0, 3}};
    float here = 0;
    measure<<<1, 1>>>(corners[0], corners[1], corners[2]);
    cudaError_t result = cudaGetLastError();
    if (result == cudaSuccess)
        result = cudaMemcpyFromSymbol(&here, area, sizeof here);
    if (result != cudaSuccess) {
        std::fprintf(stderr, "No kernel ran: %s\n", cudaGetErrorString(result));
        return 1;
    }
    std::printf("The area is %g here, and %g in the library.\n", here, polygon_area(corners, 3));
    return 0;
}
