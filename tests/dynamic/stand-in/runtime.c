#include "stand-in.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Most of these have no header, and the others' parameters have names that are not ours. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, misc-unused-parameters)

enum { FATBIN_HEADERS = 80 };

static _Thread_local cudaError_t last_error;
static _Thread_local struct configuration {
    dim3 grid, block;
    size_t shared;
    void *stream;
} pushed;

/* A history has thousands of launches, and looks only at their results. */
bool is_talkative(void)
{
    return getenv("STAND_IN_PROGRAM") == NULL;
}

cudaError_t fail(cudaError_t error)
{
    return last_error = error;
}

struct registration *find_registration(const void *host)
{
    for (const struct image *image = images; image != NULL && host != NULL; image = image->next)
        for (struct registration *each = image->registrations; each != NULL; each = each->next)
            if (each->host == host || each == host)
                return each;
    return NULL;
}

struct code *code_of(const struct registration *kernel)
{
    struct code *code = &module_of(kernel->image)->code[kernel->symbol];
    if (code->shared_limit < 0)
        code->shared_limit = DEFAULT_SHARED_BYTES - static_shared_of(kernel->image, kernel->symbol);
    return code;
}

static struct registration *add(struct image *image, const char *kind, const void *host,
                                const char *name)
{
    const size_t symbol = find_symbol(image, name);
    if (symbol == 0)
        crash("image %d lacks %s", image->number, name);
    if (kind != NULL && is_talkative())
        printf("image %d has the %s %s\n", image->number, kind, name);
    struct registration *added = allocate(sizeof *added);
    *added = (struct registration){image, host, symbol, .next = image->registrations};
    return image->registrations = added;
}

struct image *__cudaRegisterFatBinary(const char *const *wrapper)
{
    LOCKED;
    char path[32];
    uint64_t size = 0;
    memcpy(&size, wrapper[1] + 8, sizeof size);
    size = size + 16 - FATBIN_HEADERS;
    struct image *image = image_add((const void *)wrapper, wrapper[1] + FATBIN_HEADERS, size);
    snprintf(path, sizeof path, "image-%d.cubin", image->number);
    if (is_talkative()) {
        write_file(path, image->bytes, size);
        printf("register image %d\n", image->number);
    }
    return image;
}

void __cudaRegisterFatBinaryEnd(struct image *image)
{
}

void __cudaUnregisterFatBinary(struct image *image)
{
    LOCKED;
    if (is_talkative())
        printf("unregister image %d\n", image->number);
    image_remove(image);
}

void __cudaRegisterFunction(struct image *image, const void *host, const char *unused,
                            const char *name)
{
    LOCKED;
    add(image, "kernel", host, name);
}

void __cudaRegisterVar(struct image *image, const void *host, const char *unused, const char *name)
{
    LOCKED;
    add(image, "variable", host, name);
}

void __cudaRegisterManagedVar(struct image *image, void **host, const char *unused,
                              const char *name)
{
    LOCKED;
    struct registration *added = add(image, "managed variable", (const void *)host, name);
    const Elf64_Sym *symbol = &image->symbols[added->symbol];
    const Elf64_Shdr *section = &image->sections[symbol->st_shndx];
    added->is_managed = true;
    *host = added->address = allocate(symbol->st_size);
    if (section->sh_type != SHT_NOBITS)
        memcpy(added->address, image->bytes + section->sh_offset + symbol->st_value,
               symbol->st_size);
}

void __cudaRegisterHostVar(struct image *image, const char *name, void *address)
{
    LOCKED;
    if (is_talkative())
        printf("image %d takes %s\n", image->number, describe_address(address));
    add(image, NULL, NULL, name)->address = address;
}

char __cudaInitModule(struct image *image)
{
    return 1;
}

cudaError_t cudaGetDevice(int *device)
{
    *device = current_device;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    *count = DEVICES;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device)
{
    LOCKED;
    static unsigned long long contexts_made;
    current_device = device;
    if (context_ids[device] == 0 && is_talkative())
        printf("make a context on device %d\n", device);
    if (context_ids[device] == 0)
        context_ids[device] = ++contexts_made;
    return cudaSuccess;
}

cudaError_t cudaDeviceReset(void)
{
    LOCKED;
    unload_device(current_device);
    context_ids[current_device] = 0;
    return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize(void)
{
    return cudaSuccess;
}

cudaError_t cudaThreadExchangeStreamCaptureMode(enum cudaStreamCaptureMode *mode)
{
    return cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion(int *version)
{
    *version = CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaGetLastError(void)
{
    const cudaError_t error = last_error;
    last_error = cudaSuccess;
    return error;
}

cudaError_t cudaMalloc(void **memory, size_t bytes)
{
    *memory = allocate(bytes);
    return cudaSuccess;
}

cudaError_t cudaFree(void *memory)
{
    free(memory);
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    LOCKED;
    queue_copy(stream, to, from, bytes);
    return cudaSuccess;
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind)
{
    return cudaMemcpyAsync(to, from, bytes, kind, NULL);
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, void *stream)
{
    pushed = (struct configuration){grid, block, shared, stream};
    return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared, void **stream)
{
    *grid = pushed.grid;
    *block = pushed.block;
    *shared = pushed.shared;
    *stream = pushed.stream;
    return cudaSuccess;
}

cudaError_t __cudaGetKernel(cudaKernel_t *kernel, const void *host)
{
    LOCKED;
    *kernel = (cudaKernel_t)find_registration(host);
    return *kernel != NULL ? cudaSuccess : fail(cudaErrorInvalidDeviceFunction);
}

cudaError_t cudaGetKernel(cudaKernel_t *kernel, const void *host)
{
    return __cudaGetKernel(kernel, host);
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t *function, const void *host)
{
    LOCKED;
    const struct registration *kernel = find_registration(host);
    if (kernel == NULL)
        return fail(cudaErrorInvalidDeviceFunction);
    *function = (cudaFunction_t)code_of(kernel);
    return cudaSuccess;
}

cudaError_t check_launch(const void *host, dim3 block, size_t shared)
{
    const struct registration *kernel = find_registration(host);
    if (kernel == NULL)
        return fail(cudaErrorInvalidDeviceFunction);
    if (block.x * block.y * block.z > (unsigned)most_threads_of(kernel->image, kernel->symbol))
        return fail(cudaErrorLaunchOutOfResources);
    return shared > (size_t)code_of(kernel)->shared_limit ? fail(cudaErrorInvalidValue)
                                                          : cudaSuccess;
}

cudaError_t __cudaLaunchKernel(const void *host, dim3 grid, dim3 block, void **arguments,
                               size_t shared, cudaStream_t stream)
{
    LOCKED;
    const cudaError_t error = check_launch(host, block, shared);
    if (error != cudaSuccess)
        return error;
    const struct registration *kernel = find_registration(host);
    if (is_talkative())
        printf("launch %s in image %d on device %d\n", name_of(kernel->image, kernel->symbol),
               kernel->image->number, current_device);
    queue_launch(stream, prepare_launch(code_of(kernel), arguments));
    return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void *host, dim3 grid, dim3 block, void **arguments,
                             size_t shared, cudaStream_t stream)
{
    return __cudaLaunchKernel(host, grid, block, arguments, shared, stream);
}

cudaError_t cudaLaunchCooperativeKernel(const void *host, dim3 grid, dim3 block, void **arguments,
                                        size_t shared, cudaStream_t stream)
{
    return __cudaLaunchKernel(host, grid, block, arguments, shared, stream);
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *host)
{
    LOCKED;
    const struct registration *kernel = find_registration(host);
    if (kernel == NULL)
        return fail(cudaErrorInvalidDeviceFunction);
    attributes->numRegs = (int)registers_of(kernel->image, kernel->symbol);
    attributes->maxThreadsPerBlock = most_threads_of(kernel->image, kernel->symbol);
    return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void *host, enum cudaFuncAttribute attribute, int value)
{
    LOCKED;
    const struct registration *kernel = find_registration(host);
    if (kernel == NULL)
        return fail(cudaErrorInvalidDeviceFunction);
    if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize)
        code_of(kernel)->shared_limit = value;
    return cudaSuccess;
}

cudaError_t cudaKernelSetAttributeForDevice(cudaKernel_t kernel, enum cudaFuncAttribute attribute,
                                            int value, int device)
{
    const int before = current_device;
    current_device = device;
    const cudaError_t error = cudaFuncSetAttribute(kernel, attribute, value);
    current_device = before;
    return error;
}

cudaError_t cudaGetSymbolAddress(void **address, const void *host)
{
    LOCKED;
    const struct registration *variable = find_registration(host);
    if (variable == NULL)
        return fail(cudaErrorInvalidSymbol);
    *address = address_in(module_of(variable->image), variable->symbol);
    return cudaSuccess;
}

cudaError_t cudaGetSymbolSize(size_t *bytes, const void *host)
{
    LOCKED;
    const struct registration *variable = find_registration(host);
    if (variable == NULL)
        return fail(cudaErrorInvalidSymbol);
    *bytes = variable->image->symbols[variable->symbol].st_size;
    return cudaSuccess;
}

static char *touch(const char *verb, const void *host)
{
    void *address = NULL;
    if (cudaGetSymbolAddress(&address, host) == cudaSuccess && is_talkative())
        printf("%s %s\n", verb, describe_address(address));
    return address;
}

cudaError_t cudaMemcpyToSymbolAsync(const void *host, const void *from, size_t bytes, size_t offset,
                                    enum cudaMemcpyKind kind, cudaStream_t stream)
{
    LOCKED;
    char *to = touch("write", host);
    return to != NULL ? cudaMemcpyAsync(to + offset, from, bytes, kind, stream)
                      : cudaErrorInvalidSymbol;
}

cudaError_t cudaMemcpyToSymbol(const void *host, const void *from, size_t bytes, size_t offset,
                               enum cudaMemcpyKind kind)
{
    return cudaMemcpyToSymbolAsync(host, from, bytes, offset, kind, NULL);
}

cudaError_t cudaMemcpyFromSymbol(void *to, const void *host, size_t bytes, size_t offset,
                                 enum cudaMemcpyKind kind)
{
    LOCKED;
    const char *from = touch("read", host);
    return from != NULL ? cudaMemcpy(to, from + offset, bytes, kind) : cudaErrorInvalidSymbol;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name, misc-unused-parameters)
