/*
 * libcuddev-dynamic links the device code of a program, its shared libraries and its plugins at run
 * time. Its flags are all that it needs: no source has to include this header or call anything.
 */
#ifndef CUDDEV_DYNAMIC_H
#define CUDDEV_DYNAMIC_H

#include "status.h"

#include <stddef.h>

CUDDEV_BEGIN_DECLS

/*
 * Why the calling thread was last refused a kernel or a variable: the symbol, the library that
 * needs it, and the way out. Empty before the first refusal. The library owns the text, and the
 * thread's next refusal replaces it. Each cause is also written to standard error, once.
 */
const char *cuddev_dynamic_last_error(void);

/*
 * Declares a plugin that may be opened later, or a folder with such plugins, as CUDDEV_PLUGINS
 * does. Call it before any kernel or device variable is used: the plugins' device code then joins
 * the first link, so that opening them needs no other and meets no refusal. None of their host code
 * runs, and files that are not plugins are passed over.
 *
 * CUDDEV_ERROR_INVALID_ARGUMENT means that the path does not exist, or holds more than 20,000
 * files. cuddev_dynamic_last_error then says which.
 */
cuddev_status cuddev_dynamic_expect(const char *path);

/*
 * Device code from memory, such as NVRTC's, that joins the process's link as a plugin does. Create
 * one, add its code and libraries, and load it. After that, any thread may use it on any device.
 *
 * When one of these functions fails, cuddev_dynamic_last_error names the cause.
 */
typedef struct cuddev_dynamic_module cuddev_dynamic_module;

/* The name is for messages, and may be NULL. */
cuddev_status cuddev_dynamic_module_create(cuddev_dynamic_module **module, const char *name);

/*
 * Copies relocatable code: a cubin, PTX, LTO IR, a fatbin, or all of an object file or archive.
 * Bare PTX and LTO IR do not record their options, so pass those that NVRTC was given. The ones for
 * floating point, registers and line information are read, and the rest are passed over.
 *
 * CUDDEV_ERROR_INVALID_ARGUMENT means that the code is damaged, of another kind, or not
 * relocatable.
 */
cuddev_status cuddev_dynamic_module_add_code(cuddev_dynamic_module *module, const void *code,
                                             size_t bytes, int option_count,
                                             const char *const *options);

/*
 * Lets the module use a library and those that it needs, beside the global scope. The path is for
 * dlopen, and the library stays open until the module is destroyed.
 */
cuddev_status cuddev_dynamic_module_add_library(cuddev_dynamic_module *module, const char *path);

/*
 * Resolves the module's names for the current device. The binaries that it may use can then call
 * it too, for names that nothing else defines. If they take those from another module, that must be
 * `replaced`, which is then unloaded and remains to be destroyed. Otherwise pass NULL.
 *
 * CUDDEV_ERROR_LINK means that a name is missing, defined twice or of another type, or that there
 * is no code for this GPU. After any failure both modules and the process are as they were.
 */
cuddev_status cuddev_dynamic_module_load(cuddev_dynamic_module *module,
                                         cuddev_dynamic_module *replaced);

/*
 * Links a kernel, by its mangled name. In a binary that has the flags of libcuddev-dynamic, the
 * result serves wherever the runtime takes a kernel's address: cudaLaunchKernel, a graph's node, or
 * cudaGetKernel for the driver.
 */
cuddev_status cuddev_dynamic_module_get_kernel(cuddev_dynamic_module *module, const char *name,
                                               const void **kernel);

/* The same for a variable that is not managed, and for cudaMemcpyToSymbol and its kin. */
cuddev_status cuddev_dynamic_module_get_variable(cuddev_dynamic_module *module, const char *name,
                                                 const void **symbol);

/* A variable's address on the current device. `bytes` may be NULL. */
cuddev_status cuddev_dynamic_module_get_address(cuddev_dynamic_module *module, const char *name,
                                                void **address, size_t *bytes);

/* As cudaGetKernel, for code without the flags: a CUkernel that lasts as long as the module. */
cuddev_status cuddev_dynamic_module_get_handle(cuddev_dynamic_module *module, const void *kernel,
                                               void **handle);

/*
 * For code without the flags that launches through the driver, and wants none of a handle's limits.
 * Gives a CUkernel and a CUfunction for the thread's next launch, which has that CUstream and that
 * many threads in a block, or with 0 threads only for queries. Either pointer may be NULL. Until
 * they have been used, no thread may load or destroy a module, or close a plugin.
 */
cuddev_status cuddev_dynamic_module_prepare_launch(cuddev_dynamic_module *module,
                                                   const void *kernel, void *stream,
                                                   unsigned threads, void **handle,
                                                   void **function);

/*
 * Removes it, as dlclose does a plugin. A function that a library has taken from it stays in use
 * until another module defines that, or the device is reset. NULL is allowed.
 */
void cuddev_dynamic_module_destroy(cuddev_dynamic_module *module);

CUDDEV_END_DECLS

#endif
