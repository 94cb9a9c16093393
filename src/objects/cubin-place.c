/*
 * Fits a finished cubin into a process that has other links.
 *
 * A finished cubin still has a relocation for each address of a function or a global variable, and
 * the driver applies them as it loads. So a variable that is made undefined here gets the address
 * that the loader is given for it. That does not suit a function, whose calls must stay in this
 * link while pointers to it must not, or a constant, which has a place in this link's bank too. For
 * those the relocations that take the address are applied here, and dropped.
 *
 * Nothing grows, so the cubin keeps its place in its fatbin.
 */
#include "cubin.h"
#include "write.h"

enum { IMMEDIATE_AT = 4 };

struct placer {
    Elf *elf;
    uint8_t *bytes;
    uint64_t headers; /* where the section table is */
    const struct map *placements;
    struct section symbols;
    const struct placement **by_number; /* NULL where a symbol has none */
    size_t symbol_count;
    Elf64_Sym table;       /* the address table */
    size_t filler;         /* the number of the symbol that its rows point to at first */
    size_t *symbol_of_row; /* 0 where a row stays unused */
};

static const struct placement *placement_at(const struct placer *placer, size_t number)
{
    return number < placer->symbol_count ? placer->by_number[number] : NULL;
}

static Elf64_Sym symbol_at(const struct placer *placer, size_t number)
{
    Elf64_Sym entry = {0};
    section_entry(&placer->symbols, number, &entry, sizeof entry);
    return entry;
}

static void write_entry(struct placer *placer, const struct section *table, size_t index,
                        const void *entry, size_t size)
{
    memcpy(placer->bytes + table->header.sh_offset + index * size, entry, size);
}

static void set_size(struct placer *placer, const struct section *section, uint64_t size)
{
    const uint64_t header = placer->headers + elf_ndxscn(section->handle) * sizeof(Elf64_Shdr);
    memcpy(placer->bytes + header + offsetof(Elf64_Shdr, sh_size), &size, sizeof size);
}

static bool write_at(struct placer *placer, const struct section *section, uint64_t offset,
                     uint64_t value, size_t size)
{
    struct span place;
    if (!span_slice(section->bytes, offset, size, &place))
        return false;
    memcpy(placer->bytes + section->header.sh_offset + offset, &value, size);
    return true;
}

static bool index_symbols(struct placer *placer, struct arena *arena)
{
    const struct span names = section_strings(placer->elf, &placer->symbols);
    placer->symbol_count = placer->symbols.bytes.size / sizeof(Elf64_Sym);
    placer->by_number = arena_array(arena, placer->symbol_count, sizeof *placer->by_number);
    placer->symbol_of_row = arena_array(arena, placer->symbol_count, sizeof(size_t));
    for (size_t number = 0; number < placer->symbol_count && !arena->failed; number++) {
        const Elf64_Sym entry = symbol_at(placer, number);
        const char *name = string_at(names, entry.st_name);
        if (name == NULL)
            continue;
        const struct placement *placement = map_get(placer->placements, name);
        placer->by_number[number] = placement;
        if (placement != NULL && placement->has_row && placement->row < placer->symbol_count)
            placer->symbol_of_row[placement->row] = number;
        if (strcmp(name, ADDRESS_TABLE) == 0)
            placer->table = entry;
        if (strcmp(name, ADDRESS_TABLE_FILLER) == 0)
            placer->filler = number;
    }
    return !arena->failed;
}

static void fill_row(struct placer *placer, const struct section *data, GElf_Rela *relocation)
{
    const uint64_t row =
        (relocation->r_offset - placer->table.st_value) / sizeof(struct address_row);
    const size_t number = row < placer->symbol_count ? placer->symbol_of_row[row] : 0;
    if (number == 0)
        return;
    const bool is_kernel = (symbol_at(placer, number).st_other & OTHER_KERNEL) != 0;
    relocation->r_info = GELF_R_INFO(number, is_kernel ? RELOCATION_KERNEL_64 : RELOCATION_64);
    const struct placement *placement = placement_at(placer, number);
    if (placement->is_translated)
        write_at(placer, data, relocation->r_offset - offsetof(struct address_row, own),
                 placement->address, sizeof(uint64_t));
}

static bool apply(struct placer *placer, const struct section *target, const GElf_Rela *relocation,
                  bool addend_in_place, uint64_t address)
{
    const uint64_t at = relocation->r_offset;
    address += (uint64_t)relocation->r_addend;
    switch (GELF_R_TYPE(relocation->r_info)) {
    case RELOCATION_64:
    case RELOCATION_GENERIC_64:
    case RELOCATION_KERNEL_64:
        address += addend_in_place ? span_number(target->bytes, at, sizeof address) : 0;
        return write_at(placer, target, at, address, sizeof address);
    case RELOCATION_LOW:
    case RELOCATION_KERNEL_LOW:
        return write_at(placer, target, at + IMMEDIATE_AT, address, sizeof(uint32_t));
    case RELOCATION_HIGH:
    case RELOCATION_KERNEL_HIGH:
        return write_at(placer, target, at + IMMEDIATE_AT, address >> 32, sizeof(uint32_t));
    default:
        return false;
    }
}

static bool is_ours_to_apply(const struct placer *placer, const GElf_Rela *relocation)
{
    const size_t number = GELF_R_SYM(relocation->r_info);
    const struct placement *placement = placement_at(placer, number);
    if (placement == NULL || placement->address == 0)
        return false;
    return ELF64_ST_TYPE(symbol_at(placer, number).st_info) != STT_FUNC ||
           relocation_takes_address(relocation);
}

static bool place_addresses(struct placer *placer, const struct section *relocations,
                            struct error *error)
{
    struct section target;
    if (!section_at(placer->elf, relocations->header.sh_info, &target) ||
        (target.header.sh_flags & SHF_ALLOC) == 0 ||
        string_starts_with(target.name, ".nv.constant2"))
        return true;
    const bool addend_in_place = relocations->header.sh_type == SHT_REL;
    const size_t size = addend_in_place ? sizeof(Elf64_Rel) : sizeof(Elf64_Rela);
    size_t kept = 0;
    GElf_Rela relocation;
    for (size_t index = 0; section_relocation(relocations, index, &relocation); index++) {
        const size_t number = GELF_R_SYM(relocation.r_info);
        if (is_ours_to_apply(placer, &relocation)) {
            if (apply(placer, &target, &relocation, addend_in_place,
                      placement_at(placer, number)->address))
                continue;
            return refuse_input(error, ERROR_UNSUPPORTED,
                                "%s takes an address with a relocation of type %#x", target.name,
                                (unsigned)GELF_R_TYPE(relocation.r_info));
        }
        if (number == placer->filler && number != 0)
            fill_row(placer, &target, &relocation);
        write_entry(placer, relocations, kept++, &relocation, size);
    }
    set_size(placer, relocations, kept * size);
    return true;
}

/* Variables that start as zeros may be far larger than the file, so unused ones give up their room.
 */
static void pack_zeroed_variables(struct placer *placer, const struct section *zeroed)
{
    const uint64_t widest = zeroed->header.sh_addralign != 0 ? zeroed->header.sh_addralign : 1;
    uint64_t end = 0, freed = 0;
    for (int pass = 0; pass < 2; pass++) {
        end = 0;
        for (size_t number = 0; number < placer->symbol_count; number++) {
            Elf64_Sym entry = symbol_at(placer, number);
            if (entry.st_shndx != elf_ndxscn(zeroed->handle) ||
                ELF64_ST_TYPE(entry.st_info) == STT_SECTION)
                continue;
            const struct placement *placement = placement_at(placer, number);
            if (placement != NULL && placement->external) {
                freed += entry.st_size;
                continue;
            }
            if (placement != NULL && placement->unused && entry.st_size > widest) {
                freed += entry.st_size - widest;
                entry.st_size = widest;
            }
            entry.st_value = (end + widest - 1) / widest * widest;
            end = entry.st_value + entry.st_size;
            if (pass == 1)
                write_entry(placer, &placer->symbols, number, &entry, sizeof entry);
        }
        if (freed == 0 || end >= zeroed->header.sh_size)
            return;
    }
    set_size(placer, zeroed, end > widest ? end : widest);
}

/* The driver refuses a local symbol that is undefined. */
static void make_external(struct placer *placer, const struct section *table)
{
    const struct span names = section_strings(placer->elf, table);
    Elf64_Sym entry;
    for (size_t index = 0; section_entry(table, index, &entry, sizeof entry); index++) {
        const char *name = string_at(names, entry.st_name);
        const struct placement *placement = name != NULL ? map_get(placer->placements, name) : NULL;
        if (placement == NULL || !placement->external)
            continue;
        const Elf64_Sym external = {.st_name = entry.st_name,
                                    .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_OBJECT),
                                    .st_size = entry.st_size};
        write_entry(placer, table, index, &external, sizeof external);
    }
}

static bool place_all(struct placer *placer, struct error *error)
{
    bool has_second_symbols = false;
    for (struct section section = {0}; section_next(placer->elf, &section);) {
        const uint32_t type = section.header.sh_type;
        has_second_symbols |= type == SECTION_SECOND_SYMBOLS;
        if ((type == SHT_REL || type == SHT_RELA) && !place_addresses(placer, &section, error))
            return false;
    }
    /* The second symbols share that section, and would keep the old places. */
    for (struct section section = {0}; section_next(placer->elf, &section);)
        if (strcmp(section.name, ".nv.global") == 0 && !has_second_symbols)
            pack_zeroed_variables(placer, &section);
    for (struct section section = {0}; section_next(placer->elf, &section);)
        if (section.header.sh_type == SHT_SYMTAB ||
            section.header.sh_type == SECTION_SECOND_SYMBOLS)
            make_external(placer, &section);
    return true;
}

bool cubin_place(struct span cubin, const struct map *placements, struct error *error)
{
    GElf_Ehdr header;
    struct placer placer = {.elf = elf_open(cubin, &header, error),
                            .bytes = (uint8_t *)cubin.data,
                            .placements = placements};
    if (placer.elf == NULL)
        return false;
    placer.headers = header.e_shoff;
    for (struct section section = {0}; section_next(placer.elf, &section);)
        if (section.header.sh_type == SHT_SYMTAB)
            placer.symbols = section;
    struct arena scratch = {0};
    const bool placed =
        index_symbols(&placer, &scratch) ? place_all(&placer, error) : error_set_no_memory(error);
    arena_free(&scratch);
    elf_end(placer.elf);
    return placed;
}

/* Zeros if there is none. */
static Elf64_Sym find_symbol(Elf *elf, const char *wanted)
{
    for (struct section table = {0}; section_next(elf, &table);) {
        Elf64_Sym entry;
        if (table.header.sh_type != SHT_SYMTAB)
            continue;
        const struct span names = section_strings(elf, &table);
        for (size_t index = 0; section_entry(&table, index, &entry, sizeof entry); index++) {
            const char *name = string_at(names, entry.st_name);
            if (name != NULL && strcmp(name, wanted) == 0)
                return entry;
        }
    }
    return (Elf64_Sym){0};
}

bool cubin_rebase(struct span cubin, struct arch arch, uint64_t address, struct error *error)
{
    GElf_Ehdr header;
    struct placer placer = {.elf = elf_open(cubin, &header, error), .bytes = (uint8_t *)cubin.data};
    if (placer.elf == NULL)
        return false;
    const Elf64_Sym slot = find_symbol(placer.elf, BANK_ADDRESS);
    struct section bank;
    const bool has_slot = slot.st_shndx != SHN_UNDEF &&
                          section_at(placer.elf, slot.st_shndx, &bank) &&
                          write_at(&placer, &bank, slot.st_value, address, sizeof address);
    for (struct section section = {0}; has_slot && section_next(placer.elf, &section);)
        if ((section.header.sh_flags & SHF_EXECINSTR) != 0)
            sass_rebase(placer.bytes + section.header.sh_offset, section.bytes.size, arch,
                        (unsigned)slot.st_value);
    elf_end(placer.elf);
    return has_slot || refuse_input(error, ERROR_CORRUPT, "a linked image lacks " BANK_ADDRESS);
}
