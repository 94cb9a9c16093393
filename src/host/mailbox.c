#include "mailbox.h"

#include "driver.h"

#include <sys/mman.h>

/* Memory from cudaMallocHost would vanish in a reset, under the eyes of the thread that polls it.
 */
cuddev_status mailbox_open(struct heap_mailbox **mailbox, struct heap_mailbox **on_device,
                           const char *call)
{
    struct heap_mailbox *opened =
        mmap(NULL, sizeof *opened, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (opened == MAP_FAILED)
        return error_report(CUDDEV_ERROR_OUT_OF_MEMORY, call, "out of host memory");
    /* Otherwise the first write after a fork could go to a copy, which the device does not see. */
    (void)madvise(opened, sizeof *opened, MADV_DONTFORK);
    cudaError_t error =
        cudaHostRegister(opened, sizeof *opened, cudaHostRegisterMapped | cudaHostRegisterPortable);
    if (error == cudaSuccess)
        error = cudaHostGetDevicePointer((void **)on_device, opened, 0);
    if (error == cudaSuccess)
        *mailbox = opened;
    else
        mailbox_close(opened);
    return error_check_cuda(error, call, "cudaHostRegister");
}

bool mailbox_is_orphaned(const struct heap_mailbox *mailbox)
{
    CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    unsigned type = 0;
    void *value = &type;
    return driver()->describe_pointer(1, &attribute, &value, (uintptr_t)mailbox) == CUDA_SUCCESS &&
           type != CU_MEMORYTYPE_HOST;
}

/* After a reset, a call of the runtime's would make a new context. */
void mailbox_close(struct heap_mailbox *mailbox)
{
    if (!mailbox_is_orphaned(mailbox) && cudaHostUnregister(mailbox) != cudaSuccess)
        error_clear_own();
    (void)munmap(mailbox, sizeof *mailbox);
}
