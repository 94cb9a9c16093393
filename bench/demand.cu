// A program that sets no limit, and takes 2 GiB in its first kernel. demand.sh runs it.
//
//     demand BYTES_IN_BLOCK [SECONDS_TO_IDLE_FIRST]
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <unistd.h>

namespace
{

__device__ unsigned refusals;

__global__ void idle()
{
}

__global__ void take(size_t bytes, size_t count)
{
    if (size_t(blockIdx.x) * blockDim.x + threadIdx.x >= count)
        return;
    char *block = static_cast<char *>(malloc(bytes));
    if (block == nullptr)
        atomicAdd(&refusals, 1);
    else
        block[0] = block[bytes - 1] = 1;
} // NOLINT(clang-analyzer-unix.Malloc): the block is kept

} // namespace

int main(int argc, char **argv)
{
    const size_t bytes = argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 2048;
    const size_t count = (size_t(2) << 30) / bytes;
    if (cudaFree(nullptr) != cudaSuccess) {
        std::fputs("No GPU, so nothing was measured.\n", stderr);
        return 0;
    }
    if (argc > 2) {
        idle<<<1, 1>>>();
        sleep(unsigned(std::strtoul(argv[2], nullptr, 10)));
    }
    // Unless it has idled, this includes making the heap.
    const auto start = std::chrono::steady_clock::now();
    take<<<unsigned((count + 255) / 256), 256>>>(bytes, count);
    unsigned refused = 1;
    cudaMemcpyFromSymbol(&refused, refusals, sizeof refused);
    const std::chrono::duration<double, std::milli> taken =
        std::chrono::steady_clock::now() - start;
    if (refused != 0) {
        std::fputs("A call was refused, or the kernel failed.\n", stderr);
        return 1;
    }
    std::printf("%.1f\n", taken.count());
}
