/*
 * A shared CUDA runtime has its version in its name. A static one has it only as an operand of some
 * instructions, and its symbols go with `strip`. But its read-only data always holds the names of
 * its errors and of the functions that it offers, whichever of them the program uses, and each
 * major release has added some.
 */
#include "versions.h"

#include "fatbin.h"
#include "readers.h"

#include <sys/mman.h>

#define RUNTIME_STEM "libcudart"

unsigned image_format(const struct image *image)
{
    uint32_t version = span_u32(image->entry, ENTRY_VERSION_AT);
    if (version == 0 && image->code != NULL)
        version = image->code->format_version;
    const unsigned major = version >> 16, minor = version & 0xffff;
    if (major > 99 || minor > 9)
        return 0;
    return major * 10 + minor;
}

/* A wheel's private copy has a hash in its name, as in libcudart-9335f6a2.so.12. */
static unsigned runtime_named(const char *library)
{
    if (library == NULL || !string_starts_with(library, RUNTIME_STEM))
        return 0;
    const char *rest = library + strlen(RUNTIME_STEM);
    const char *version = strstr(rest, ".so.");
    if (version == NULL || (rest[0] != '.' && rest[0] != '-'))
        return 0;
    char *end;
    const uint64_t major = strtoull(version + strlen(".so."), &end, 10);
    if (major > 99)
        return 0;
    /* From CUDA 11 on, the minor version makes no difference to the driver that it needs. */
    if (major < 11 && end[0] == '.' && is_digit(end[1]))
        return (unsigned)major * 10 + (unsigned)(end[1] - '0');
    return (unsigned)major * 10;
}

struct runtime unit_shared_runtime(const struct unit *unit)
{
    struct runtime newest = {runtime_named(unit->soname), unit->soname};
    FOR_EACH (const char, library, unit->needed)
        if (runtime_named(library) > newest.cuda)
            newest = (struct runtime){runtime_named(library), library};
    return newest;
}

static bool has_text(struct span bytes, const char *text)
{
    return span_after(bytes, text).size != 0;
}

/* Whoever holds this file's own strings is no runtime, so one name is never written whole. */
static bool lists_errors(struct span constants)
{
    return span_starts_with(span_after(constants, "cudaErrorInvalidPitch"), "Value");
}

static unsigned runtime_in(struct span constants)
{
    static const struct {
        const char *name;
        unsigned cuda;
    } additions[] = {{"cudaMemSetMemPool", 130},
                     {"cudaErrorCdpVersionMismatch", 120},
                     {"cudaMallocFromPoolAsync", 110}};

    /* Profilers and language bindings list the same names, and have no such message. */
    if (!has_text(constants, "CUDA driver version is insufficient for CUDA runtime version") ||
        !has_text(constants, "cuDriverGetVersion") || !lists_errors(constants))
        return 0;
    for (size_t index = 0; index < COUNT_OF(additions); index++)
        if (has_text(constants, additions[index].name))
            return additions[index].cuda;
    return 0;
}

struct runtime unit_static_runtime(const struct unit *unit)
{
    if (unit->kind != FILE_EXECUTABLE && unit->kind != FILE_SHARED_LIBRARY)
        return (struct runtime){0};
    for (struct section section = {0}; section_next(unit->elf, &section);)
        if (strcmp(section.name, ".rodata") == 0)
            return (struct runtime){.cuda = runtime_in(section.bytes)};
    return (struct runtime){0};
}

void binary_release_pages(const struct binary *binary)
{
    FOR_EACH (const struct span, mapping, binary->mappings)
        if (mapping->data != NULL)
            madvise((void *)mapping->data, mapping->size, MADV_DONTNEED);
}
