// It has no kernel, so nothing is ever launched from the binary that has the flags.
__device__ int *boxed(int value)
{
    return new int(value);
}
