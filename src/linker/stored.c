#include "stored.h"

#include "../base/environment.h"
#include "../cache/installed.h"
#include "report.h"

#include <stdatomic.h>

#define PROGRAM "/proc/self/exe"

/* All the ranks of a job would say the same, so only the first does. */
static bool speaks_for_job(void)
{
    const char *ranks[] = {environment_text("OMPI_COMM_WORLD_RANK"), environment_text("PMIX_RANK"),
                           environment_text("PMI_RANK"), environment_text("SLURM_PROCID")};
    for (size_t index = 0; index < sizeof ranks / sizeof *ranks; index++)
        if (ranks[index] != NULL)
            return strcmp(ranks[index], "0") == 0;
    return true;
}

static void warn_once(atomic_bool *has_warned, const char *fault, const char *way_out)
{
    if (!atomic_exchange(has_warned, true) && speaks_for_job())
        report_warning("%s. %s.", fault, way_out);
    else
        report_trace("%s", fault);
}

/* A program with no device code of its own, such as Python, is not among the process's binaries. */
static struct list installed_folders(struct arena *arena, const struct process *process)
{
    struct list paths = {0}, folders = {0};
    list_add(arena, &paths, PROGRAM);
    FOR_EACH (const struct linked_binary, binary, process->binaries)
        if (binary->loaded != NULL && binary->loaded->position != 0 && !binary->from_memory)
            list_add(arena, &paths, binary->name);
    FOR_EACH (const char, path, paths) {
        struct entry_folder *folder = ARENA_NEW(arena, struct entry_folder);
        if (folder != NULL && installed_folder_of(arena, path, folder, NULL) &&
            installed_folder_exists(folder))
            list_add(arena, &folders, folder);
    }
    return folders;
}

const char *stored_find_installed(struct arena *scratch, struct arena *memory,
                                  const struct plan *plan, const struct entry_key *key,
                                  struct span *image)
{
    static atomic_bool has_warned;
    FOR_EACH (const struct planned_module, planned, plan->modules)
        if (planned->module->binary->from_memory)
            return NULL;
    const struct list folders = installed_folders(scratch, plan->process);
    const char *fault = NULL;
    FOR_EACH (const struct entry_folder, folder, folders) {
        struct error error;
        if (entry_read_link(memory, folder, key, plan->toolkit, image, &error))
            return folder->path;
        if (error.kind != ERROR_NONE)
            fault = arena_printf(scratch, "an installed link is not used: %s", error.message);
    }
    /* Later links depend on the order of plugins, and not every order is prepared. */
    const struct entry_folder *first = list_at(folders, 0);
    if (fault == NULL && first != NULL && plan->process->links_made == 0)
        fault = arena_printf(scratch, "%s has no link of these binaries for %s and this driver",
                             first->path, arch_name(CODE_MACHINE, plan->process->arch).text);
    if (fault != NULL)
        warn_once(&has_warned, fault,
                  "Run `cuddev prelink --install` again, or remove that folder");
    return NULL;
}

struct cache stored_configure_cache(struct arena *arena)
{
    static atomic_bool has_warned;
    struct cache cache;
    struct error trouble;
    if (!cache_configure(arena, &cache, &trouble))
        warn_once(&has_warned, trouble.message, "It is ignored");
    return cache;
}

void stored_add_to_cache(const struct cache *cache, const struct entry_key *key, struct span image)
{
    static atomic_bool has_warned;
    struct error trouble;
    if (cache->limit == 0 || cache_store(cache, key, image, &trouble))
        return;
    error_prefix(&trouble, "the link is not cached: ");
    warn_once(&has_warned, trouble.message,
              "Each start will link again, until CUDDEV_CACHE_DIR names a folder with room for it, "
              "or `cuddev prelink --install` keeps it with the program");
}
