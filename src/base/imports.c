/*
 * A binary calls an imported function through a slot of its global offset table. Its dynamic
 * section lists two tables of relocations, each of which names a slot and the symbol that the
 * loader writes there. The loader then makes some of those slots read-only, as PT_GNU_RELRO asks.
 */
#include "imports.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined(__aarch64__)
enum { DATA_SLOT = R_AARCH64_GLOB_DAT, CALL_SLOT = R_AARCH64_JUMP_SLOT };
#else
enum { DATA_SLOT = R_X86_64_GLOB_DAT, CALL_SLOT = R_X86_64_JUMP_SLOT };
#endif

struct dynamic_section {
    uintptr_t base;
    const Elf64_Dyn *entries; /* NULL if the binary has none */
};

static void *at(uintptr_t address)
{
    return (void *)address; // NOLINT(performance-no-int-to-ptr)
}

static const Elf64_Phdr *find_segment(const struct dl_phdr_info *binary, uint32_t type)
{
    for (size_t index = 0; index < binary->dlpi_phnum; index++)
        if (binary->dlpi_phdr[index].p_type == type)
            return &binary->dlpi_phdr[index];
    return NULL;
}

static struct dynamic_section section_of(const struct dl_phdr_info *binary)
{
    const Elf64_Phdr *segment = find_segment(binary, PT_DYNAMIC);
    return (struct dynamic_section){
        binary->dlpi_addr, segment != NULL ? at(binary->dlpi_addr + segment->p_vaddr) : NULL};
}

static uint64_t value_of(struct dynamic_section section, int64_t tag)
{
    for (const Elf64_Dyn *each = section.entries; each != NULL && each->d_tag != DT_NULL; each++)
        if (each->d_tag == tag)
            return each->d_un.d_val;
    return 0;
}

/* The loader has added the base, unless the section is read-only. */
static const void *table_of(struct dynamic_section section, int64_t tag)
{
    const uintptr_t address = value_of(section, tag);
    return at(address < section.base ? section.base + address : address);
}

static const char *text_at(struct dynamic_section section, uint64_t offset)
{
    return (const char *)table_of(section, DT_STRTAB) + offset;
}

bool imports_need(const struct dl_phdr_info *binary, const char *soname)
{
    const struct dynamic_section own = section_of(binary);
    for (const Elf64_Dyn *each = own.entries; each != NULL && each->d_tag != DT_NULL; each++)
        if (each->d_tag == DT_NEEDED &&
            strcmp(basename(text_at(own, each->d_un.d_val)), soname) == 0)
            return true;
    return false;
}

bool imports_need_library(const struct dl_phdr_info *binary, const struct link_map *library)
{
    const struct dynamic_section section = {library->l_addr, library->l_ld};
    const uint64_t soname = value_of(section, DT_SONAME);
    return imports_need(binary, basename(soname != 0 ? text_at(section, soname) : library->l_name));
}

struct import {
    const char *name;
    uintptr_t slot;
};

/* `position` starts at 0, and counts through both tables. False at the end. */
static bool next_import(struct dynamic_section section, size_t *position, struct import *import)
{
    const Elf64_Sym *symbols = table_of(section, DT_SYMTAB);
    const Elf64_Rela *calls = table_of(section, DT_JMPREL);
    const Elf64_Rela *data = table_of(section, DT_RELA);
    const size_t call_count = value_of(section, DT_PLTRELSZ) / sizeof *calls;
    const size_t data_count = value_of(section, DT_RELASZ) / sizeof *data;
    while (*position < call_count + data_count) {
        const size_t index = (*position)++;
        const Elf64_Rela *each = index < call_count ? &calls[index] : &data[index - call_count];
        const uint64_t type = ELF64_R_TYPE(each->r_info);
        if (type != CALL_SLOT && type != DATA_SLOT)
            continue;
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(each->r_info)];
        *import = (struct import){text_at(section, symbol->st_name), section.base + each->r_offset};
        return true;
    }
    return false;
}

bool imports_have_symbol(const struct dl_phdr_info *binary, const char *name)
{
    const struct dynamic_section section = section_of(binary);
    struct import import;
    for (size_t position = 0; next_import(section, &position, &import);)
        if (strcmp(import.name, name) == 0)
            return true;
    return false;
}

/* The loader protects only the pages that end within the segment. */
static bool is_protected(const struct dl_phdr_info *binary, uintptr_t page, size_t page_bytes)
{
    const Elf64_Phdr *segment = find_segment(binary, PT_GNU_RELRO);
    if (segment == NULL)
        return false;
    const uintptr_t first = binary->dlpi_addr + segment->p_vaddr;
    return page + page_bytes > first && page + page_bytes <= first + segment->p_memsz;
}

static void write_slot(const struct dl_phdr_info *binary, uintptr_t slot, any_function function)
{
    const size_t page_bytes = (size_t)getpagesize();
    const uintptr_t page = slot - slot % page_bytes;
    const bool was_protected = is_protected(binary, page, page_bytes);
    if (was_protected && mprotect(at(page), page_bytes, PROT_READ | PROT_WRITE) != 0)
        return;
    /* Another thread may be calling through it. */
    __atomic_store_n((any_function *)at(slot), function, __ATOMIC_RELEASE);
    if (was_protected)
        (void)mprotect(at(page), page_bytes, PROT_READ);
}

void imports_replace(const struct dl_phdr_info *binary,
                     any_function (*replacement_of)(const char *name))
{
    const struct dynamic_section section = section_of(binary);
    struct import import;
    for (size_t position = 0; next_import(section, &position, &import);) {
        const any_function replacement = replacement_of(import.name);
        if (replacement != NULL)
            write_slot(binary, import.slot, replacement);
    }
}
