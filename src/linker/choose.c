/* Finds the link that serves a kernel or a variable, and gets it ready for use. */
#include "../objects/names.h"
#include "../resolve/reach.h"
#include "site.h"

/* What the code behind a symbol asks of a link. */
struct needs {
    struct problem *problem;
    unsigned newest_step;
    bool calls_pointers, uses_pointers;
};

static bool find_needs(struct site *site, struct binding *binding, struct needs *needs,
                       struct error *error)
{
    struct arena scratch = {0};
    struct reach reach = reach_begin(&site->process, &scratch);
    reach_add(&reach, binding);
    *needs = (struct needs){.newest_step = reach.newest_step,
                            .calls_pointers = reach.calls_pointers,
                            .uses_pointers = reach.calls_pointers || reach.makes_pointers};
    if (reach.spoiled.count != 0)
        needs->problem = binding_problem(reach.spoiled.items[0]);
    const bool found = arena_check(&scratch, error);
    arena_free(&scratch);
    return found;
}

/* The oldest that will do, because a later one has more to copy before each launch. */
static struct entry *find_serving(const struct binding *entity, struct needs needs)
{
    if (entity->symbol->kind == SYMBOL_VARIABLE)
        return variable_owner(entity);
    struct entry *serving = NULL;
    for (struct entry *entry = entity->home; entry != NULL; entry = entry->older) {
        if (entry->link->step < needs.newest_step)
            break;
        serving = entry;
        if (needs.calls_pointers && entry->link->takes_over)
            break;
    }
    return serving;
}

static bool check_cuda(cudaError_t result, const struct entry *kernel, struct error *error)
{
    return result == cudaSuccess ||
           error_set(error, ERROR_SYSTEM, "CUDA cannot load the linked kernel %s (error %d)",
                     kernel->name, result);
}

static bool carry_settings(const struct entry *kernel, struct error *error)
{
    const struct entry *before = kernel->older;
    while (before != NULL && !before->ready)
        before = before->older;
    if (before == NULL)
        return true;
    cudaFunction_t to = NULL, from = NULL;
    const struct cuddev_runtime *runtime = &kernel->link->runtime;
    return check_cuda(runtime->get_function(&to, kernel), kernel, error) &&
           check_cuda(runtime->get_function(&from, before), before, error) &&
           driver_copy_settings(to, from, error);
}

static bool get_ready(struct site *site, struct entry *kernel, struct needs needs,
                      struct error *error)
{
    const struct cuddev_runtime *runtime = &kernel->link->runtime;
    if (kernel->link->is_late &&
        (!share_constants(site, kernel, error) || !carry_settings(kernel, error)))
        return false;
    if (!default_heap_attach(kernel->link, error))
        return false;
    if (runtime->get_kernel != NULL &&
        !check_cuda(runtime->get_kernel(&kernel->handle, kernel), kernel, error))
        return false;
    for (const struct entry *older = kernel->older; older != NULL; older = older->older)
        if (older->kept && older->mirrors.count == 0 && older->link->step >= needs.newest_step)
            kernel->kept_before = older;
    kernel->calls_pointers = needs.calls_pointers;
    kernel->ready = true;
    return true;
}

static struct entry *fail_unknown(const struct member *member, const struct record *record,
                                  struct problem **problem, struct error *error)
{
    struct arena scratch = {0};
    *problem = member_problem(member);
    error_set(error, ERROR_UNSUPPORTED, "%s has no device code for %s", member->name,
              demangle(&scratch, record->name));
    arena_free(&scratch);
    return NULL;
}

struct entry *choose_entry(struct site *site, const struct record *record, struct problem **problem,
                           struct error *error)
{
    struct member *member = site_member(site, record->registration);
    if (member == NULL || site->broken) {
        error_set(error, ERROR_SYSTEM, "the binary of %s is closed, or memory has run out",
                  record->name);
        return NULL;
    }
    struct binding *binding = member_find(member, record->name);
    if (binding == NULL)
        return fail_unknown(member, record, problem, error);

    struct needs needs;
    if (!find_needs(site, binding, &needs, error))
        return NULL;
    struct entry *entry = needs.problem == NULL ? find_serving(binding->entity, needs) : NULL;
    if (needs.problem == NULL && entry == NULL) {
        if (!link_member(site, member, error))
            return NULL;
        entry = find_serving(binding->entity, needs);
    }

    *problem = needs.problem;
    if (entry == NULL && *problem == NULL)
        return fail_unknown(member, record, problem, error);
    if (entry != NULL && needs.uses_pointers)
        *problem = entry->link->isolation;
    if (*problem != NULL)
        return NULL;
    if (record->kind == CUDDEV_HOST_KERNEL && !entry->ready &&
        !get_ready(site, entry, needs, error))
        return NULL;
    return entry;
}
