/*
 * A stand-in for the CUDA runtime and driver, with two devices and no GPU. It prints what it is
 * told, and its linker is the toolkit's nvlink.
 *
 * It loads each image as the driver does: variables get memory and their initial values, functions
 * get addresses, and relocations are applied. It cannot execute instructions. But the kernels of
 * tests/dynamic/histories have a description, and run.c follows that through the loaded images.
 */
#ifndef TESTS_STAND_IN_H
#define TESTS_STAND_IN_H

#include <cuda_runtime_api.h>
#include <elf.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#ifndef ARCH
#define ARCH 90
#endif

enum { DEVICES = 2, DEFAULT_SHARED_BYTES = 48 << 10, MOST_SHARED_BYTES = 99 << 10 };
enum { STACK_BYTES = 1024 };

extern _Thread_local int current_device;
extern atomic_ullong context_ids[DEVICES]; /* 0 where there is no context */

/* One lock for all but the two above. It is recursive, and released at the end of the block. */
int stand_in_lock(void);
void stand_in_unlock(const int *unused);
#define LOCKED __attribute__((cleanup(stand_in_unlock), unused)) const int locked = stand_in_lock()

int setting(const char *name, int otherwise);
void write_file(const char *path, const void *bytes, size_t size);
void *allocate(size_t bytes);
_Noreturn void crash(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* image.c */

/* What the runtime has been told of one symbol. Its address is a kernel's handle. */
struct registration {
    struct image *image;
    const void *host;
    size_t symbol;
    void *address; /* of a variable that is managed, or another image's */
    bool is_managed;
    struct registration *next;
};

struct image {
    const void *wrapper; /* first, as in a real handle */
    int number;
    unsigned char *bytes;
    const Elf64_Shdr *sections;
    size_t section_count;
    const Elf64_Sym *symbols;
    size_t symbol_count;
    const char *names;
    struct registration *registrations;
    struct module *modules[DEVICES];
    struct image *next;
};

/* A function in a module. Its address is the function's, and that of a kernel's cudaFunction_t. */
struct code {
    struct module *module;
    size_t symbol;
    int shared_limit, cache_preference;
};

/* An image in one context. */
struct module {
    struct image *image;
    int device;
    unsigned char **memory; /* by section */
    struct code *code;      /* by symbol */
};

extern struct image *images;

struct image *image_add(const void *wrapper, const void *cubin, size_t size);
void image_remove(struct image *image);
void unload_device(int device);

const char *name_of(const struct image *image, size_t symbol);
const char *section_name(const struct image *image, size_t section);

/* 0 if there is none. */
size_t find_symbol(const struct image *image, const char *name);

/* It loads the image into the current context if need be. */
struct module *module_of(struct image *image);
void *address_in(const struct module *module, size_t symbol);

/* Entry `index` of a section of relocations. False past the end, or if it is another section. */
bool relocation_at(const struct image *image, size_t section, size_t index, Elf64_Rela *found);

unsigned registers_of(const struct image *image, size_t symbol);
int static_shared_of(const struct image *image, size_t symbol);
int most_threads_of(const struct image *image, size_t symbol);

/* Such as "scale of image 1 on device 0". The text lasts until the call after next. */
const char *describe_address(const void *address);

/* run.c */

struct launch {
    const struct code *kernel;
    unsigned *out;
    unsigned value;
};

/* It takes the arguments only of a kernel that has a description. */
struct launch prepare_launch(const struct code *kernel, void **arguments);
void run_launch(struct launch launch);

/* graphs.c */

/* These do it at once, unless the stream is being captured. */
void queue_launch(cudaStream_t stream, struct launch launch);
void queue_copy(cudaStream_t stream, void *to, const void *from, size_t bytes);

/* runtime.c */

cudaError_t fail(cudaError_t error);
bool is_talkative(void);

/* By its host address or its handle. NULL if there is none. */
struct registration *find_registration(const void *host);
struct code *code_of(const struct registration *kernel);

/* Checks the block and the shared memory. */
cudaError_t check_launch(const void *host, dim3 block, size_t shared);

#endif
