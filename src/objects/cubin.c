/* Reads a cubin's symbols, resources and call graph. docs/formats.md describes what it relies on.
 */
#include "readers.h"

enum { ABI_WITH_NOTES = 8, OLD_FLAG_SUFFIX_A = 0x800, SYMBOL_TYPE_CUDA_OBJECT = 13 };
enum { OTHER_MANAGED = 0x04, OTHER_KERNEL = 0x10, OTHER_SPACE = 0xe0 };
enum { OTHER_SHARED = 0x40, OTHER_CONSTANT = 0x80 };
enum { FORMAT_SIZED = 4, ATTRIBUTE_REGISTER_LIMIT = 0x1b, ATTRIBUTE_REGISTERS = 0x2f };
enum { ATTRIBUTE_PARAMETER = 0x17, ATTRIBUTE_LARGE_PARAMETER = 0x45 };
enum { NO_REGISTER_LIMIT = 0xff, COMPAT_SUFFIX_A = 9 };
enum { GRAPH_CALLS = -1, GRAPH_ADDRESS_TAKEN = -2, GRAPH_POINTER_CALLS = -3 };

struct placed_symbol {
    uint64_t section, offset;
    struct device_symbol *symbol;
};

struct cubin {
    Elf *elf;
    struct device_code *code;
    size_t names;
    GPtrArray *by_index; /* NULL for entries that are not functions or variables */
    GArray *by_place;    /* sorted */
};

static struct device_symbol *symbol_at(const struct cubin *cubin, uint64_t index)
{
    return index < cubin->by_index->len ? cubin->by_index->pdata[index] : NULL;
}

static int compare_places(const void *left, const void *right)
{
    const struct placed_symbol *a = left, *b = right;
    if (a->section != b->section)
        return a->section < b->section ? -1 : 1;
    return a->offset < b->offset ? -1 : a->offset > b->offset;
}

/* The last symbol that starts at or before the place, in the same section. */
static const struct placed_symbol *symbol_holding(const struct cubin *cubin, uint64_t section,
                                                  uint64_t offset)
{
    const struct placed_symbol wanted = {section, offset, NULL};
    const struct placed_symbol *found = NULL;
    for (unsigned low = 0, high = cubin->by_place->len; low < high;) {
        const unsigned middle = low + (high - low) / 2;
        const struct placed_symbol *here =
            &g_array_index(cubin->by_place, struct placed_symbol, middle);
        if (compare_places(here, &wanted) <= 0) {
            found = here;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found != NULL && found->section == section ? found : NULL;
}

/* A finished cubin no longer marks the space on the symbol, so its section is asked too. */
static enum symbol_space space_of(const GElf_Sym *entry, const char *section)
{
    if ((entry->st_other & OTHER_SPACE) == OTHER_CONSTANT || strstr(section, ".constant") != NULL)
        return SPACE_CONSTANT;
    if ((entry->st_other & OTHER_SPACE) == OTHER_SHARED || strstr(section, ".shared") != NULL)
        return SPACE_SHARED;
    return (entry->st_other & OTHER_MANAGED) != 0 ? SPACE_MANAGED : SPACE_GLOBAL;
}

static struct device_symbol *read_symbol(struct cubin *cubin, const GElf_Sym *entry)
{
    const char *name = elf_strptr(cubin->elf, cubin->names, entry->st_name);
    const unsigned type = GELF_ST_TYPE(entry->st_info), binding = GELF_ST_BIND(entry->st_info);
    /* Weak and undefined are the linker's own tables, which every cubin mentions. */
    if (name == NULL || name[0] == '\0' || g_str_has_prefix(name, ".nv.") ||
        (type != STT_FUNC && type != STT_OBJECT && type != SYMBOL_TYPE_CUDA_OBJECT) ||
        (binding == STB_WEAK && type != STT_FUNC && entry->st_shndx == SHN_UNDEF))
        return NULL;

    struct section home = {0};
    const bool placed = section_at(cubin->elf, entry->st_shndx, &home);
    /* Bank 3 holds the user's constants. The others hold kernel parameters and the compiler's. */
    if (placed && g_str_has_prefix(home.name, ".nv.constant") &&
        strcmp(home.name, ".nv.constant3") != 0)
        return NULL;
    struct device_symbol *symbol =
        code_add_symbol(cubin->code, g_strdup(name),
                        type != STT_FUNC                        ? SYMBOL_VARIABLE
                        : (entry->st_other & OTHER_KERNEL) != 0 ? SYMBOL_KERNEL
                                                                : SYMBOL_FUNCTION);
    symbol->binding = binding == STB_LOCAL  ? BINDING_LOCAL
                      : binding == STB_WEAK ? BINDING_WEAK
                                            : BINDING_GLOBAL;
    symbol->defined = entry->st_shndx != SHN_UNDEF;
    symbol->size = entry->st_size;
    if (symbol->kind == SYMBOL_VARIABLE)
        symbol->space = space_of(entry, placed ? home.name : "");
    if (placed && symbol->space != SPACE_SHARED) {
        const struct placed_symbol place = {entry->st_shndx, entry->st_value, symbol};
        g_array_append_val(cubin->by_place, place);
        span_slice(home.bytes, entry->st_value, entry->st_size, &symbol->bytes);
    }
    return symbol;
}

static void read_symbols(struct cubin *cubin, const struct section *section)
{
    Elf_Data *data = elf_getdata(section->handle, NULL);
    GElf_Sym entry;
    cubin->names = section->header.sh_link;
    for (int index = 0; gelf_getsym(data, index, &entry) != NULL; index++)
        g_ptr_array_add(cubin->by_index, read_symbol(cubin, &entry));
    g_array_sort(cubin->by_place, compare_places);
}

static void read_relocations(struct cubin *cubin, const struct section *section)
{
    GElf_Rela relocation;
    for (int index = 0; section_relocation(section, index, &relocation); index++) {
        const struct placed_symbol *user =
            symbol_holding(cubin, section->header.sh_info, relocation.r_offset);
        struct device_symbol *used = symbol_at(cubin, GELF_R_SYM(relocation.r_info));
        if (used != NULL && user != NULL)
            used->used = true;
        if (user == NULL)
            continue;
        const uint64_t offset = relocation.r_offset - user->offset;
        g_array_append_val(user->symbol->patched, offset);
        if (used != NULL && used != user->symbol)
            g_ptr_array_add(user->symbol->uses, used);
    }
}

/* Each record is a format byte, an attribute byte, and 16 bits of value or of length. */
static void read_attributes(struct cubin *cubin, const struct section *section)
{
    const bool compatibility = strcmp(section->name, ".nv.compat") == 0;
    const struct placed_symbol *owner = symbol_holding(cubin, section->header.sh_info, 0);
    for (struct span rest = section->bytes; rest.size >= 4;) {
        const unsigned attribute = rest.data[1], value = (unsigned)span_number(rest, 2, 2);
        struct device_symbol *subject = symbol_at(cubin, span_u32(rest, 4));
        if (compatibility && attribute == COMPAT_SUFFIX_A && value == 1)
            cubin->code->arch.suffix = 'a';
        else if (!compatibility && attribute == ATTRIBUTE_REGISTERS && subject != NULL)
            subject->registers = span_u32(rest, 8);
        else if (attribute == ATTRIBUTE_REGISTER_LIMIT && owner != NULL &&
                 value != NO_REGISTER_LIMIT)
            owner->symbol->register_limit = value;
        else if ((attribute == ATTRIBUTE_PARAMETER || attribute == ATTRIBUTE_LARGE_PARAMETER) &&
                 owner != NULL)
            owner->symbol->parameter_count++;
        rest = span_from(rest, rest.data[0] == FORMAT_SIZED ? 4 + value : 4);
    }
}

/* Pairs of symbol numbers. A pair that starts with 0 says what the following pairs mean. */
static void read_call_graph(struct cubin *cubin, struct span pairs)
{
    int32_t meaning = 0;
    for (; pairs.size >= 8; pairs = span_from(pairs, 8)) {
        struct device_symbol *first = symbol_at(cubin, span_u32(pairs, 0));
        struct device_symbol *second = symbol_at(cubin, span_u32(pairs, 4));
        if (span_u32(pairs, 0) == 0)
            meaning = (int32_t)span_u32(pairs, 4);
        else if (first != NULL && meaning == GRAPH_CALLS && second != NULL)
            g_ptr_array_add(first->calls, second);
        else if (first != NULL && meaning == GRAPH_ADDRESS_TAKEN)
            first->address_taken = true;
        else if (first != NULL && meaning == GRAPH_POINTER_CALLS)
            first->calls_pointers = true;
    }
}

static void read_prototypes(struct cubin *cubin, struct span pairs)
{
    for (; pairs.size >= 8; pairs = span_from(pairs, 8)) {
        struct device_symbol *symbol = symbol_at(cubin, span_u32(pairs, 0));
        const char *text = elf_strptr(cubin->elf, cubin->names, span_u32(pairs, 4));
        if (symbol != NULL && symbol->prototype == NULL && text != NULL && text[0] == '#')
            symbol->prototype = g_strndup(text + 1, strcspn(text + 1, "|"));
    }
}

/* In a finished cubin, all the shared memory that a kernel reaches is one section. */
static void read_kernel_shared(struct cubin *cubin, const struct section *section)
{
    const struct placed_symbol *kernel = symbol_holding(cubin, section->header.sh_info, 0);
    if (kernel != NULL && !cubin->code->relocatable)
        kernel->symbol->linked_shared_bytes = section->header.sh_size;
}

static void read_section(struct cubin *cubin, const struct section *section)
{
    if (section->header.sh_type == SHT_REL || section->header.sh_type == SHT_RELA)
        read_relocations(cubin, section);
    else if (g_str_has_prefix(section->name, ".nv.info") ||
             strcmp(section->name, ".nv.compat") == 0)
        read_attributes(cubin, section);
    else if (strcmp(section->name, ".nv.callgraph") == 0)
        read_call_graph(cubin, section->bytes);
    else if (strcmp(section->name, ".nv.prototype") == 0)
        read_prototypes(cubin, section->bytes);
    else if (g_str_has_prefix(section->name, ".nv.shared."))
        read_kernel_shared(cubin, section);
    else if (strcmp(section->name, ".note.nv.tkinfo") == 0)
        cubin->code->toolkit = toolkit_named_in(section->bytes);
}

struct device_code *cubin_read(struct span bytes, GError **error)
{
    GElf_Ehdr header;
    struct cubin cubin = {.elf = elf_open(bytes, &header, error)};
    if (cubin.elf == NULL)
        return NULL;
    cubin.code = code_new();
    cubin.by_index = g_ptr_array_new();
    cubin.by_place = g_array_new(false, false, sizeof(struct placed_symbol));

    cubin.code->relocatable = header.e_type == ET_REL;
    cubin.code->format_version = 1 << 16 | header.e_ident[EI_ABIVERSION];
    if (header.e_ident[EI_ABIVERSION] >= ABI_WITH_NOTES) {
        cubin.code->arch.number = header.e_flags >> 8 & 0xff;
    } else {
        cubin.code->arch.number = header.e_flags & 0xff;
        cubin.code->arch.suffix = (char)((header.e_flags & OLD_FLAG_SUFFIX_A) != 0 ? 'a' : '\0');
        cubin.code->toolkit = header.e_version;
    }
    for (struct section section = {0}; section_next(cubin.elf, &section);)
        if (section.header.sh_type == SHT_SYMTAB && cubin.by_index->len == 0)
            read_symbols(&cubin, &section);
    for (struct section section = {0}; section_next(cubin.elf, &section);)
        read_section(&cubin, &section);

    g_ptr_array_unref(cubin.by_index);
    g_array_unref(cubin.by_place);
    elf_end(cubin.elf);
    return cubin.code;
}
