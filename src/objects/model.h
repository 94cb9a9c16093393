/*
 * One model for every file that can hold device code:
 *
 *     binary (a file) -> units (it, or an archive's members) -> modules -> images -> device code
 *
 * A binary owns everything below it. Payloads and host symbols are read only when asked for.
 */
#ifndef CUDDEV_OBJECTS_MODEL_H
#define CUDDEV_OBJECTS_MODEL_H

#include "arch.h"
#include "span.h"

#include <glib.h>
#include <libelf.h>

/* Walks a GPtrArray of `type *`. Neither `break` nor NULL items need any care. */
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a name
#define FOR_EACH(type, item, array)                                                                \
    for (type * item, **item##_at = (type **)(array)->pdata;                                       \
         item##_at != NULL && item##_at < (type **)(array)->pdata + (array)->len &&                \
         (item = *item##_at, true);                                                                \
         item##_at++)
// NOLINTEND(bugprone-macro-parentheses)

#define OBJECTS_ERROR objects_error_quark()
GQuark objects_error_quark(void);

enum objects_error { OBJECTS_UNRECOGNISED, OBJECTS_UNSUPPORTED, OBJECTS_CORRUPT, OBJECTS_TOO_BIG };

/* Sets the error, with the kind of failure in front of the message, and returns false. */
bool objects_fail(GError **error, enum objects_error code, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

#define PAYLOAD_LIMIT ((uint64_t)1 << 30)

#define REGISTER_PREFIX "__cudaRegisterLinkedBinary"
#define IMPORTED_IDS_SECTION ".cuddev_imported"
#define GUARD_MARK "_cuddev_guard" /* ends the id of an import archive's own, empty module */
#define WRAPPER_PREFIX "__fatbinwrap"
#define DEVICE_RUNTIME_MARK "_cuda_device_runtime_" /* in the id of cudadevrt's module */

enum symbol_kind { SYMBOL_FUNCTION, SYMBOL_KERNEL, SYMBOL_VARIABLE };
enum symbol_space { SPACE_GLOBAL, SPACE_CONSTANT, SPACE_SHARED, SPACE_MANAGED };
enum symbol_binding { BINDING_LOCAL, BINDING_WEAK, BINDING_GLOBAL };

struct device_symbol {
    char *name;
    enum symbol_kind kind;
    enum symbol_space space;
    enum symbol_binding binding;
    bool defined;
    bool used; /* by a function or an initial value of the same code */
    bool address_taken;
    bool calls_pointers;
    uint64_t size;
    unsigned parameter_count;     /* of a kernel */
    unsigned registers;           /* 0 if unknown, as in PTX */
    unsigned register_limit;      /* of a kernel; 0 if it has none */
    uint64_t linked_shared_bytes; /* of a kernel in a finished cubin */
    char *prototype;              /* the widths of the result and the parameters, or NULL */
    GPtrArray *uses;              /* the symbols of the same code that it calls or refers to */
    GPtrArray *calls;             /* those of them that it calls */
    struct span bytes;            /* in a cubin: its instructions or initial value */
    GArray *patched;              /* the uint64_t offsets in those bytes that a linker fills in */
};

struct device_code {
    struct arch arch;
    bool relocatable;
    unsigned toolkit;        /* 130 for CUDA 13.0; 0 if unknown */
    uint32_t format_version; /* major << 16 | minor, as a fatbin states it */
    GPtrArray *symbols;
    GHashTable *by_name;
};

enum compression { COMPRESSION_NONE, COMPRESSION_LZ4, COMPRESSION_ZSTD, COMPRESSION_OPAQUE };

struct image {
    struct module *module;
    enum code_kind kind;
    unsigned raw_kind;
    struct arch arch;
    bool debug;
    uint64_t unknown_flags;
    enum compression compression;
    char *options;     /* those that travel with PTX or LTO IR, or NULL */
    struct span entry; /* header and payload, if it is from a fatbin */
    struct span stored;
    uint64_t size;
    uint8_t *expanded;
    struct device_code *code;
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
    struct span fatbin; /* empty for a bare cubin or PTX file */
    GPtrArray *images;
};

struct host_symbol {
    const char *name;
    enum symbol_binding binding;
    bool defined;
    bool hidden;
    bool dynamic; /* in the table that the loader reads */
    bool read_only;
    bool is_data;
    bool placeholder; /* nvcc's stand-in for a __device__ function: it only calls exit */
    bool bound_late;  /* the loader resolves references to it, so another binary can interpose */
};

struct host_symbols {
    GPtrArray *all;
    GHashTable *by_name;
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
    FILE_PTX
};

struct unit {
    struct binary *binary;
    char *name;   /* "lib.o", or "libx.a(lib.o)" */
    char *member; /* NULL outside archives */
    enum file_kind kind;
    struct span bytes;
    GPtrArray *modules;
    GPtrArray *linked_ids;   /* the modules that a device link in this unit covers */
    GPtrArray *needed;       /* the names of shared libraries */
    GPtrArray *imported_ids; /* the modules that came from an import archive */
    uint64_t ids_size;
    const char *soname;
    const char *run_path;
    struct span launched; /* the names of kernels that its host code refers to */
    bool host_lto_cuda;   /* compiled by nvcc with the host compiler's -flto */
    bool host_lto_relocatable;
    Elf *elf;
    struct host_symbols *symbols;
};

struct binary {
    char *path;
    enum file_kind kind;
    bool thin;
    GPtrArray *units;
    GPtrArray *mappings;
};

struct binary *binary_open(const char *path, GError **error);

/* The bytes must outlive the binary. */
struct binary *binary_parse(const char *path, struct span bytes, GError **error);
void binary_free(struct binary *binary);

/* Never NULL. Empty for a unit that is not a host file, or whose tables cannot be read. */
const struct host_symbols *unit_symbols(struct unit *unit);
const struct host_symbol *unit_find_symbol(struct unit *unit, const char *name);

/* The payload, expanded if need be. */
bool image_bytes(struct image *image, struct span *bytes, GError **error);

/* NULL on error. LTO IR and unknown kinds are opaque, and give code with no symbols. */
const struct device_code *image_code(struct image *image, GError **error);

/* Gives back the memory of image_bytes and image_code. */
void image_forget(struct image *image);

/* The image that tells most about the module: the newest machine code, or else PTX. May be NULL. */
struct image *module_best_image(const struct module *module);

/* The image that a link for the target would use, or NULL. */
struct image *module_image_for(const struct module *module, struct arch target, bool lto);

/* Such as "sm_80 sm_90 compute_75". The caller frees it. */
char *module_describe_images(const struct module *module);
bool module_is_device_runtime(const struct module *module);

const struct device_symbol *code_find(const struct device_code *code, const char *name);

/* Whether the compiler made it up, as it does for string literals and virtual tables. */
bool symbol_is_compiler_made(const struct device_symbol *symbol);

bool symbol_is_static_local(const struct device_symbol *symbol);

/* Whether it is a variable that may change. `unit` is the file that holds it. */
bool symbol_is_state(struct unit *unit, const struct device_symbol *symbol);

uint64_t code_constant_bytes(const struct device_code *code);

/* The static shared memory that a function uses itself, or a finished kernel in all. */
uint64_t symbol_shared_bytes(const struct device_symbol *symbol);

#endif
