/* The linker gives up its lock while it optimises, and another thread may then close a plugin. */
#include "snapshot.h"

#include "../resolve/deferral.h"
#include "../resolve/reach.h"
#include "../resolve/registers.h"

#include <stdlib.h>

struct pair {
    const struct linked_module *original;
    struct lto_module *copy;
};

static int compare_pairs(const void *left, const void *right)
{
    const uintptr_t one = (uintptr_t)((const struct pair *)left)->original;
    const uintptr_t other = (uintptr_t)((const struct pair *)right)->original;
    return (one > other) - (one < other);
}

static struct span copy_bytes(struct arena *arena, struct span bytes)
{
    struct text copy = {0};
    if (bytes.size != 0)
        text_add_bytes(arena, &copy, bytes.data, bytes.size);
    return text_span(&copy);
}

/* Of the lists of a symbol, only `uses` is kept. */
static const struct device_code *copy_code(struct arena *arena, const struct device_code *code)
{
    struct device_code *copy = ARENA_NEW(arena, struct device_code);
    struct device_symbol *symbols = arena_array(arena, code->symbols.count + 1, sizeof *symbols);
    if (copy == NULL || symbols == NULL)
        return NULL;
    FOR_EACH (const struct device_symbol, original, code->symbols) {
        struct device_symbol *symbol = &symbols[original->position];
        *symbol = *original;
        symbol->name = arena_string(arena, original->name);
        symbol->prototype = NULL;
        symbol->uses = symbol->calls = symbol->called_types = symbol->addresses = (struct list){0};
        symbol->patched = (struct offsets){0};
        symbol->bytes = (struct span){0};
        FOR_EACH (const struct device_symbol, used, original->uses)
            list_add(arena, &symbol->uses, &symbols[used->position]);
        list_add(arena, &copy->symbols, symbol);
        map_add(arena, &copy->by_name, symbol->name, symbol);
    }
    return copy;
}

static void copy_module(struct arena *arena, const struct planned_module *planned,
                        struct lto_module *copy)
{
    const struct linked_module *module = planned->module;
    copy->binary = arena_string(arena, module->binary->name);
    copy->input = planned->input;
    copy->code = copy_code(arena, module->code);
    copy->symbols = arena_array(arena, module->code->symbols.count + 1, sizeof *copy->symbols);
    copy->arch = module->image->arch;
    copy->kind = module->image->kind;
    copy->constants_in_global = planned->edit.constants_in_global;
    copy->ir = (struct module_ir){.arch = module->ir.arch,
                                  .fatbin = copy_bytes(arena, module->ir.fatbin),
                                  .options = arena_string(arena, module->ir.options),
                                  .ptx_options = arena_string(arena, module->ir.ptx_options)};
    struct text ordinary = {0};
    if (has_ir(copy))
        fatbin_add_entry(arena, &ordinary, module->image);
    copy->ordinary = text_span(&ordinary);
}

static unsigned child_registers(struct arena *arena, const struct plan *plan,
                                struct definition *child)
{
    const unsigned threads = threads_without_inlining(plan->process, arena, child);
    return threads != 0 ? registers_for(threads) : 0;
}

static void copy_bindings(struct arena *arena, const struct plan *plan, const struct pair *pairs,
                          struct pair pair)
{
    FOR_EACH_REFERENCE (reference, pair.original) {
        const size_t position = reference->symbol->position;
        struct definition *definition = reference->definition;
        struct lto_symbol *linked = &pair.copy->symbols[position];
        *linked = (struct lto_symbol){.module = pair.copy,
                                      .symbol = pair.copy->code->symbols.items[position],
                                      .edit = pair.original->planned->symbols[position]};
        linked->edit.new_name = arena_string(arena, linked->edit.new_name);
        linked->is_drivers = definition == NULL && reference->problem == NULL;
        if (definition == NULL)
            continue;
        linked->is_runtimes = definition->module->is_device_runtime;
        linked->is_kept = definition->kept_in == plan->serial && reference_is_linkable(reference);
        linked->is_target = linked->is_kept && definition->is_target;
        linked->stands_alone = (definition->marks & MARK_ENTANGLED) == 0;
        if (linked->is_target && reference->symbol->kind == SYMBOL_KERNEL && plan->launches)
            linked->registers = child_registers(arena, plan, definition);
        const struct pair *definer = bsearch(&(struct pair){definition->module, NULL}, pairs,
                                             plan->modules.count, sizeof *pairs, compare_pairs);
        if (definer != NULL)
            linked->definition = &definer->copy->symbols[definition->symbol->position];
    }
}

struct lto_plan snapshot_plan(struct arena *arena, const struct plan *plan)
{
    struct lto_plan copy = {
        .arch = plan->arch, .registers = plan->registers, .translates = plan->translates};
    const size_t count = plan->modules.count;
    struct lto_module *modules = arena_array(arena, count + 1, sizeof *modules);
    struct pair *pairs = arena_array(arena, count + 1, sizeof *pairs);
    for (size_t index = 0; index < count && !arena->failed; index++) {
        const struct planned_module *planned = plan->modules.items[index];
        modules[index].index = index;
        copy_module(arena, planned, &modules[index]);
        pairs[index] = (struct pair){planned->module, &modules[index]};
        list_add(arena, &copy.modules, &modules[index]);
    }
    if (arena->failed)
        return copy;
    qsort(pairs, count, sizeof *pairs, compare_pairs);
    mark_entangled(plan->process);
    for (size_t index = 0; index < count; index++)
        copy_bindings(arena, plan, pairs, pairs[index]);
    reach_clear(plan->process, MARK_ENTANGLED);
    return copy;
}
