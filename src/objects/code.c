/* The symbols of one image, whichever format they came from. */
#include "readers.h"

static void symbol_free(void *pointer)
{
    struct device_symbol *symbol = pointer;
    g_ptr_array_unref(symbol->uses);
    g_ptr_array_unref(symbol->calls);
    g_array_unref(symbol->patched);
    g_free(symbol->prototype);
    g_free(symbol->name);
    g_free(symbol);
}

struct device_code *code_new(void)
{
    struct device_code *code = g_new0(struct device_code, 1);
    code->symbols = g_ptr_array_new_with_free_func(symbol_free);
    code->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    return code;
}

void code_free(struct device_code *code)
{
    g_hash_table_unref(code->by_name);
    g_ptr_array_unref(code->symbols);
    g_free(code);
}

struct device_symbol *code_add_symbol(struct device_code *code, char *name, enum symbol_kind kind)
{
    struct device_symbol *symbol = g_new(struct device_symbol, 1);
    *symbol = (struct device_symbol){.name = name,
                                     .kind = kind,
                                     .uses = g_ptr_array_new(),
                                     .calls = g_ptr_array_new(),
                                     .patched = g_array_new(false, false, sizeof(uint64_t))};
    g_ptr_array_add(code->symbols, symbol);
    if (!g_hash_table_contains(code->by_name, name))
        g_hash_table_insert(code->by_name, name, symbol);
    return symbol;
}

const struct device_symbol *code_find(const struct device_code *code, const char *name)
{
    return g_hash_table_lookup(code->by_name, name);
}

bool symbol_is_compiler_made(const struct device_symbol *symbol)
{
    static const char *const prefixes[] = {
        "$str",          "_ZTV", "_ZTT", "_ZTC", "__unnamed_", "__const",  "__cuda",  "__T",
        "__nv_reserved", "__U",  ".nv.", "_$_",  "constinit",  "__func__", "__PRETTY"};
    for (size_t index = 0; index < G_N_ELEMENTS(prefixes); index++)
        if (g_str_has_prefix(symbol->name, prefixes[index]))
            return true;
    return false;
}

uint64_t code_constant_bytes(const struct device_code *code)
{
    uint64_t bytes = 0;
    FOR_EACH (const struct device_symbol, symbol, code->symbols)
        bytes += symbol->defined && symbol->space == SPACE_CONSTANT ? symbol->size : 0;
    return bytes;
}

uint64_t symbol_shared_bytes(const struct device_symbol *symbol)
{
    g_autoptr(GHashTable) counted = g_hash_table_new(NULL, NULL);
    uint64_t bytes = 0;
    FOR_EACH (struct device_symbol, used, symbol->uses)
        if (used->space == SPACE_SHARED && g_hash_table_add(counted, used))
            bytes += used->size;
    return MAX(bytes, symbol->linked_shared_bytes);
}

/* Device code does not record `const`, but the host's stand-in for the variable does. */
static bool has_read_only_stand_in(struct unit *unit, const struct device_symbol *symbol)
{
    const struct host_symbol *same = unit_find_symbol(unit, symbol->name);
    if (same != NULL || symbol->binding != BINDING_LOCAL)
        return same != NULL && same->read_only;
    g_autofree char *name = demangle(symbol->name);
    g_autofree char *as_static = g_strdup_printf("_ZL%zu%s", strlen(name), name);
    same = unit_find_symbol(unit, as_static);
    return same != NULL && same->read_only;
}

bool symbol_is_static_local(const struct device_symbol *symbol)
{
    return g_str_has_prefix(symbol->name, "_ZZ");
}

bool symbol_is_state(struct unit *unit, const struct device_symbol *symbol)
{
    /* Only its own function can reach a static local, and then the code refers to it. */
    if (symbol_is_static_local(symbol) && !symbol->used)
        return false;
    /* libcuddev has no state, only tables, and a stripped library no longer shows that they are
     * const. */
    if (g_str_has_prefix(symbol->name, "cuddev_private_"))
        return false;
    /* Headers such as Thrust's define objects of empty types in every file, and never use them. */
    const bool empty_tag = symbol->size == 1 && strstr(symbol->name, "_INTERNAL") != NULL;
    return symbol->defined && symbol->kind == SYMBOL_VARIABLE && symbol->space != SPACE_SHARED &&
           !empty_tag && !symbol_is_compiler_made(symbol) && !has_read_only_stand_in(unit, symbol);
}
