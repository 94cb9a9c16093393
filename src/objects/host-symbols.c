/* A host file's symbols, and what its relocations say about them. */
#include "readers.h"

/* A placeholder only stores a flag and calls exit, even without optimisation. */
enum { LARGEST_PLACEHOLDER = 96 };

struct table {
    struct section section;
    GPtrArray *symbols; /* by index; NULL for those without a name */
    GArray *entries;
};

static struct host_symbol *add_symbol(struct unit *unit, const char *name, const GElf_Sym *entry,
                                      bool dynamic)
{
    /* A linked file lists most of its symbols in both tables. */
    struct host_symbol *known = g_hash_table_lookup(unit->symbols->by_name, name);
    if (known != NULL && unit->kind != FILE_OBJECT) {
        known->dynamic |= dynamic;
        return known;
    }
    struct section home = {0};
    const unsigned binding = GELF_ST_BIND(entry->st_info);
    const unsigned visibility = GELF_ST_VISIBILITY(entry->st_other);
    struct host_symbol *symbol = g_new(struct host_symbol, 1);
    *symbol = (struct host_symbol){
        .name = name,
        .binding = binding == STB_LOCAL                                     ? BINDING_LOCAL
                   : binding == STB_GLOBAL && entry->st_shndx != SHN_COMMON ? BINDING_GLOBAL
                                                                            : BINDING_WEAK,
        .defined = entry->st_shndx != SHN_UNDEF,
        .hidden = visibility == STV_HIDDEN || visibility == STV_INTERNAL,
        .dynamic = dynamic,
        .is_data = GELF_ST_TYPE(entry->st_info) == STT_OBJECT,
    };
    symbol->read_only =
        symbol->is_data && section_at(unit->elf, entry->st_shndx, &home) &&
        ((home.header.sh_flags & SHF_WRITE) == 0 || g_str_has_prefix(home.name, ".data.rel.ro"));
    g_ptr_array_add(unit->symbols->all, symbol);
    if (known == NULL || known->binding == BINDING_LOCAL)
        g_hash_table_insert(unit->symbols->by_name, (char *)name, symbol);
    return symbol;
}

static void read_table(struct unit *unit, struct table *table)
{
    Elf_Data *data = elf_getdata(table->section.handle, NULL);
    GElf_Sym entry;
    for (int index = 0; gelf_getsym(data, index, &entry) != NULL; index++) {
        const char *name = elf_strptr(unit->elf, table->section.header.sh_link, entry.st_name);
        struct host_symbol *symbol = NULL;
        if (GELF_ST_TYPE(entry.st_info) == STT_FILE)
            unit->symbols->source = unit->symbols->source != NULL ? unit->symbols->source : name;
        else if (name != NULL && name[0] != '\0')
            symbol = add_symbol(unit, name, &entry, table->section.header.sh_type == SHT_DYNSYM);
        g_ptr_array_add(table->symbols, symbol);
        g_array_append_val(table->entries, entry);
    }
}

static bool impossible_when_shared(unsigned machine, const GElf_Rela *relocation,
                                   const struct host_symbol *symbol)
{
    const uint64_t type = GELF_R_TYPE(relocation->r_info);
    const bool interposable = symbol != NULL && symbol->binding != BINDING_LOCAL && !symbol->hidden;
    if (machine == EM_AARCH64)
        return interposable && type == R_AARCH64_ADR_PREL_PG_HI21;
    return machine == EM_X86_64 &&
           (type == R_X86_64_32 || type == R_X86_64_32S || (interposable && type == R_X86_64_PC32));
}

static void *place_key(uint64_t section, uint64_t offset)
{
    return GSIZE_TO_POINTER(section << 40 ^ offset); // NOLINT(performance-no-int-to-ptr)
}

/* Notes in `exits` where the code calls exit. */
static void read_relocations(struct unit *unit, const struct table *table,
                             const struct section *section, GHashTable *exits)
{
    const unsigned machine = (unsigned)span_number(unit->bytes, offsetof(Elf64_Ehdr, e_machine), 2);
    struct section target;
    if (unit->kind == FILE_OBJECT && (!section_at(unit->elf, section->header.sh_info, &target) ||
                                      (target.header.sh_flags & SHF_EXECINSTR) == 0))
        return;
    GElf_Rela relocation;
    for (int index = 0; section_relocation(section, index, &relocation); index++) {
        const uint64_t number = GELF_R_SYM(relocation.r_info);
        struct host_symbol *symbol =
            number < table->symbols->len ? table->symbols->pdata[number] : NULL;
        if (unit->kind == FILE_OBJECT && impossible_when_shared(machine, &relocation, symbol))
            unit->symbols->position_dependent = true;
        if (symbol == NULL)
            continue;
        symbol->bound_late = unit->kind != FILE_OBJECT;
        if (strcmp(symbol->name, "exit") == 0)
            g_hash_table_add(exits, place_key(section->header.sh_info, relocation.r_offset));
    }
}

static void mark_placeholders(const struct table *table, GHashTable *exits)
{
    for (unsigned index = 0; index < table->symbols->len && g_hash_table_size(exits); index++) {
        struct host_symbol *symbol = table->symbols->pdata[index];
        const GElf_Sym *entry = &g_array_index(table->entries, GElf_Sym, index);
        if (symbol == NULL || symbol->is_data || entry->st_size > LARGEST_PLACEHOLDER)
            continue;
        for (uint64_t offset = 0; offset < entry->st_size; offset++)
            symbol->placeholder |=
                g_hash_table_contains(exits, place_key(entry->st_shndx, entry->st_value + offset));
    }
}

static void read_symbols(struct unit *unit, const struct section *section)
{
    struct table table = {*section, g_ptr_array_new(), g_array_new(false, false, sizeof(GElf_Sym))};
    g_autoptr(GHashTable) exits = g_hash_table_new(NULL, NULL);
    read_table(unit, &table);
    for (struct section other = {0}; section_next(unit->elf, &other);)
        if (other.header.sh_type == SHT_RELA && other.header.sh_link == elf_ndxscn(section->handle))
            read_relocations(unit, &table, &other, exits);
    mark_placeholders(&table, exits);
    g_ptr_array_unref(table.symbols);
    g_array_unref(table.entries);
}

const struct host_symbols *unit_symbols(struct unit *unit)
{
    if (unit->symbols != NULL)
        return unit->symbols;
    unit->symbols = g_new0(struct host_symbols, 1);
    unit->symbols->all = g_ptr_array_new_with_free_func(g_free);
    unit->symbols->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    /* A file has at most one table of each type. */
    const unsigned types[] = {SHT_DYNSYM, SHT_SYMTAB};
    for (size_t type = 0; unit->elf != NULL && type < G_N_ELEMENTS(types); type++) {
        for (struct section section = {0}; section_next(unit->elf, &section);) {
            if (section.header.sh_type == types[type]) {
                read_symbols(unit, &section);
                break;
            }
        }
    }
    return unit->symbols;
}

const struct host_symbol *unit_find_symbol(struct unit *unit, const char *name)
{
    return g_hash_table_lookup(unit_symbols(unit)->by_name, name);
}

void host_symbols_free(struct host_symbols *symbols)
{
    if (symbols == NULL)
        return;
    g_hash_table_unref(symbols->by_name);
    g_ptr_array_unref(symbols->all);
    g_free(symbols);
}
