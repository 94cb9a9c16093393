// A library or a plugin. Several are made from its one object.
#include "check.cuh"

#define EXPORTED extern "C" __attribute__((visibility("default")))

struct alignas(64) item {
    int value = 42;
};

static __global__ void make(item **made)
{
    *made = new item;
}

static __global__ void unmake(item *made, int *value)
{
    *value = made->value;
    delete made;
}

EXPORTED void *part_make()
{
    item **made = visible<item *>();
    make<<<1, 1>>>(made);
    finish();
    EXPECT(*made != NULL);
    return *made;
}

EXPORTED void part_unmake(void *made)
{
    int *value = visible<int>();
    unmake<<<1, 1>>>(static_cast<item *>(made), value);
    finish();
    EXPECT(*value == 42);
}

// For another binary to launch.
EXPORTED const void *part_kernel()
{
    return reinterpret_cast<const void *>(make);
}

EXPORTED void part_expect_live(size_t blocks)
{
    EXPECT(default_stats().live_blocks == blocks && default_stats().faults == 0);
}

EXPORTED bool part_has_gpu()
{
    return has_gpu();
}
