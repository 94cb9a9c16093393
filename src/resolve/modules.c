/*
 * Several binaries often hold the very same module: cudadevrt, or a member of an archive that each
 * has linked. If one binary can see the other, that is one module, with one copy of its variables,
 * and is decoded once.
 */
#include "modules.h"

#include "../base/workers.h"
#include "problems.h"

#include <stdlib.h>

#define DEVICE_RUNTIME_SYMBOL "__CNPRT_VERSION_NUMBER__"

static int compare_modules(const void *left, const void *right)
{
    const struct linked_module *one = *(void *const *)left, *other = *(void *const *)right;
    return (one->hash > other->hash) - (one->hash < other->hash);
}

void sort_modules(struct linked_binary *binary)
{
    if (binary->modules.count != 0)
        qsort((void *)binary->modules.items, binary->modules.count, sizeof(void *),
              compare_modules);
}

static bool is_shared_with(const struct linked_module *module, const struct linked_module *other)
{
    return modules_are_equal(module, other) &&
           scope_between(module->binary->loaded, other->binary->loaded) == SCOPE_NEAR &&
           strcmp(module->binary->runtime, other->binary->runtime) == 0;
}

struct linked_module *find_original(const struct process *process, struct linked_module *module)
{
    FOR_EACH (const struct linked_binary, binary, process->binaries) {
        FOR_EACH (const struct linked_module, other, binary->modules) {
            if (other == module)
                return module;
            if (is_shared_with(module, other))
                return other->original;
        }
    }
    return module;
}

static void decode(struct linked_module *module, struct image *image)
{
    struct error error;
    struct arena *arena = &module->binary->arena;
    const struct device_code *code = image_code(image, &error);
    /* The instructions are needed again only if the cache does not have the link. */
    if (code == NULL || !image_keep_only_code(image, &error)) {
        module->problem = problem_unreadable(module->binary, error.message);
        return;
    }

    struct device_reference *references =
        arena_array(arena, code->symbols.count, sizeof *references);
    struct definition *definitions = arena_array(arena, code->symbols.count, sizeof *definitions);
    if (references == NULL || definitions == NULL)
        return;
    FOR_EACH (const struct device_symbol, symbol, code->symbols) {
        references[symbol->position] =
            (struct device_reference){.module = module, .symbol = symbol};
        definitions[symbol->position] = (struct definition){.module = module, .symbol = symbol};
    }
    module->code = code;
    module->references = references;
    module->definitions = definitions;
    /* A file's ids cannot always be matched with its modules. */
    module->is_device_runtime |= code_find(code, DEVICE_RUNTIME_SYMBOL) != NULL;
}

static void read_module(const struct process *process, struct linked_module *module)
{
    /* Code for another GPU still says which names the module would have defined. */
    struct image *image = module->image;
    if (image == NULL) {
        module->problem = problem_no_code(module, process->arch);
        image = module_best_image(module->module);
    }
    if (image != NULL)
        decode(module, image);
}

struct definition *find_in_device_runtime(const struct linked_binary *binary, const char *name)
{
    FOR_EACH (const struct linked_module, module, binary->modules) {
        struct linked_module *runtime = module->original;
        if (!runtime->is_device_runtime || runtime->image == NULL)
            continue;
        if (runtime->code == NULL && runtime->problem == NULL)
            decode(runtime, runtime->image);
        const struct device_symbol *symbol =
            runtime->code != NULL ? code_find(runtime->code, name) : NULL;
        if (symbol != NULL && symbol->defined)
            return &runtime->definitions[symbol->position];
    }
    return NULL;
}

static void decode_ahead(void *image)
{
    if (image_code(image, NULL) != NULL && !image_keep_only_code(image, NULL))
        image_forget(image);
}

/* Only to save time: a failure is met again, and told, when its module is read. */
static void decode_in_parallel(struct arena *scratch, struct list modules)
{
    enum { BYTES_WORTH_THREADS = 1 << 21 };
    struct list images = {0};
    uint64_t bytes = 0;
    FOR_EACH (const struct linked_module, module, modules)
        if (module->image != NULL && list_add(scratch, &images, module->image))
            bytes += module->image->size;
    if (bytes >= BYTES_WORTH_THREADS)
        workers_run_briefly(images, decode_ahead);
}

void read_new_modules(struct process *process, struct arena *scratch)
{
    struct list unread = {0};
    FOR_EACH (struct linked_binary, binary, process->binaries) {
        FOR_EACH (struct linked_module, module, binary->modules) {
            if (binary->bound || module->code != NULL || module->original != module)
                continue;
            module->original = find_original(process, module);
            if (module->original == module && !module->is_device_runtime && module->problem == NULL)
                list_add(scratch, &unread, module);
        }
    }
    decode_in_parallel(scratch, unread);
    FOR_EACH (struct linked_module, module, unread)
        read_module(process, module);
}
