/*
 * One model for every file that can hold device code:
 *
 *     binary (a file) -> units (it, or an archive's members) -> modules -> images -> device code
 *
 * A binary owns everything below it. Payloads and host symbols are read only when asked for, so one
 * thread uses a binary at a time. Binaries share nothing.
 *
 * This runs inside users' processes: it never prints or exits, and lack of memory is an error.
 */
#ifndef CUDDEV_OBJECTS_MODEL_H
#define CUDDEV_OBJECTS_MODEL_H

#include "../base/list.h"
#include "../base/map.h"
#include "../base/span.h"
#include "../base/text.h"
#include "arch.h"

#include <libelf.h>

#define PAYLOAD_LIMIT ((uint64_t)1 << 30)

#define REGISTER_PREFIX "__cudaRegisterLinkedBinary"
#define IMPORTED_IDS_SECTION ".cuddev_imported"
#define GUARD_MARK "_cuddev_guard" /* ends the id of an import archive's own, empty module */
#define BITCODE_DESCRIPTION "LLVM bitcode or bare LTO IR"
#define WRAPPER_PREFIX "__fatbinwrap"
#define CLANG_ID_PREFIX "__nv_"             /* of the module ids of its old driver */
#define KERNEL_TABLE "llvm_offload_entries" /* a section of clang's new offload driver */
#define OLDER_KERNEL_TABLE "cuda_offloading_entries"
#define DEVICE_RUNTIME_MARK "_cuda_device_runtime_" /* in the id of cudadevrt's module */

enum symbol_kind { SYMBOL_FUNCTION, SYMBOL_KERNEL, SYMBOL_VARIABLE };
enum symbol_space { SPACE_GLOBAL, SPACE_CONSTANT, SPACE_SHARED, SPACE_MANAGED };
enum symbol_binding { BINDING_LOCAL, BINDING_WEAK, BINDING_GLOBAL };

struct offsets {
    uint64_t *items;
    size_t count;
    size_t capacity;
};

struct device_symbol {
    const char *name;
    size_t position;    /* in its code's list of symbols */
    uint32_t elf_index; /* in a cubin's symbol table; 0 in PTX */
    enum symbol_kind kind;
    enum symbol_space space;
    enum symbol_binding binding;
    bool defined;
    bool used; /* by a function or an initial value of the same code */
    bool address_taken;
    bool calls_pointers;
    bool compiler_made; /* as string literals and virtual tables are */
    uint64_t size;
    uint64_t offset; /* of a variable, in its section of a cubin */
    /*
     * Of a variable, or 0 if unknown. PTX states it. A cubin only places the variable, so there it
     * is the most that the place guarantees, which may be more than was asked for.
     */
    uint64_t alignment;
    unsigned parameter_count; /* of a kernel */
    unsigned registers;       /* 0 if unknown, as in PTX */
    unsigned register_limit;  /* of a kernel; 0 if it has none */
    unsigned barriers;
    uint32_t frame_bytes;         /* of a function's own stack frame */
    uint32_t stack_bytes;         /* of a kernel in a finished cubin; UINT32_MAX if it recurses */
    uint64_t linked_shared_bytes; /* of a kernel in a finished cubin */
    uint64_t own_shared_bytes;    /* of the shared variables that a function uses itself */
    const char *prototype;        /* the widths of the result and the parameters, or NULL */
    struct list called_types;     /* in a cubin: the prototypes of its calls through pointers */
    struct list uses;             /* the symbols of the same code that it calls or refers to */
    struct list calls;            /* those of them that it calls */
    struct list addresses;        /* the functions, kernels and constants that it points to */
    struct span bytes;            /* in a cubin: its instructions or initial value */
    uint64_t fingerprint;         /* if symbol_is_comparable: equal for equal content */
    struct offsets patched;       /* the places in those bytes that a linker fills in */
};

struct device_code {
    struct arch arch;
    bool relocatable;
    unsigned virtual_arch;   /* of a cubin: 80 if it was compiled from compute_80 */
    unsigned toolkit;        /* 130 for CUDA 13.0; 0 if unknown */
    uint32_t format_version; /* major << 16 | minor, as a fatbin states it */
    struct list symbols;
    struct map by_name;
};

enum compression { COMPRESSION_NONE, COMPRESSION_LZ4, COMPRESSION_ZSTD, COMPRESSION_OPAQUE };

/* Where an image is in an entry from `nvcc --concat`, which compresses several as one. */
struct concat_part {
    struct span entry; /* the shared one; empty for any other image */
    uint64_t offset;   /* of this image in the expanded payload */
};

struct image {
    struct module *module;
    enum code_kind kind;
    unsigned raw_kind;
    struct arch arch;
    bool debug;
    uint64_t unknown_flags;
    enum compression compression;
    const char *options; /* those that travel with PTX or LTO IR, or NULL */
    struct span entry;   /* from its header to the end of its payload, if it is from a fatbin */
    uint64_t header_size;
    struct concat_part part;
    struct span stored;
    uint64_t file_bytes; /* what it takes in its file, or its share of a concatenated entry */
    uint64_t size;
    uint8_t *expanded;
    struct device_code *code;
    struct arena arena; /* holds the code */
};

enum module_state {
    MODULE_RELOCATABLE,   /* from -dc: a device link can use it */
    MODULE_WHOLE_PROGRAM, /* compiled without -rdc */
    MODULE_DEVICE_LINKED  /* the output of a device link */
};

struct module {
    struct unit *unit;
    const char *id; /* of a relocatable module in a host file, or NULL */
    enum module_state state;
    struct span fatbin; /* empty if its images are bare, or in offload packages */
    struct list images;
    bool offloaded;       /* in clang's offload packages, which nvlink cannot read */
    bool linked_by_clang; /* what clang-linker-wrapper made of such modules */
};

/* A kernel that clang's new offload driver leaves to the link to register. */
struct listed_kernel {
    const char *name;
    const char *table; /* the section that lists it */
};

struct host_symbol {
    const char *name;
    enum symbol_binding binding;
    uint32_t section;
    bool defined;
    bool hidden;
    bool dynamic; /* in the table that the loader reads */
    bool read_only;
    bool is_data;
    bool may_repeat;  /* it is in a COMDAT group, of which the linker keeps one copy */
    bool placeholder; /* nvcc's stand-in for a __device__ function: it only calls exit */
    bool bound_late;  /* the loader resolves references to it, so another binary can interpose */
};

struct host_symbols {
    bool read;
    struct list all;
    struct map by_name;
    const char *source;      /* the name of the file that was compiled, or NULL */
    bool position_dependent; /* so it cannot go into a shared library */
};

enum file_kind {
    FILE_OBJECT,
    FILE_ARCHIVE,
    FILE_SHARED_LIBRARY,
    FILE_EXECUTABLE,
    FILE_FATBIN,
    FILE_CUBIN,
    FILE_PTX,
    FILE_BITCODE,
    FILE_LTO_IR
};

struct unit {
    struct binary *binary;
    const char *name;   /* "lib.o", or "libx.a(lib.o)" */
    const char *member; /* NULL outside archives */
    enum file_kind kind;
    struct span bytes;
    struct list modules;
    struct list linked_ids;   /* the modules that a device link in this unit covers */
    struct list needed;       /* the names of shared libraries */
    struct list imported_ids; /* the modules that came from an import archive */
    uint64_t ids_size;
    const char *soname;
    const char *run_path;
    bool run_path_is_inherited; /* an RPATH, which also serves the libraries that it loads */
    struct span launched;       /* the names of kernels that its host code refers to */
    bool host_lto_cuda;         /* compiled by nvcc with the host compiler's -flto */
    bool host_lto_relocatable;
    bool is_host_bitcode; /* compiled by clang with -flto */
    struct list listed_kernels;
    const char *producer; /* of IR and of clang's objects, such as "clang 22.1.0"; or NULL */
    const char *target;   /* of LLVM bitcode, such as "nvptx64-nvidia-cuda"; or NULL */
    Elf *elf;
    struct host_symbols symbols; /* use unit_symbols */
    struct list sections;        /* use unit_sections */
};

/* A member or file that was meant to be an object, and cannot be read as one. */
struct unread_member {
    const char *name;    /* "libx.a(lib.o)" */
    const char *content; /* such as "LLVM bitcode or bare LTO IR" */
    bool empty;
};

struct binary {
    const char *path;
    enum file_kind kind;
    bool thin;
    struct list units;
    struct list unread;   /* of struct unread_member */
    struct list mappings; /* of struct span */
    struct arena arena;
};

struct binary *binary_open(const char *path, struct error *error);

/* The bytes must outlive the binary. */
struct binary *binary_parse(const char *path, struct span bytes, struct error *error);

/* These take one format each, so that the run-time linker is linked without the others' readers. */
struct binary *binary_open_host(const char *path, struct error *error);
struct binary *binary_parse_ptx(const char *path, struct span bytes, struct error *error);

void binary_free(struct binary *binary);

/*
 * The relocatable fatbin at this address, as the one module of a binary called `name`. Only headers
 * are read: no payload is expanded or decoded. The fatbin's own word is taken for its size, and it
 * must outlive the module. The module has no id.
 */
struct module *module_open(const char *name, const void *fatbin, struct error *error);

/* Frees a module from module_open, with its binary. NULL is allowed. */
void module_close(struct module *module);

/*
 * Never NULL. Empty for a unit that is not a host file, or whose tables cannot be read.
 *
 * These two and symbol_is_state have no error of their own. If memory runs out they set `failed` in
 * the binary's arena: check that before acting on their answers.
 */
const struct host_symbols *unit_symbols(struct unit *unit);
const struct host_symbol *unit_find_symbol(struct unit *unit, const char *name);

/* The payload, expanded if need be. */
bool image_bytes(struct image *image, struct span *bytes, struct error *error);

/*
 * NULL on error. nvcc's LTO IR and unknown kinds are opaque, and give code with no symbols. Those
 * of LLVM bitcode have no sizes and no `uses`.
 */
const struct device_code *image_code(struct image *image, struct error *error);

/* Gives back the memory of image_bytes. The code stays, but its symbols lose their `bytes`. */
bool image_keep_only_code(struct image *image, struct error *error);

/* Gives back the memory of a later image_bytes, after image_keep_only_code. */
void image_drop_bytes(struct image *image);

/* Gives back the memory of image_bytes and image_code. */
void image_forget(struct image *image);

/* The image that tells most about the module: the newest machine code, or else PTX. May be NULL. */
struct image *module_best_image(const struct module *module);

/* The image that a link for the target would use, or NULL. */
struct image *module_image_in_link(const struct module *module, struct arch target, bool lto);

/* The same for the nvlink of one release, as in arch_serves_in. */
struct image *module_image_in_link_by(unsigned cuda, const struct module *module,
                                      struct arch target, bool lto);

/* The same for a link that is free to choose among a GPU's targets, such as sm_90 and sm_90a. */
struct image *module_image_for(const struct module *module, struct arch gpu, bool lto);

/* Such as "sm_80 sm_90 compute_75". */
const char *module_describe_images(struct arena *arena, const struct module *module);
bool module_is_device_runtime(const struct module *module);

const struct device_symbol *code_find(const struct device_code *code, const char *name);

/* Whether another module may have the same thing: a weak or static function, a literal, a vtable.
 */
bool symbol_is_comparable(const struct device_symbol *symbol);

bool symbol_is_vtable(const struct device_symbol *symbol);

/*
 * Whether a function of a finished cubin may read the bank where the compiler puts jump tables and
 * wide literals, which each kernel has for itself. It errs towards true.
 */
bool symbol_reads_compiler_bank(const struct device_symbol *function, struct arch arch);

/* Whether cubin_rebase knows all the instructions with which it asks where its constants lie. */
bool symbol_can_be_rebased(const struct device_symbol *function, struct arch arch);

bool symbol_is_static_local(const struct device_symbol *symbol);

/* Whether its device code is left to libcuddev-dynamic. NULL is not. */
bool unit_is_dynamic(const struct unit *unit);

/* The name by which it needs the CUDA runtime that it uses. NULL if it has a static one. */
const char *unit_name_of_runtime(struct unit *unit);

/* Whether it is a variable that may change. `unit` is the file that holds it. */
bool symbol_is_state(struct unit *unit, const struct device_symbol *symbol);

/* Whether it is from one of libcuddev's own archives. */
bool name_is_libcuddevs(const char *name);
bool code_is_libcuddevs(const struct device_code *code);

/* The modules of libcuddev-malloc define standard names. Each has this one too, and no other has.
 */
#define DEFAULT_HEAP_VARIABLE "cuddev_override_heap"
bool code_overrides_malloc(const struct device_code *code);

uint64_t code_constant_bytes(const struct device_code *code);

/* The static shared memory that a function uses itself, or a finished kernel in all. */
uint64_t symbol_shared_bytes(const struct device_symbol *symbol);

#endif
