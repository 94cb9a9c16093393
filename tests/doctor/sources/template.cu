// A kernel template's instance, and with -DCALLER a program that launches it.
template <class T> __global__ void fill(T *out);

#ifdef CALLER
int main()
{
    fill<int><<<1, 1>>>(nullptr);
}
#else
template <class T> __global__ void fill(T *out)
{
    *out = 1;
}
template __global__ void fill<int>(int *);
#endif
