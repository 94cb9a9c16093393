/*
 * Finds the device code in a host object, shared library or executable.
 *
 * nvcc puts relocatable fatbins in one section and finished ones in another, and a host linker
 * joins each with those of the other objects. A fatbin does not hold its module's id, or say
 * whether a device link made it. Those facts are in sections of their own, and are matched up at
 * the end. clang's old driver writes the same sections, and its new one those of offload.c.
 */
#include "readers.h"

enum { WRAPPER_BYTES = 24, WRAPPER_DEVICE_LINKED = 2 };

/*
 * The section names each relocatable module in the order of their fatbins, and has "def ID" for
 * each module that a device link covers. Code compiled without -rdc has a fixed word.
 */
static void read_module_ids(struct unit *unit, struct span names, struct list *own_ids)
{
    struct arena *arena = &unit->binary->arena;
    while (names.size != 0) {
        const char *name = (const char *)names.data;
        const size_t length = strnlen(name, names.size);
        if (length == names.size)
            break;
        if (string_starts_with(name, "def "))
            list_add(arena, &unit->linked_ids, name + strlen("def "));
        else if (length != 0 && strcmp(name, "__NV_MODULE_ID") != 0)
            list_add(arena, own_ids, name);
        names = span_from(names, length + 1);
    }
}

/* A RUNPATH overrides the older RPATH. */
static void read_run_path(struct unit *unit, const char *folders, bool is_rpath)
{
    if (is_rpath && unit->run_path != NULL)
        return;
    unit->run_path = folders;
    unit->run_path_is_inherited = is_rpath;
}

static void read_dynamic(struct unit *unit, const struct section *section)
{
    const struct span strings = section_strings(unit->elf, section);
    GElf_Dyn entry;
    for (size_t index = 0; section_entry(section, index, &entry, sizeof entry); index++) {
        if (entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE) != 0)
            unit->kind = FILE_EXECUTABLE;
        const char *text = string_at(strings, entry.d_un.d_val);
        if (entry.d_tag == DT_NEEDED && text != NULL)
            list_add(&unit->binary->arena, &unit->needed, text);
        else if (entry.d_tag == DT_SONAME)
            unit->soname = text;
        else if (entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH)
            read_run_path(unit, text, entry.d_tag == DT_RPATH);
    }
}

static void name_modules(struct unit *unit, struct list own_ids)
{
    size_t relocatable = 0, next = 0;
    FOR_EACH (struct module, module, unit->modules)
        relocatable += module->state == MODULE_RELOCATABLE;
    FOR_EACH (struct module, module, unit->modules)
        if (module->state == MODULE_RELOCATABLE && relocatable == own_ids.count)
            module->id = list_at(own_ids, next++);
}

/* Each fatbin has a wrapper that points to it, and whose version tells a device link's output. */
static void mark_device_links(struct unit *unit, struct span wrappers,
                              const struct section *finished)
{
    /* In an object the pointers are still zero, and all its finished code is of one kind. */
    for (uint64_t offset = 0; offset < wrappers.size; offset += WRAPPER_BYTES) {
        if (span_u32(wrappers, offset + 4) != WRAPPER_DEVICE_LINKED)
            continue;
        const uint64_t address = span_number(wrappers, offset + 8, 8);
        FOR_EACH (struct module, module, unit->modules) {
            const uint64_t place = (uintptr_t)module->fatbin.data - (uintptr_t)finished->bytes.data;
            if (module->state != MODULE_RELOCATABLE &&
                (address == 0 || address - finished->header.sh_addr == place))
                module->state = MODULE_DEVICE_LINKED;
        }
    }
}

/* An early clang put other things into sections of this name. */
static bool is_offload_section(const struct section *section)
{
    return string_starts_with(section->name, ".llvm.offloading") &&
           is_offload_package(section->bytes);
}

static void read_producer(struct unit *unit, struct span comment)
{
    const char *version = string_at(span_after(comment, "clang version "), 0);
    if (version != NULL)
        unit->producer = arena_printf(&unit->binary->arena, "clang %.*s",
                                      (int)strspn(version, "0123456789."), version);
}

bool host_read(struct unit *unit, struct error *error)
{
    GElf_Ehdr header;
    unit->elf = elf_open(unit->bytes, &header, error);
    if (unit->elf == NULL)
        return false;
    if (header.e_type != ET_REL && header.e_type != ET_DYN && header.e_type != ET_EXEC)
        return refuse_input(error, ERROR_UNSUPPORTED, "an ELF file of type %u", header.e_type);
    if (header.e_type != ET_REL)
        unit->kind = header.e_type == ET_DYN ? FILE_SHARED_LIBRARY : FILE_EXECUTABLE;

    struct list own_ids = {0};
    struct span wrappers = {0};
    struct section finished = {0};
    for (struct section section = {0}; section_next(unit->elf, &section);) {
        if (strcmp(section.name, RELOCATABLE_FATBIN_SECTION) == 0) {
            if (!fatbin_read(unit, section.bytes, MODULE_RELOCATABLE, error))
                return false;
        } else if (strcmp(section.name, ".nv_fatbin") == 0) {
            finished = section;
            if (!fatbin_read(unit, section.bytes, MODULE_WHOLE_PROGRAM, error))
                return false;
        } else if (strcmp(section.name, "__nv_module_id") == 0) {
            read_module_ids(unit, section.bytes, &own_ids);
            unit->ids_size = section.bytes.size;
        } else if (strcmp(section.name, IMPORTED_IDS_SECTION) == 0) {
            read_module_ids(unit, section.bytes, &unit->imported_ids);
        } else if (strcmp(section.name, ".nvFatBinSegment") == 0) {
            wrappers = section.bytes;
        } else if (strcmp(section.name, ".nvHRKE") == 0) {
            unit->launched = section.bytes;
        } else if (string_starts_with(section.name, ".gnu.lto_.symtab")) {
            unit->host_lto_cuda = span_after(section.bytes, "__cudaRegister").size != 0;
            unit->host_lto_relocatable = span_after(section.bytes, REGISTER_PREFIX).size != 0;
        } else if (is_offload_section(&section)) {
            if (!offload_read(unit, section.bytes, error))
                return false;
        } else if (is_offload_table(section.name)) {
            offload_read_table(unit, &section);
        } else if (strcmp(section.name, ".comment") == 0 && header.e_type == ET_REL) {
            read_producer(unit, section.bytes);
        } else if (section.header.sh_type == SHT_DYNAMIC) {
            read_dynamic(unit, &section);
        }
    }
    name_modules(unit, own_ids);
    mark_device_links(unit, wrappers, &finished);
    offload_find_links(unit);
    return true;
}
