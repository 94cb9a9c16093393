/* How large a default heap is. */
#ifndef CUDDEV_OVERRIDE_SIZE_H
#define CUDDEV_OVERRIDE_SIZE_H

#include "gpu.h"

/* Makes one in the current context, as the settings or else cudaLimitMallocHeapSize ask. */
cuddev_status size_create_heap(cuddev_heap **heap, const struct heap_annex *annex,
                               struct heap_size *size);

#endif
