/* The default heap's handle, size and end, as a program sees them. */
#include "../../host/capture.h"
#include "../abi.h"
#include "homes.h"
#include "settings.h"

#include <cuddev/malloc.h>

cuddev_heap *cuddev_default_heap_versioned(unsigned layout)
{
    if (layout != CUDDEV_HEAP_LAYOUT) {
        error_report(CUDDEV_ERROR_VERSION, DEFAULT_HEAP_CALL,
                     "the program was built for heap layout %u, but the default heap of libcuddev "
                     "%s has layout %d",
                     layout, cuddev_version(), CUDDEV_HEAP_LAYOUT);
        return NULL;
    }
    cuddev_heap *heap = NULL;
    struct context context;
    const enum cudaStreamCaptureMode capture_mode = capture_relax();
    if (context_find(&context) == CUDDEV_OK) {
        homes_lock();
        heap = home_lend(&context);
        homes_unlock();
    }
    capture_restore(capture_mode);
    return heap;
}

size_t cuddev_override_fixed_size(void)
{
    return settings_get()->heap_bytes;
}

/*
 * CUDA takes a new limit until a kernel that calls malloc has been launched, while our heap is made
 * at the first launch of any. So one that nothing has used yet is made again.
 */
static bool follow_limit(bool remake)
{
    struct context context;
    if (cuddev_override_fixed_size() != 0 || context_find(&context) != CUDDEV_OK)
        return true;
    homes_lock();
    struct home *home = home_find(&context);
    const bool can_follow = home == NULL || home_is_unused(home);
    if (home != NULL && can_follow && remake)
        home_remake(home);
    homes_unlock();
    return can_follow;
}

bool cuddev_override_can_resize(void)
{
    return follow_limit(false);
}

void cuddev_override_resize(void)
{
    (void)follow_limit(true);
}

void cuddev_override_before_reset(int device)
{
    homes_lock();
    homes_report(device);
    homes_unlock();
}
