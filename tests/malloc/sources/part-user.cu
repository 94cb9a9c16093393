// A program over the library of part.cu. With a shared runtime, it launches the library's kernel.
#include "check.cuh"

extern "C" {
void *part_make();
const void *part_kernel();
void part_expect_live(size_t blocks);
bool part_has_gpu();
}

__global__ void release(void *block)
{
    free(block);
}

static void *made_by_address()
{
    void **made = visible<void *>();
    void *arguments[] = {&made};
    SUCCEEDS(cudaLaunchKernel(part_kernel(), 1, 1, arguments));
    finish();
    return *made;
}

int main(int count, char **)
{
    if (!part_has_gpu()) {
        puts("no GPU");
        return 77;
    }
    void *block = count > 1 ? made_by_address() : part_make();
    part_expect_live(1);
    release<<<1, 1>>>(block);
    part_expect_live(0);
}
