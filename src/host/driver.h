/*
 * The few functions of the CUDA driver that the runtime has no form of. The runtime finds them, so
 * the library loads on a machine that has no driver.
 */
#ifndef CUDDEV_HOST_DRIVER_H
#define CUDDEV_HOST_DRIVER_H

#include "error.h"

#include <cuda.h>

struct driver {
    CUresult (*get_context)(CUcontext *context);
    CUresult (*push_context)(CUcontext context);
    CUresult (*pop_context)(CUcontext *context);
    CUresult (*retain_primary_context)(CUcontext *context, CUdevice device);
    CUresult (*release_primary_context)(CUdevice device);
    CUresult (*describe_pointer)(unsigned count, CUpointer_attribute *attributes, void **values,
                                 CUdeviceptr pointer);
    CUresult (*get_granularity)(size_t *bytes, const CUmemAllocationProp *kind,
                                CUmemAllocationGranularity_flags option);
    CUresult (*reserve_addresses)(CUdeviceptr *first, size_t bytes, size_t alignment,
                                  CUdeviceptr wanted, unsigned long long flags);
    CUresult (*free_addresses)(CUdeviceptr first, size_t bytes);
    CUresult (*create_memory)(CUmemGenericAllocationHandle *memory, size_t bytes,
                              const CUmemAllocationProp *kind, unsigned long long flags);
    CUresult (*release_memory)(CUmemGenericAllocationHandle memory);
    CUresult (*map)(CUdeviceptr first, size_t bytes, size_t offset,
                    CUmemGenericAllocationHandle memory, unsigned long long flags);
    CUresult (*unmap)(CUdeviceptr first, size_t bytes);
    CUresult (*set_access)(CUdeviceptr first, size_t bytes, const CUmemAccessDesc *access,
                           size_t count);
};

/* It creates no context. */
cuddev_status driver_load(const char *call);

/* A function that the table lacks, as a release such as 12040 had it. NULL if there is none. */
void *driver_find(const char *name, unsigned version);

/* For use once driver_load has succeeded. */
const struct driver *driver(void);

/* As error_check_cuda. */
cuddev_status driver_check(CUresult result, const char *call, const char *step);

#endif
