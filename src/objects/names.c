#include "names.h"

/* From the C++ runtime, whose header is not C. */
char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

enum { LONGEST_DEMANGLED_NAME = 4096 };

const char *file_kind_name(enum file_kind kind)
{
    static const char *const names[] = {
        "object", "archive", "shared library", "executable", "fatbin", "cubin", "PTX"};
    return names[kind];
}

const char *module_state_name(enum module_state state)
{
    static const char *const names[] = {"relocatable", "whole-program", "device-linked"};
    return names[state];
}

const char *symbol_kind_name(const struct device_symbol *symbol)
{
    static const char *const variables[] = {"device variable", "constant variable",
                                            "shared variable", "managed variable"};
    if (symbol->kind == SYMBOL_VARIABLE)
        return variables[symbol->space];
    return symbol->kind == SYMBOL_KERNEL ? "kernel" : "function";
}

const char *symbol_binding_name(enum symbol_binding binding)
{
    static const char *const names[] = {"local", "weak", "global"};
    return names[binding];
}

struct toolkit_name toolkit_name(unsigned toolkit)
{
    struct toolkit_name name = {"?"};
    if (toolkit != 0)
        g_snprintf(name.text, sizeof name.text, "%u.%u", toolkit / 10, toolkit % 10);
    return name;
}

/* An id is _<hash>_<n>_<n bytes of file name>_..., with an underscore for every odd character. */
char *module_source_name(const char *id)
{
    const char *count = id == NULL || id[0] == '\0' ? NULL : strchr(id + 1, '_');
    if (count == NULL)
        return NULL;
    char *end;
    const guint64 length = g_ascii_strtoull(count + 1, &end, 10);
    if (length == 0 || *end != '_' || length > strlen(end + 1))
        return NULL;
    char *name = g_strndup(end + 1, length);
    char *dot = strrchr(name, '_');
    if (dot != NULL)
        *dot = '.';
    return name;
}

unsigned toolkit_named_in(struct span text)
{
    const struct span rest = span_after(text, "release ");
    g_autofree char *start = g_strndup((const char *)rest.data, MIN(rest.size, 8));
    char *end = start;
    const guint64 major = start == NULL ? 0 : g_ascii_strtoull(start, &end, 10);
    if (major == 0 || major > 99 || end[0] != '.' || !g_ascii_isdigit(end[1]))
        return 0;
    return (unsigned)major * 10 + (unsigned)g_ascii_digit_value(end[1]);
}

/* With -rdc, nvcc puts the module's id in front of a static name: __nv_static_<n>_<n bytes>_name.
 */
static const char *without_static_prefix(const char *name)
{
    if (!g_str_has_prefix(name, "__nv_static_"))
        return name;
    char *end;
    const guint64 length = g_ascii_strtoull(name + strlen("__nv_static_"), &end, 10);
    return length < strlen(end) && strlen(end) - length > 2 ? end + length + 2 : name;
}

char *demangle(const char *name)
{
    /* ptxas renames a kernel's shared variable to $__NAME__NUMBER. */
    const char *number = g_str_has_prefix(name, "$___Z") ? g_strrstr(name + 5, "__") : NULL;
    g_autofree char *inner =
        number == NULL ? NULL : g_strndup(name + 3, (gsize)(number - name - 3));
    name = inner != NULL ? inner : without_static_prefix(name);
    int status;
    char *raw = g_str_has_prefix(name, "_Z") && strlen(name) < LONGEST_DEMANGLED_NAME
                    ? __cxa_demangle(name, NULL, NULL, &status)
                    : NULL;
    GString *text = g_string_new(raw != NULL ? raw : name);
    free(raw);

    /* It also puts static functions into a namespace named after the module. */
    for (const char *start; (start = strstr(text->str, "_INTERNAL")) != NULL;) {
        const char *end = strstr(start, "::");
        if (end == NULL)
            break;
        g_string_erase(text, start - text->str, end + 2 - start);
    }
    return g_string_free(text, false);
}
