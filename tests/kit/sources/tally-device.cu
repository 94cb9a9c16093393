// In place of a square, it returns how often it has been called.
static __device__ unsigned calls;

extern "C" __device__ float tally_square(float)
{
    return float(atomicAdd(&calls, 1) + 1);
}
