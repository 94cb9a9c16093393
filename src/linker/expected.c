#include "expected.h"

#include "../base/environment.h"
#include "../resolve/process.h"
#include "plugin-files.h"
#include "report.h"

#include <cuddev/dynamic.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

struct expected_file {
    unsigned long serial;
    struct loaded_binary loaded;
};

/* The files of the whole process. Nothing is called with this lock that could call the loader. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct arena arena;
static struct list paths;
static struct map serials; /* by path, so that all contexts give a file the same */
static bool has_read_variable;

static void read_variable(void)
{
    const struct list entries = has_read_variable ? (struct list){0} : plugin_entries(&arena);
    struct error error;
    has_read_variable = true;
    FOR_EACH (const char, entry, entries)
        if (!plugin_files_add(&arena, &paths, entry, &error))
            report_warning(PLUGINS_VARIABLE " names %s. It is passed over.", error.message);
}

cuddev_status cuddev_dynamic_expect(const char *path)
{
    struct error error;
    pthread_mutex_lock(&lock);
    read_variable();
    const bool added = path != NULL ? plugin_files_add(&arena, &paths, path, &error)
                                    : error_set(&error, ERROR_UNSUPPORTED, "the path is NULL");
    pthread_mutex_unlock(&lock);
    if (added)
        return CUDDEV_OK;
    error_prefix(&error, "cuddev_dynamic_expect: ");
    report_quietly(&error);
    return error.kind == ERROR_NO_MEMORY ? CUDDEV_ERROR_OUT_OF_MEMORY
                                         : CUDDEV_ERROR_INVALID_ARGUMENT;
}

bool expected_any(void)
{
    pthread_mutex_lock(&lock);
    read_variable();
    const bool any = paths.count != 0;
    pthread_mutex_unlock(&lock);
    return any;
}

static unsigned long serial_for(const char *path)
{
    pthread_mutex_lock(&lock);
    unsigned long *serial = map_get(&serials, path);
    const bool is_new = serial == NULL;
    if (is_new)
        serial = ARENA_NEW(&arena, unsigned long);
    if (is_new && serial != NULL) {
        *serial = registry_unused_serial();
        map_put(&arena, &serials, arena_string(&arena, path), serial);
    }
    pthread_mutex_unlock(&lock);
    return serial != NULL ? *serial : registry_unused_serial();
}

static bool answers_to(const struct loaded_binary *library, const char *name)
{
    return (library->soname != NULL && strcmp(library->soname, name) == 0) ||
           strcmp(library->path, name) == 0 || strcmp(file_name_of(library->path), name) == 0;
}

/* Among those that are loaded or expected. NULL if there is none. */
static const struct loaded_binary *find_library(const struct context_state *state, const char *name)
{
    FOR_EACH (const struct loaded_binary, library, state->snapshot.objects)
        if (answers_to(library, name))
            return library;
    FOR_EACH (const struct expected_file, file, state->expected)
        if (answers_to(&file->loaded, name))
            return &file->loaded;
    return NULL;
}

static bool is_known(const struct context_state *state, const char *real_path)
{
    char real[PATH_MAX];
    FOR_EACH (const struct mapped_binary, binary, state->snapshot.binaries)
        if (realpath(binary->loaded->path, real) != NULL && strcmp(real, real_path) == 0)
            return true;
    return find_library(state, real_path) != NULL;
}

/* NULL unless it would use a shared CUDA runtime that is loaded. */
static const char *runtime_of(const struct context_state *state, struct unit *unit)
{
    const char *name = unit_name_of_runtime(unit);
    if (name == NULL)
        return NULL;
    /* A preloaded library may have taken that one's place. */
    FOR_EACH (const struct mapped_binary, binary, state->snapshot.binaries)
        FOR_EACH (const char, needed, binary->loaded->needed)
            if (strcmp(needed, name) == 0 && strcmp(binary->runtime, binary->loaded->path) != 0)
                return binary->runtime;
    const struct loaded_binary *runtime = find_library(state, name);
    return runtime != NULL ? runtime->path : NULL;
}

/* The folders where ld.so would look first, and then the plugin's own. */
static void add_library(struct context_state *state, struct arena *scratch, const char *plugin,
                        const char *run_path, const char *name, struct list *waiting)
{
    const char *origin = arena_substring(scratch, plugin, (size_t)(file_name_of(plugin) - plugin));
    const char *library_path = environment_text("LD_LIBRARY_PATH");
    const char *rest = arena_printf(scratch, "%s:%s:%s", library_path != NULL ? library_path : "",
                                    run_path != NULL ? run_path : "", origin);
    while (find_library(state, name) == NULL && *(rest += strspn(rest, ":")) != '\0') {
        const char *folder = arena_substring(scratch, rest, strcspn(rest, ":"));
        rest += strcspn(rest, ":");
        if (string_starts_with(folder, "$ORIGIN") || string_starts_with(folder, "${ORIGIN}"))
            folder = arena_printf(scratch, "%s%s", origin, folder + strcspn(folder, "/"));
        const char *path = name[0] == '/' ? name : arena_printf(scratch, "%s/%s", folder, name);
        if (access(path, F_OK) == 0) {
            (void)plugin_files_add(scratch, waiting, path, NULL);
            return;
        }
    }
}

static struct expected_file *note_file(struct context_state *state, const struct unit *unit,
                                       const char *path)
{
    struct expected_file *file = ARENA_NEW(&state->arena, struct expected_file);
    if (file == NULL || !list_add(&state->arena, &state->expected, file))
        return NULL;
    file->serial = serial_for(path);
    file->loaded = (struct loaded_binary){.path = arena_string(&state->arena, path),
                                          .soname = arena_string(&state->arena, unit->soname),
                                          .expected = true};
    FOR_EACH (const char, name, unit->needed)
        list_add(&state->arena, &file->loaded.needed, arena_string(&state->arena, name));
    return file;
}

static bool add_unit(struct context_state *state, struct unit *unit, const char *path,
                     const char *runtime, struct error *error)
{
    const struct expected_file *file = note_file(state, unit, path);
    struct linked_binary *binary =
        file != NULL ? process_add(&state->process, path, runtime, &file->loaded) : NULL;
    if (binary == NULL)
        return error_set_no_memory(error);
    binary->serial = file->serial;
    FOR_EACH (const struct module, module, unit->modules)
        if (module->state == MODULE_RELOCATABLE &&
            !binary_add_module(&state->process, binary, module, error) &&
            error->kind == ERROR_NO_MEMORY)
            return false;
    report_trace("expecting %s", path);
    return true;
}

/* A file that has gone, or has changed for the worse, is passed over. */
static bool add_with_libraries(struct context_state *state, const char *plugin, struct error *error)
{
    struct arena scratch = {0};
    struct list waiting = {0};
    bool added = list_add(&scratch, &waiting, plugin) || error_set_no_memory(error);
    for (size_t next = 0; added && next < waiting.count; next++) {
        const char *path = waiting.items[next];
        struct binary *binary = is_known(state, path) ? NULL : binary_open_host(path, NULL);
        struct unit *unit = binary != NULL ? list_at(binary->units, 0) : NULL;
        const bool is_plugin = unit != NULL && unit_is_dynamic(unit);
        const char *runtime = is_plugin ? runtime_of(state, unit) : NULL;
        if (runtime != NULL) {
            added = add_unit(state, unit, path, runtime, error);
            FOR_EACH (const char, name, unit->needed)
                add_library(state, &scratch, path, unit->run_path, name, &waiting);
        }
        binary_free(binary);
    }
    arena_free(&scratch);
    return added;
}

bool expected_add(struct context_state *state, struct error *error)
{
    for (;; state->expectations_read++) {
        pthread_mutex_lock(&lock);
        const char *path = list_at(paths, state->expectations_read);
        pthread_mutex_unlock(&lock);
        if (path == NULL)
            return true;
        if (!add_with_libraries(state, path, error))
            return false;
    }
}

bool expected_has(const struct context_state *state, const char *path)
{
    char real[PATH_MAX];
    if (state->expected.count == 0 || realpath(path, real) == NULL)
        return false;
    FOR_EACH (const struct expected_file, file, state->expected)
        if (strcmp(file->loaded.path, real) == 0)
            return true;
    return false;
}

void expected_place(struct context_state *state)
{
    struct snapshot *snapshot = &state->snapshot;
    const size_t loaded_count = snapshot->objects.count;
    FOR_EACH (struct expected_file, file, state->expected) {
        struct linked_binary *binary = process_find(&state->process, file->serial);
        if (binary == NULL || binary->loaded == NULL)
            continue;
        /* Its groups were in the snapshot before. */
        file->loaded.groups = (struct list){0};
        list_add(&snapshot->arena, &snapshot->objects, &file->loaded);
    }
    if (snapshot->objects.count != loaded_count)
        scope_assign(&snapshot->arena, snapshot->objects);
}
