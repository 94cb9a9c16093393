// cuddev/heap.hpp under a host compiler: a failure is an exception with the library's message.
#include <cuddev/heap.hpp>

int main()
{
    try {
        const cuddev::heap tiny(1);
    } catch (const cuddev::error &error) {
        std::puts(error.what());
        return error.status() == CUDDEV_ERROR_INVALID_ARGUMENT ? 0 : 1;
    }
    return 1;
}
