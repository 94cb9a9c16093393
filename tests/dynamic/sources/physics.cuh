// What libphysics and libsolver offer to modules from memory.
extern __device__ int calls;
extern __constant__ int scale;
extern __device__ int (*operation)(int);

extern "C" __device__ int scaled(int value);
extern "C" __device__ int counted(int value);
extern "C" __device__ const int *place_in_table(int index);

// libsolver calls the first, which only a module defines.
extern "C" __device__ int rhs(int value);
extern "C" __device__ int twice_rhs(int value);
