#include "prototypes.h"

#include <stdlib.h>
#include <string.h>

/* Reads one from a cubin's prototype, such as "b12il". */
static struct value_type read_letter(const char **rest)
{
    const char letter = *(*rest)++;
    if (letter == 'b')
        return (struct value_type){true, strtoul(*rest, (char **)rest, 10)};
    static const char by_width[] = "csil";
    const char *known = strchr(by_width, letter);
    return (struct value_type){false, known != NULL ? 1UL << (known - by_width) : 0};
}

/* Reads one from that of PTX, such as "(.b8[12])(.b32,.b64)". */
static struct value_type read_type(const char **rest)
{
    const char *letter = strchr(*rest, '.') + 1;
    const unsigned long bytes = strtoul(letter + (*letter != '\0'), (char **)rest, 10) / 8;
    if (**rest != '[')
        return (struct value_type){false, bytes};
    return (struct value_type){true, bytes * strtoul(*rest + 1, (char **)rest, 10)};
}

struct prototype_reader prototype_begin(const char *prototype)
{
    const bool is_ptx = prototype[0] == '(';
    const bool has_result = is_ptx ? strstr(prototype, ")(") != NULL : prototype[0] != 'v';
    return (struct prototype_reader){prototype + (!is_ptx && !has_result), is_ptx, has_result};
}

bool prototype_next(struct prototype_reader *reader, struct value_type *type)
{
    if (reader->is_ptx ? strchr(reader->rest, '.') == NULL : *reader->rest == '\0')
        return false;
    *type = reader->is_ptx ? read_type(&reader->rest) : read_letter(&reader->rest);
    return true;
}

/* PTX gives a register several types, of which only the width matters. */
static char width_letter(char letter)
{
    return (char)(strchr("suf", letter) != NULL ? 'b' : letter);
}

/* Only what both spellings are known to mean alike: ptxas widens a short value, for one. */
static bool values_differ(struct value_type one, struct value_type other)
{
    enum { NARROWEST = 4 };
    return one.is_array == other.is_array && one.size >= NARROWEST && other.size >= NARROWEST &&
           one.size != other.size;
}

/* PTX may leave out an empty list of parameters, so a result counts as the first of them. */
static bool spellings_differ(const char *one, const char *other)
{
    struct prototype_reader left = prototype_begin(one), right = prototype_begin(other);
    struct value_type ours, theirs;
    while (prototype_next(&left, &ours))
        if (!prototype_next(&right, &theirs) || values_differ(ours, theirs))
            return true;
    return prototype_next(&right, &theirs);
}

bool prototypes_differ(const char *one, const char *other)
{
    if (one == NULL || other == NULL || one[0] == '\0' || other[0] == '\0')
        return false;
    if ((one[0] == '(') != (other[0] == '('))
        return spellings_differ(one, other);
    if (one[0] != '(')
        return strcmp(one, other) != 0;
    size_t at = 0;
    while (one[at] != '\0' && other[at] != '\0' && width_letter(one[at]) == width_letter(other[at]))
        at++;
    return one[at] != other[at];
}
