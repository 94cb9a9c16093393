// The one library that holds NVSHMEM's device code and state, and initialises it.
#include <nvshmem.h>

extern "C" int *start(int count)
{
    nvshmem_init();
    return static_cast<int *>(nvshmem_calloc(count, sizeof(int)));
}

extern "C" void stop(int *memory)
{
    nvshmem_free(memory);
    nvshmem_finalize();
}
