#include "problems.h"

#include "../objects/names.h"
#include "../objects/prototypes.h"

#include <inttypes.h>

static struct problem *keep(struct linked_binary *binary, struct problem problem)
{
    struct problem *kept = ARENA_NEW(&binary->arena, struct problem);
    problem.library = binary->name;
    problem.other = arena_string(&binary->arena, problem.other);
    if (kept != NULL)
        *kept = problem;
    return kept;
}

const char *title_of(struct arena *arena, const struct device_symbol *symbol)
{
    return arena_printf(arena, "the %s %s", symbol_kind_name(symbol),
                        demangle(arena, symbol->name));
}

struct problem *problem_missing(const struct device_reference *user)
{
    struct linked_binary *binary = user->module->binary;
    struct arena *arena = &binary->arena;
    struct problem problem = {.kind = PROBLEM_MISSING};
    problem.cause = arena_printf(arena, "%s needs %s, which no binary in its scope defines",
                                 binary->name, title_of(arena, user->symbol));
    problem.way_out = arena_printf(
        arena,
        "link %s with the library that defines it, and both with the flags of libcuddev-dynamic; "
        "if that library is on the link line already, put --no-as-needed before it",
        binary->name);
    if (binary->from_memory)
        problem.way_out = "name the library that defines it among the module's, and link that "
                          "library with the flags of libcuddev-dynamic";
    return keep(binary, problem);
}

struct problem *problem_defined_twice(const struct device_reference *user,
                                      const struct linked_binary *first,
                                      const struct linked_binary *second)
{
    struct linked_binary *binary = user->module->binary;
    struct arena *arena = &binary->arena;
    struct problem problem = {.kind = PROBLEM_DEFINED_TWICE};
    problem.other = first != binary ? first->name : second->name;
    problem.cause =
        arena_printf(arena, "%s needs %s, which is defined twice: in %s and in %s", binary->name,
                     title_of(arena, user->symbol), first->name, second->name);
    problem.way_out = "keep one definition and declare the other extern, or make one of them "
                      "static, or rename it";
    return keep(binary, problem);
}

struct problem *problem_other_runtime(const struct device_reference *user,
                                      const struct linked_binary *provider)
{
    struct linked_binary *binary = user->module->binary;
    struct arena *arena = &binary->arena;
    struct problem problem = {.kind = PROBLEM_OTHER_RUNTIME, .other = provider->name};
    problem.cause = arena_printf(
        arena, "%s needs %s of %s, but their CUDA runtimes differ: one is in %s, the other in %s",
        binary->name, title_of(arena, user->symbol), provider->name, binary->runtime,
        provider->runtime);
    problem.way_out = "link both with the same major version of the shared libcudart, and "
                      "without -lcudart_static";
    return keep(binary, problem);
}

/* Something that the module defines, by which a reader can tell it. */
static const char *describe_module(struct arena *arena, const struct module *module)
{
    struct image *image = module_best_image(module);
    const struct device_code *code = image != NULL ? image_code(image, NULL) : NULL;
    if (code == NULL)
        return "a module";
    FOR_EACH (const struct device_symbol, symbol, code->symbols)
        if (symbol->defined && symbol->binding == BINDING_GLOBAL && !symbol->compiler_made)
            return arena_printf(arena, "the module that defines %s", demangle(arena, symbol->name));
    return "a module";
}

struct problem *problem_no_code(const struct linked_module *module, struct arch arch)
{
    struct linked_binary *binary = module->binary;
    struct arena *arena = &binary->arena;
    const struct arch_name wanted = arch_name(CODE_MACHINE, arch);
    struct problem problem = {.kind = PROBLEM_NO_CODE};
    problem.cause = arena_printf(arena, "%s has no code for %s: %s has only %s", binary->name,
                                 wanted.text, describe_module(arena, module->module),
                                 module_describe_images(arena, module->module));
    problem.way_out = arena_printf(arena, "compile and link %s with -arch=%s, and without -dlto",
                                   binary->name, wanted.text);
    if (binary->from_memory)
        problem.way_out = arena_printf(arena, "compile it with -arch=%s", wanted.text);
    return keep(binary, problem);
}

struct problem *problem_unreadable(struct linked_binary *binary, const char *cause)
{
    struct problem problem = {.kind = PROBLEM_LINK_FAILED};
    problem.cause = arena_printf(&binary->arena, "the device code of %s cannot be read: %s",
                                 binary->name, cause);
    problem.way_out = "build it again";
    return keep(binary, problem);
}

const char *describe_difference(struct arena *arena, const struct device_symbol *use,
                                const struct device_symbol *definition)
{
    if (use->kind != definition->kind || use->space != definition->space)
        return arena_printf(arena, "a %s", symbol_kind_name(definition));
    if (use->kind == SYMBOL_VARIABLE && use->size != 0 && use->size != definition->size)
        return arena_printf(arena, "%" PRIu64 " bytes instead of %" PRIu64, definition->size,
                            use->size);
    if (use->kind == SYMBOL_FUNCTION && prototypes_differ(use->prototype, definition->prototype))
        return "one with other parameters or another result";
    return NULL;
}

struct problem *problem_of_mismatch(const struct device_reference *user,
                                    const struct definition *definition)
{
    struct linked_binary *binary = user->module->binary;
    struct arena *arena = &binary->arena;
    const char *difference = describe_difference(arena, user->symbol, definition->symbol);
    if (difference == NULL)
        return NULL;
    struct problem problem = {.kind = PROBLEM_MISMATCH, .other = definition->module->binary->name};
    problem.cause = arena_printf(arena, "%s needs %s, but %s defines it as %s", binary->name,
                                 title_of(arena, user->symbol), problem.other, difference);
    problem.way_out = "declare it once, in a header, and rebuild both with that header";
    return keep(binary, problem);
}
