#include <cuddev.h>
#include <stdio.h>

int main(void)
{
    cuddev_heap *heap;
    cuddev_heap_stats stats;
    const cuddev_status status = cuddev_heap_create(&heap, CUDDEV_HEAP_MIN_BYTES);
    if (status == CUDDEV_ERROR_NO_DRIVER || status == CUDDEV_ERROR_NO_DEVICE) {
        puts("it started, but there is no GPU");
        return 77;
    }
#ifdef CALL_DEVICE_FUNCTION
    cuddev_malloc(heap, 16);
#endif
    return status != CUDDEV_OK || cuddev_heap_reset(heap, NULL) != CUDDEV_OK ||
           cuddev_heap_get_stats(heap, &stats, NULL) != CUDDEV_OK || stats.capacity_bytes == 0 ||
           cuddev_heap_destroy(heap) != CUDDEV_OK;
}
