// A static __host__ __device__ method, and with -DCALLER a triple() that calls it.
struct maths {
    static __host__ __device__ int scale(int value);
};

#ifdef CALLER
__device__ int triple(int value)
{
    return maths::scale(value);
}
#else
__host__ __device__ int maths::scale(int value)
{
    return 3 * value;
}
#endif
