#include "trial.h"

#include "../objects/write.h"
#include "names.h"
#include "problems.h"
#include "process.h"
#include "reach.h"

struct trial {
    const struct linked_binary *module, *replaced;
    bool is_needed;
    struct arena scratch;
    struct error *error;
};

static const struct problem *own_problem(const struct linked_binary *binary)
{
    const struct problem *problem = binary_problem(binary);
    FOR_EACH (const struct linked_module, module, binary->modules)
        FOR_EACH_REFERENCE (reference, module)
            if (problem == NULL && !module->is_device_runtime &&
                (reference->symbol->used || reference->symbol->defined))
                problem = reference_problem(reference);
    return problem;
}

/* nvcc gives a library that archive unasked, so its names never count as missing. */
static bool lacks_device_runtime(const struct linked_binary *binary)
{
    FOR_EACH (const struct linked_module, module, binary->modules)
        FOR_EACH_REFERENCE (reference, module)
            if (reference->symbol->used && !reference->symbol->defined &&
                reference->definition == NULL && name_launches_kernel(reference->symbol->name))
                return true;
    return false;
}

static const struct linked_binary *provider_of(const struct device_reference *user)
{
    return user->problem == NULL && user->definition != NULL ? user->definition->module->binary
                                                             : NULL;
}

/* Whether it is missing, or is bound to something that can be succeeded. */
static bool may_be_supplied(const struct device_reference *user)
{
    const struct linked_binary *provider = provider_of(user);
    if (user->symbol->defined)
        return false;
    if (provider == NULL)
        return user->problem != NULL && user->problem->kind == PROBLEM_MISSING;
    return !user->definition->module->is_device_runtime &&
           (provider->loaded == NULL || provider->from_memory);
}

/* In each of these cases the user would silently go on with the code that it has. */
static bool check_user(struct trial *trial, const struct device_reference *user)
{
    const char *library = user->module->binary->name, *name = trial->module->name;
    const struct linked_binary *provider = provider_of(user);
    const struct device_reference *offer = binary_find(trial->module, user->symbol->name);
    const bool is_offered = offer != NULL && !symbol_is_private(offer->symbol) &&
                            scope_can_supply(trial->module->loaded, user->module->binary->loaded);
    if (!is_offered && (provider == NULL || provider != trial->replaced))
        return true;

    const char *title = title_of(&trial->scratch, user->symbol);
    if (!is_offered)
        return error_set(trial->error, ERROR_UNSUPPORTED,
                         "%s cannot replace %s, from which %s takes %s. The way out: define that "
                         "with the same name and parameters, and name the same libraries.",
                         name, provider->name, library, title);
    if (provider != NULL && provider->loaded != NULL && provider != trial->replaced)
        return offer->symbol->binding == BINDING_WEAK ||
               error_set(trial->error, ERROR_UNSUPPORTED,
                         "%s defines %s, which %s takes from %s already. The way out: load it in "
                         "place of that module, or destroy that first.",
                         name, title, library, provider->name);
    const char *difference = describe_difference(&trial->scratch, user->symbol, offer->symbol);
    trial->is_needed = true;
    return difference == NULL ||
           error_set(trial->error, ERROR_UNSUPPORTED,
                     "%s needs %s, but %s defines it as %s. The way out: define it as the "
                     "library's header declares it.",
                     library, title, name, difference);
}

bool trial_passes(const struct process *process, const struct linked_binary *module,
                  const struct linked_binary *replaced, bool *is_needed, struct error *error)
{
    const struct problem *problem = own_problem(module);
    if (problem != NULL)
        return error_set(error, ERROR_UNSUPPORTED, "%s. The way out: %s.", problem->cause,
                         problem->way_out);
    if (lacks_device_runtime(module))
        return error_set(error, ERROR_UNSUPPORTED,
                         "%s launches kernels from kernels. The way out: add your toolkit's "
                         "libcudadevrt.a to its code.",
                         module->name);
    struct trial trial = {.module = module, .replaced = replaced, .error = error};
    bool passes = true;
    FOR_EACH (const struct linked_module, other, process->modules) {
        if (other->binary->loaded == NULL || other->binary->from_memory)
            continue;
        FOR_EACH_REFERENCE (reference, other)
            passes = passes && (!may_be_supplied(reference) || check_user(&trial, reference));
    }
    arena_free(&trial.scratch);
    *is_needed = trial.is_needed;
    return passes;
}
