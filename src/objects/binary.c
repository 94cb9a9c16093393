/* Opens a file, and recognises its format by its content. */
#include "readers.h"

#include <errno.h>
#include <sys/stat.h>

G_DEFINE_QUARK(cuddev_objects, objects_error)

bool objects_fail(GError **error, enum objects_error code, const char *format, ...)
{
    static const char *const kinds[] = {"unrecognised", "unsupported", "corrupt", "too big"};
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error(error, OBJECTS_ERROR, (int)code, "%s: %s", kinds[code], cause);
    return false;
}

static void unit_free(void *pointer)
{
    struct unit *unit = pointer;
    host_symbols_free(unit->symbols);
    g_ptr_array_unref(unit->modules);
    g_ptr_array_unref(unit->linked_ids);
    g_ptr_array_unref(unit->imported_ids);
    g_ptr_array_unref(unit->needed);
    elf_end(unit->elf);
    g_free(unit->name);
    g_free(unit->member);
    g_free(unit);
}

static struct unit *unit_add(struct binary *binary, const char *member, struct span bytes,
                             enum file_kind kind)
{
    struct unit *unit = g_new(struct unit, 1);
    *unit = (struct unit){
        .binary = binary,
        .name = member == NULL ? g_strdup(binary->path)
                               : g_strdup_printf("%s(%s)", binary->path, member),
        .member = g_strdup(member),
        .kind = kind,
        .bytes = bytes,
        .modules = g_ptr_array_new_with_free_func(module_free),
        .linked_ids = g_ptr_array_new(),
        .imported_ids = g_ptr_array_new(),
        .needed = g_ptr_array_new(),
    };
    g_ptr_array_add(binary->units, unit);
    return unit;
}

/* Without a host file around it, only the code itself says what it is. */
static bool ask_the_code(struct unit *unit, GError **error)
{
    FOR_EACH (struct module, module, unit->modules) {
        struct image *image = module_best_image(module);
        if (image == NULL)
            continue;
        const struct device_code *code = image_decode(image, error);
        if (code == NULL)
            return false;
        if (unit->kind != FILE_FATBIN)
            image->arch = code->arch;
        const bool relocatable =
            unit->kind == FILE_FATBIN && image->kind == CODE_PTX
                ? image->options != NULL && strstr(image->options, RELOCATABLE_PTX_OPTION) != NULL
                : code->relocatable;
        module->state = relocatable ? MODULE_RELOCATABLE : MODULE_WHOLE_PROGRAM;
    }
    return true;
}

static const char *foreign_format(struct span bytes)
{
    const uint64_t machine = span_number(bytes, 0, 2);
    if (span_starts_with(bytes, "MZ") || machine == 0x8664 || machine == 0xaa64 ||
        machine == 0x14c || span_u32(bytes, 0) == 0xffff0000)
        return "a Windows file";
    if ((span_u32(bytes, 0) | 1) == 0xfeedfacf)
        return "a Mach-O file";
    if (span_starts_with(bytes, "BC\xc0\xde") || span_starts_with(bytes, "\355CN\177"))
        return "LLVM bitcode or bare LTO IR";
    if (span_u32(bytes, 0) == 0x1ee55a01)
        return "a fatbin from before CUDA 4";
    return NULL;
}

bool unit_read(struct binary *binary, const char *member, struct span bytes, GError **error)
{
    const bool elf = span_starts_with(bytes, ELFMAG);
    if (elf && span_number(bytes, offsetof(Elf64_Ehdr, e_machine), 2) != EM_CUDA)
        return host_read(unit_add(binary, member, bytes, FILE_OBJECT), error);
    if (span_u32(bytes, 0) == FATBIN_MAGIC) {
        struct unit *unit = unit_add(binary, member, bytes, FILE_FATBIN);
        return fatbin_read(unit, bytes, MODULE_RELOCATABLE, error) && ask_the_code(unit, error);
    }
    if (elf || ptx_recognise(bytes)) {
        struct unit *unit = unit_add(binary, member, bytes, elf ? FILE_CUBIN : FILE_PTX);
        image_add(module_add(unit, MODULE_RELOCATABLE), elf ? CODE_MACHINE : CODE_PTX, bytes);
        return ask_the_code(unit, error);
    }
    if (foreign_format(bytes) != NULL)
        return objects_fail(error, OBJECTS_UNSUPPORTED, "%s", foreign_format(bytes));
    return objects_fail(error, OBJECTS_UNRECOGNISED, "%s",
                        bytes.size == 0 ? "it is empty"
                                        : "not an ELF file, an archive, a fatbin or PTX");
}

bool binary_map(struct binary *binary, const char *path, struct span *bytes, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        g_set_error_literal(error, G_FILE_ERROR, (int)g_file_error_from_errno(errno),
                            g_strerror(errno));
        return false;
    }
    if (!S_ISREG(status.st_mode))
        return objects_fail(error, OBJECTS_UNRECOGNISED, "not a regular file");
    GMappedFile *mapping = g_mapped_file_new(path, false, error);
    if (mapping == NULL)
        return false;
    g_ptr_array_add(binary->mappings, mapping);
    *bytes = (struct span){(const uint8_t *)g_mapped_file_get_contents(mapping),
                           g_mapped_file_get_length(mapping)};
    return true;
}

static bool read_content(struct binary *binary, struct span bytes, GError **error)
{
    binary->thin = span_starts_with(bytes, "!<thin>\n");
    binary->kind = FILE_ARCHIVE;
    if (binary->thin || span_starts_with(bytes, "!<arch>\n"))
        return archive_read(binary, bytes, error);
    if (!unit_read(binary, NULL, bytes, error))
        return false;
    binary->kind = ((struct unit *)binary->units->pdata[0])->kind;
    return true;
}

static struct binary *read_binary(const char *path, const struct span *given, GError **error)
{
    struct binary *binary = g_new(struct binary, 1);
    *binary = (struct binary){
        .path = g_strdup(path),
        .units = g_ptr_array_new_with_free_func(unit_free),
        .mappings = g_ptr_array_new_with_free_func((GDestroyNotify)g_mapped_file_unref),
    };
    struct span bytes = given != NULL ? *given : (struct span){0};
    if ((given != NULL || binary_map(binary, path, &bytes, error)) &&
        read_content(binary, bytes, error))
        return binary;
    g_prefix_error(error, "%s: ", path);
    binary_free(binary);
    return NULL;
}

struct binary *binary_open(const char *path, GError **error)
{
    return read_binary(path, NULL, error);
}

struct binary *binary_parse(const char *path, struct span bytes, GError **error)
{
    return read_binary(path, &bytes, error);
}

void binary_free(struct binary *binary)
{
    if (binary == NULL)
        return;
    g_ptr_array_unref(binary->units);
    g_ptr_array_unref(binary->mappings);
    g_free(binary->path);
    g_free(binary);
}
