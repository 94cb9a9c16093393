/* Makes a link: plans it, finds or links its image, and registers that with the CUDA runtime. */
#include "../objects/names.h"
#include "cache.h"
#include "jitlink.h"
#include "report.h"
#include "site.h"

#include <stdlib.h>

enum { WRAPPER_MAGIC = 0x466243b1 };

static bool run_linker(struct arena *scratch, const struct plan *plan, const char *runtime,
                       struct span *image, const char **linker, struct error *error)
{
    *linker = "the driver";
    if (driver_link(scratch, plan, image, error))
        return true;
    if (plan->toolkit <= driver_toolkit())
        return false;
    *linker = "nvJitLink";
    return jitlink_link(scratch, plan, runtime, image, error) ||
           error_prefix(error,
                        "it is from CUDA %s, which a driver for %s links only with that toolkit's "
                        "nvJitLink: ",
                        toolkit_name(plan->toolkit).text, toolkit_name(driver_toolkit()).text);
}

/* The image goes into the link's arena. `source` says where it came from. */
static bool obtain_image(struct arena *scratch, const struct plan *plan, const char *runtime,
                         struct link *link, const char **source, struct error *error)
{
    static bool warned;
    struct cache cache;
    struct error trouble;
    if (!cache_configure(scratch, &cache, &trouble) && !warned) {
        report_warning("%s", trouble.message);
        warned = true;
    }
    if (cache_load(&link->arena, &cache, plan->key, &link->image)) {
        *source = arena_printf(scratch, "the cache in %s", cache.folder);
        return true;
    }
    struct span cubin;
    if (!run_linker(scratch, plan, runtime, &cubin, source, error))
        return false;
    link->image = plan_wrap_image(&link->arena, plan, cubin);
    if (!arena_check(&link->arena, error))
        return false;
    if (!cache_store(&cache, plan->key, link->image, &trouble))
        report_trace("the link is not cached: %s", trouble.message);
    return true;
}

static struct link *link_new(const struct site *site, const struct plan *plan,
                             const struct registration *registration)
{
    struct link *link = calloc(1, sizeof *link);
    if (link == NULL)
        return NULL;
    struct arena *arena = &link->arena;
    link->runtime = registration->runtime;
    link->step = site->process.step;
    link->is_late = plan->is_late;
    FOR_EACH (struct part, part, plan->parts)
        if (!part->is_device_runtime)
            list_add(arena, &link->parts, part);
    link->entries = arena_array(arena, plan->entities.count, sizeof *link->entries);
    FOR_EACH (struct binding, entity, plan->entities) {
        if (link->entries == NULL)
            break;
        struct entry *entry = &link->entries[link->entry_count++];
        entry->link = link;
        entry->entity = entity;
        entry->older = entity->home;
        /* The runtime keeps the name for longer than its member may live. */
        entry->name = arena_string(arena, entity->link_name);
    }
    if (!arena->failed)
        return link;
    link_free(link);
    return NULL;
}

void link_free(struct link *link)
{
    default_heap_detach(link);
    if (link->handle != NULL)
        link->runtime.unregister_binary(link->handle);
    binary_free(link->parsed);
    arena_free(&link->arena);
    free(link);
}

struct entry *variable_owner(const struct binding *variable)
{
    struct entry *entry = variable->home;
    while (entry != NULL && !entry->owns)
        entry = entry->older;
    return entry;
}

bool entry_find_address(struct entry *entry, struct error *error)
{
    if (entry->address != NULL)
        return true;
    const cudaError_t result = entry->link->runtime.get_address(&entry->address, entry);
    return result == cudaSuccess ||
           error_set(error, ERROR_SYSTEM, "CUDA cannot find the address of %s (error %d)",
                     entry->name, result);
}

static void register_entry(struct link *link, struct entry *entry)
{
    const struct cuddev_runtime *runtime = &link->runtime;
    const struct device_symbol *symbol = entry->entity->symbol;
    const char *name = entry->name;
    link->has_managed |= symbol->space == SPACE_MANAGED && entry->address == NULL;
    if (symbol->kind == SYMBOL_KERNEL)
        runtime->register_kernel(link->handle, entry, name, name, -1, NULL, NULL, NULL, NULL, NULL);
    else if (!binding_is_variable(entry->entity))
        return;
    else if (entry->address != NULL)
        runtime->register_address(link->handle, name, entry->address, symbol->size);
    else if (symbol->space == SPACE_MANAGED)
        runtime->register_managed(link->handle, (void *)&entry->address, name, name, 0,
                                  symbol->size, 0, 0);
    else
        runtime->register_variable(link->handle, entry, name, name, 0, symbol->size,
                                   symbol->space == SPACE_CONSTANT, 0);
}

static bool register_link(struct link *link, struct error *error)
{
    struct cuddev_wrapper *wrapper = ARENA_NEW(&link->arena, struct cuddev_wrapper);
    if (wrapper == NULL)
        return error_set_no_memory(error);
    *wrapper = (struct cuddev_wrapper){WRAPPER_MAGIC, 1, link->image.data, NULL};
    link->handle = link->runtime.register_binary(wrapper);
    for (size_t index = 0; index < link->entry_count; index++)
        register_entry(link, &link->entries[index]);
    link->runtime.finish_binary(link->handle);
    return true;
}

static void publish(struct site *site, struct link *link, const struct plan *plan)
{
    for (size_t index = 0; index < link->entry_count; index++)
        link->entries[index].entity->home = &link->entries[index];
    link->next = site->links;
    site->links = link;
    if (link->isolation != NULL)
        plan_mark_isolated(plan);
    else
        plan_mark_linked(plan);
    managed_publish(site);
    registry_lock();
    registry_forget_answers();
    registry_unlock();
}

static void trace_link(const struct site *site, const struct plan *plan, const char *source,
                       double milliseconds)
{
    report_trace("linked %zu modules for %s on device %d in %.1f ms, from %s", plan->parts.count,
                 arch_name(CODE_MACHINE, plan->arch).text, site->context.device, milliseconds,
                 source);
    FOR_EACH (const struct part, part, plan->parts)
        report_trace("  %s: %s%s%s", part->member->name,
                     arch_name(part->image->kind, part->image->arch).text,
                     part->is_device_runtime ? ", the device runtime" : "",
                     part->linked ? ", again" : "");
}

enum outcome { LINKED, REFUSED, FAILED };

static enum outcome attempt(struct site *site, struct member *member, enum plan_extent extent,
                            struct arena *scratch, struct error *error)
{
    const double start = report_clock();
    struct plan plan;
    const char *source = NULL;
    if (!plan_make(scratch, &site->process, member, extent, &plan, error))
        return FAILED;
    struct link *link = link_new(site, &plan, member->owner);
    if (link == NULL) {
        error_set_no_memory(error);
        return FAILED;
    }
    if (!obtain_image(scratch, &plan, member->runtime, link, &source, error)) {
        link_free(link);
        return error->kind == ERROR_NO_MEMORY ? FAILED : REFUSED;
    }
    if (!pointers_check(site, link, &plan, member, error) ||
        !share_variables(site, link, scratch, error) || !register_link(link, error) ||
        !managed_allocate(link, error)) {
        link_free(link);
        return FAILED;
    }
    if (report_is_tracing())
        trace_link(site, &plan, source, report_clock() - start);
    publish(site, link, &plan);
    return LINKED;
}

/* A linker's log has several lines, and a message has one. */
static void join_lines(char *text)
{
    for (char *end = text + strlen(text); end != text && end[-1] == '\n'; end--)
        end[-1] = '\0';
    for (char *line_end = text; (line_end = strchr(line_end, '\n')) != NULL;)
        *line_end = ' ';
}

bool link_member(struct site *site, struct member *member, struct error *error)
{
    struct arena scratch = {0};
    enum outcome outcome = attempt(site, member, PLAN_ALL_RELATED, &scratch, error);
    arena_free(&scratch);
    /* The fault may be another member's. */
    if (outcome == REFUSED)
        outcome = attempt(site, member, PLAN_ALONE, &scratch, error);
    arena_free(&scratch);
    if (outcome == REFUSED) {
        join_lines(error->message);
        member_fail(&site->process, member, error->message);
    }
    return outcome != FAILED;
}
