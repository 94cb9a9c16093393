/*
 * Reads the loader's list of objects, and their dynamic sections, from memory.
 *
 * The loader does not say which libraries were opened with RTLD_GLOBAL. But a name that one exports
 * is found from the program only if it was, so a few of its names are tried. For a library that has
 * no name of its own, there is only the loader's private list.
 */
#include "loader.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>

enum { NAMES_TO_TRY = 64 };

struct tables {
    const ElfW(Sym) * symbols;
    const char *strings;
    const uint32_t *hash, *gnu_hash;
};

struct mapped {
    struct loaded_binary object;
    uintptr_t start, end;
    struct tables tables; /* only the program's stay valid */
    uintptr_t dynamic;    /* where its dynamic section is */
    struct list names;    /* some that it exports */
};

struct survey {
    struct arena *arena;
    struct list binaries; /* of struct mapped_binary */
    struct list objects;  /* of struct mapped */
};

static bool holds(const struct mapped *mapped, uintptr_t address)
{
    return address >= mapped->start && address < mapped->end;
}

static const void *pointer_to(uintptr_t address)
{
    return (const void *)address; // NOLINT(performance-no-int-to-ptr)
}

static size_t count_symbols(struct tables tables)
{
    if (tables.gnu_hash == NULL)
        return tables.hash != NULL ? tables.hash[1] : 0;
    /* The last symbol ends the chain of the highest bucket. */
    const uint32_t bucket_count = tables.gnu_hash[0], first = tables.gnu_hash[1];
    const uint32_t *buckets = tables.gnu_hash + 4 + tables.gnu_hash[2] * (sizeof(void *) / 4);
    uint32_t last = 0;
    for (uint32_t index = 0; index < bucket_count; index++)
        if (buckets[index] > last)
            last = buckets[index];
    if (last < first)
        return 0;
    while ((buckets[bucket_count + last - first] & 1) == 0)
        last++;
    return (size_t)last + 1;
}

static struct list list_exports(struct arena *arena, struct tables tables, size_t most)
{
    struct list names = {0};
    const size_t count = tables.symbols != NULL ? count_symbols(tables) : 0;
    for (size_t index = 0; index < count && names.count < most; index++) {
        const ElfW(Sym) *symbol = &tables.symbols[index];
        const unsigned type = ELF64_ST_TYPE(symbol->st_info);
        /* A unique symbol is found from anywhere, and an absolute one names a version. */
        if (symbol->st_shndx != SHN_UNDEF && symbol->st_shndx != SHN_ABS &&
            (type == STT_FUNC || type == STT_OBJECT) &&
            ELF64_ST_BIND(symbol->st_info) != STB_GNU_UNIQUE)
            list_add(arena, &names, arena_string(arena, tables.strings + symbol->st_name));
    }
    return names;
}

static void read_dynamic(struct arena *arena, struct mapped *mapped, const ElfW(Dyn) * dynamic,
                         uintptr_t base)
{
    for (const ElfW(Dyn) *entry = dynamic; entry->d_tag != DT_NULL; entry++) {
        /* The loader adds the base only where it can write. */
        const uintptr_t value = entry->d_un.d_ptr;
        const void *table = pointer_to(holds(mapped, value) ? value : base + value);
        if (entry->d_tag == DT_STRTAB)
            mapped->tables.strings = table;
        else if (entry->d_tag == DT_SYMTAB)
            mapped->tables.symbols = table;
        else if (entry->d_tag == DT_HASH)
            mapped->tables.hash = table;
        else if (entry->d_tag == DT_GNU_HASH)
            mapped->tables.gnu_hash = table;
    }
    for (const ElfW(Dyn) *entry = dynamic; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag != DT_NEEDED && entry->d_tag != DT_SONAME)
            continue;
        const char *name = arena_string(arena, mapped->tables.strings + entry->d_un.d_val);
        if (entry->d_tag == DT_SONAME)
            mapped->object.soname = name;
        else
            list_add(arena, &mapped->object.needed, name);
    }
}

static int note_object(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct survey *survey = context;
    struct mapped *mapped = ARENA_NEW(survey->arena, struct mapped);
    if (mapped == NULL)
        return 1;
    const bool is_program = survey->objects.count == 0;
    mapped->object.path =
        arena_string(survey->arena, is_program ? program_invocation_name : info->dlpi_name);

    const ElfW(Dyn) *dynamic = NULL;
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment != info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        const uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_DYNAMIC)
            dynamic = pointer_to(start);
        if (segment->p_type == PT_LOAD && mapped->end == 0)
            mapped->start = start;
        if (segment->p_type == PT_LOAD)
            mapped->end = start + segment->p_memsz;
    }
    mapped->dynamic = (uintptr_t)dynamic;
    if (dynamic != NULL)
        read_dynamic(survey->arena, mapped, dynamic, info->dlpi_addr);
    FOR_EACH (const struct mapped_binary, binary, survey->binaries)
        if (holds(mapped, binary->address) && mapped->names.count == 0)
            mapped->names = list_exports(survey->arena, mapped->tables, NAMES_TO_TRY);
    list_add(survey->arena, &survey->objects, mapped);
    return 0;
}

/* How glibc's `_rtld_global` has begun since version 2.4. */
struct first_namespace {
    const struct link_map *program;
    unsigned object_count;
    const struct global_scope {
        const struct link_map *const *objects;
        unsigned count;
    } * scope;
};

static bool is_in_loaders_list(void *program, const struct mapped *mapped)
{
    enum { LINK_MAP_BYTES = 4096 };
    const struct first_namespace *space = dlsym(program, "_rtld_global");
    const struct link_map *first = NULL;
    if (space == NULL || dlinfo(program, RTLD_DI_LINKMAP, (void *)&first) != 0 ||
        space->program != first || (uintptr_t)space->scope - (uintptr_t)first >= LINK_MAP_BYTES)
        return false;
    const struct global_scope scope = *space->scope;
    for (unsigned index = 0; index < scope.count && scope.objects[0] == first; index++)
        if ((uintptr_t)scope.objects[index]->l_ld == mapped->dynamic)
            return true;
    return false;
}

static bool is_global(const struct mapped *mapped)
{
    void *program = dlopen(NULL, RTLD_LAZY);
    if (program == NULL)
        return false;
    bool global = false, is_known = false;
    /* A name that an earlier object exports too says nothing. */
    FOR_EACH (const char, name, mapped->names) {
        const void *found = dlsym(program, name);
        global = holds(mapped, (uintptr_t)found);
        is_known = global || found == NULL;
        if (is_known)
            break;
    }
    if (!is_known)
        global = is_in_loaders_list(program, mapped);
    dlclose(program);
    /* The user's next dlerror must not tell of our search. */
    (void)dlerror();
    return global;
}

static struct mapped *mapped_at(const struct survey *survey, uintptr_t address)
{
    FOR_EACH (struct mapped, mapped, survey->objects)
        if (holds(mapped, address))
            return mapped;
    return NULL;
}

/* A module from memory takes up no addresses. NULL if memory has run out. */
static struct loaded_binary *object_for(struct arena *arena, const struct registered_binary *module)
{
    struct mapped *mapped = ARENA_NEW(arena, struct mapped);
    if (mapped == NULL)
        return NULL;
    mapped->object = (struct loaded_binary){.path = arena_string(arena, module->identity->name),
                                            .from_memory = true,
                                            .on_trial = module->on_trial};
    FOR_EACH (const char, path, module->identity->libraries)
        list_add(arena, &mapped->object.needed, arena_string(arena, path));
    return &mapped->object;
}

/* They come after all files, the oldest first. */
static void add_modules(struct survey *survey)
{
    for (size_t index = survey->binaries.count; index-- != 0;) {
        const struct mapped_binary *binary = survey->binaries.items[index];
        if (binary->loaded != NULL)
            list_add(survey->arena, &survey->objects, binary->loaded);
    }
}

static void list_binaries(struct snapshot *snapshot, struct survey *survey)
{
    registry_lock();
    snapshot->serial = registry_serial();
    for (const struct registered_binary *each = registry_all(); each != NULL; each = each->next) {
        struct mapped_binary *binary =
            each->closed ? NULL : ARENA_NEW(survey->arena, struct mapped_binary);
        if (binary == NULL)
            continue;
        binary->serial = each->serial;
        binary->address = (uintptr_t)each->modules;
        binary->runtime_address = (uintptr_t)each->runtime.register_binary;
        if (each->identity != NULL)
            binary->loaded = object_for(survey->arena, each);
        list_add(survey->arena, &survey->binaries, binary);
    }
    registry_unlock();
}

static void note_exports_of_program(struct arena *arena, struct mapped *program)
{
    if (program->object.exports.count != 0)
        return;
    const struct list names = list_exports(arena, program->tables, SIZE_MAX);
    FOR_EACH (const char, name, names)
        map_add(arena, &program->object.exports, name, name);
}

/* Links stay registered with a runtime after the plugins that brought it are closed. */
static void keep_loaded(const struct loaded_binary *runtime)
{
    if (runtime->at_start)
        return;
    void *library = dlopen(runtime->path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    if (library != NULL)
        dlclose(library);
}

bool snapshot_take(struct snapshot *snapshot, bool expects_plugins, struct error *error)
{
    struct arena *arena = &snapshot->arena;
    struct survey survey = {.arena = arena};
    list_binaries(snapshot, &survey);
    dl_iterate_phdr(note_object, &survey);
    add_modules(&survey);
    /* Each struct mapped begins with its object. */
    snapshot->objects = survey.objects;
    scope_assign(arena, survey.objects);

    bool has_plugins = expects_plugins;
    FOR_EACH (struct mapped_binary, binary, survey.binaries) {
        struct mapped *mapped = binary->loaded != NULL ? (struct mapped *)binary->loaded
                                                       : mapped_at(&survey, binary->address);
        const struct mapped *runtime = mapped_at(&survey, binary->runtime_address);
        if (mapped == NULL || runtime == NULL)
            continue;
        if (!mapped->object.at_start) {
            mapped->object.global = !mapped->object.from_memory && is_global(mapped);
            has_plugins = true;
        }
        keep_loaded(&runtime->object);
        binary->loaded = &mapped->object;
        binary->runtime = runtime->object.path;
        list_add(arena, &snapshot->binaries, binary);
    }
    if (has_plugins && survey.objects.count != 0)
        note_exports_of_program(arena, survey.objects.items[0]);
    return arena_check(arena, error);
}

const struct mapped_binary *snapshot_find(const struct snapshot *snapshot, unsigned long serial)
{
    FOR_EACH (const struct mapped_binary, binary, snapshot->binaries)
        if (binary->serial == serial)
            return binary;
    return NULL;
}

/* The compiler has been told that dlsym never calls back. */
static _Thread_local void (*volatile locked_work)(void);

static void do_nothing(void)
{
}

__attribute__((used)) static void (*resolve_with_loaders_lock(void))(void)
{
    void (*work)(void) = locked_work;
    locked_work = NULL;
    if (work != NULL)
        work();
    return do_nothing;
}

void cuddev_dynamic_with_loaders_lock(void) __attribute__((ifunc("resolve_with_loaders_lock")));

/* No function does just that, but dlsym holds the lock while it resolves an indirect function. */
void loader_run_locked(void (*work)(void))
{
    locked_work = work;
    if (dlsym(RTLD_DEFAULT, "cuddev_dynamic_with_loaders_lock") == NULL)
        (void)dlerror();
    locked_work = NULL;
}
