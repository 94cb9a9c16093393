// Its kernel allocates through device-library.cu, and has a child that allocates too.
#include "check.cuh"

__device__ int *boxed(int value);

__global__ void child(int **boxes)
{
    boxes[1] = new int(2);
}

__global__ void parent(int **boxes)
{
    boxes[0] = boxed(1);
    child<<<1, 1>>>(boxes);
}

int main()
{
    if (!has_gpu()) {
        puts("no GPU");
        return 77;
    }
    int **boxes = visible<int *>(2);
    parent<<<1, 1>>>(boxes);
    finish();
    EXPECT(boxes[0] != NULL && boxes[1] != NULL);
    EXPECT(default_stats().live_blocks == 2);
}
