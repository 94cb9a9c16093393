// A solver that is compiled long before its right-hand side is known.
#include "solver.h"

static __global__ void runge_kutta(double *values, int steps)
{
    const double h = 1.0 / steps;
    double y = values[blockIdx.x];
    for (int step = 0; step < steps; step++) {
        const double t = step * h;
        const double a = rhs(t, y), b = rhs(t + h / 2, y + h / 2 * a);
        const double c = rhs(t + h / 2, y + h / 2 * b), d = rhs(t + h, y + h * c);
        y += h / 6 * (a + 2 * b + 2 * c + d);
    }
    values[blockIdx.x] = y;
}

int solve(double *y, int count)
{
    const size_t bytes = count * sizeof *y;
    double *values = nullptr;
    if (cudaMalloc(&values, bytes) == cudaSuccess) {
        cudaMemcpy(values, y, bytes, cudaMemcpyDefault);
        runge_kutta<<<count, 1>>>(values, 1000);
        cudaMemcpy(y, values, bytes, cudaMemcpyDefault);
        cudaFree(values);
    }
    return cudaGetLastError();
}
