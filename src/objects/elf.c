/* The parts of libelf that host files and cubins both need. */
#include "readers.h"

/* A cubin has section types of its own for memory that starts out zeroed. */
enum { SECTION_CUDA_GLOBAL = SHT_LOPROC + 7, SECTION_CUDA_LOCAL = SHT_LOPROC + 9 };
enum { SECTION_CUDA_SHARED = SHT_LOPROC + 10, SECTION_CUDA_RESERVED_SHARED = SHT_LOPROC + 0x15 };

static bool takes_room(const GElf_Shdr *header)
{
    return header->sh_type != SHT_NOBITS && header->sh_type != SHT_NULL &&
           header->sh_type != SECTION_CUDA_GLOBAL && header->sh_type != SECTION_CUDA_LOCAL &&
           header->sh_type != SECTION_CUDA_SHARED &&
           header->sh_type != SECTION_CUDA_RESERVED_SHARED;
}

static bool load_section(Elf *elf, Elf_Scn *handle, struct section *section)
{
    size_t names, size;
    const uint8_t *file = (const uint8_t *)elf_rawfile(elf, &size);
    *section = (struct section){.handle = handle};
    if (handle == NULL || gelf_getshdr(handle, &section->header) == NULL ||
        elf_getshdrstrndx(elf, &names) != 0)
        return false;
    section->name = elf_strptr(elf, names, section->header.sh_name);
    return section->name != NULL &&
           (!takes_room(&section->header) ||
            span_slice((struct span){file, size}, section->header.sh_offset,
                       section->header.sh_size, &section->bytes));
}

bool section_at(Elf *elf, size_t index, struct section *section)
{
    return index != SHN_UNDEF && load_section(elf, elf_getscn(elf, index), section);
}

bool section_next(Elf *elf, struct section *section)
{
    return load_section(elf, elf_nextscn(elf, section->handle), section);
}

bool section_relocation(const struct section *section, int index, GElf_Rela *relocation)
{
    const bool with_addend = section->header.sh_type == SHT_RELA;
    const uint64_t size = with_addend ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
    struct span entry;
    if ((!with_addend && section->header.sh_type != SHT_REL) ||
        !span_slice(section->bytes, (uint64_t)index * size, size, &entry))
        return false;
    *relocation = (GElf_Rela){span_number(entry, 0, 8), span_number(entry, 8, 8),
                              (int64_t)span_number(entry, 16, 8)};
    return true;
}

static bool check_sections(Elf *elf, const GElf_Ehdr *header, GError **error)
{
    size_t count = 0;
    /* libelf reports no sections at all when their table is cut off. */
    if (elf_getshdrnum(elf, &count) != 0 || (count == 0 && header->e_shoff != 0))
        return objects_fail(error, OBJECTS_CORRUPT, "it ends before its section table does");
    if (count == 0)
        return objects_fail(error, OBJECTS_UNSUPPORTED, "an ELF file without a section table");
    for (size_t index = 1; index < count; index++) {
        struct section section;
        if (!section_at(elf, index, &section))
            return objects_fail(error, OBJECTS_CORRUPT,
                                "section %zu, or its name, lies outside the file", index);
    }
    return true;
}

Elf *elf_open(struct span bytes, GElf_Ehdr *header, GError **error)
{
    if (bytes.size > EI_DATA &&
        (bytes.data[EI_CLASS] == ELFCLASS32 || bytes.data[EI_DATA] == ELFDATA2MSB)) {
        objects_fail(error, OBJECTS_UNSUPPORTED, "a 32-bit or big-endian ELF file");
        return NULL;
    }
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory((char *)bytes.data, bytes.size);
    if (elf == NULL || gelf_getehdr(elf, header) == NULL)
        objects_fail(error, OBJECTS_CORRUPT, "its ELF header is cut short or invalid");
    else if (check_sections(elf, header, error))
        return elf;
    elf_end(elf);
    return NULL;
}
