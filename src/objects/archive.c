/* Walks an archive's members. libelf cannot read thin archives, and hides truncation in others. */
#include "readers.h"

enum { MAGIC_BYTES = 8, HEADER_BYTES = 60, NAME_BYTES = 16, SIZE_AT = 48, SIZE_BYTES = 10 };

static char *header_field(struct span header, uint64_t offset, uint64_t size)
{
    return g_strchomp(g_strndup((const char *)header.data + offset, size));
}

/* NULL if the name points outside the table of long names. */
static char *member_name(const char *field, struct span long_names)
{
    if (field[0] != '/')
        return g_strndup(field, strcspn(field, "/"));
    const guint64 offset = g_ascii_strtoull(field + 1, NULL, 10);
    const struct span rest = span_from(long_names, offset);
    if (rest.data == NULL)
        return NULL;
    const uint8_t *end = memmem(rest.data, rest.size, "/\n", 2);
    return g_strndup((const char *)rest.data, end == NULL ? rest.size : (gsize)(end - rest.data));
}

static bool read_member(struct binary *binary, const char *name, struct span bytes, GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (binary->thin) {
        g_autofree char *folder = g_path_get_dirname(binary->path);
        g_autofree char *path =
            g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(folder, name, NULL);
        if (!binary_map(binary, path, &bytes, error)) {
            g_prefix_error(error, "member %s: ", name);
            return false;
        }
    }
    /* An archive may hold any file, and linkers pass over those that are not code. */
    if (unit_read(binary, name, bytes, &failure) ||
        g_error_matches(failure, OBJECTS_ERROR, OBJECTS_UNRECOGNISED))
        return true;
    g_propagate_prefixed_error(error, g_steal_pointer(&failure), "member %s: ", name);
    return false;
}

bool archive_read(struct binary *binary, struct span bytes, GError **error)
{
    struct span long_names = {0};
    for (uint64_t offset = MAGIC_BYTES; offset < bytes.size; offset += offset % 2) {
        struct span header, content = {0};
        guint64 size;
        if (!span_slice(bytes, offset, HEADER_BYTES, &header))
            return objects_fail(error, OBJECTS_CORRUPT, "it ends inside a member's header");
        g_autofree char *field = header_field(header, 0, NAME_BYTES);
        g_autofree char *digits = header_field(header, SIZE_AT, SIZE_BYTES);
        if (!span_starts_with(span_from(header, HEADER_BYTES - 2), "`\n") ||
            !g_ascii_string_to_unsigned(digits, 10, 0, G_MAXUINT64, &size, NULL))
            return objects_fail(error, OBJECTS_CORRUPT, "a member's header is invalid");
        if (g_str_has_prefix(field, "#1/"))
            return objects_fail(error, OBJECTS_UNSUPPORTED, "an archive in the BSD format");

        const bool is_table = field[0] == '/' && !g_ascii_isdigit(field[1]);
        if ((is_table || !binary->thin) &&
            !span_slice(bytes, offset + HEADER_BYTES, size, &content))
            return objects_fail(error, OBJECTS_CORRUPT,
                                "a member of %" G_GUINT64_FORMAT " bytes runs past its end", size);
        offset += HEADER_BYTES + content.size;
        if (strcmp(field, "//") == 0)
            long_names = content;
        if (is_table)
            continue;

        g_autofree char *name = member_name(field, long_names);
        if (name == NULL)
            return objects_fail(error, OBJECTS_CORRUPT, "a member's name is missing");
        if (!read_member(binary, name, content, error))
            return false;
    }
    return true;
}
