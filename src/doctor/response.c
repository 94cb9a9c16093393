/* Expands response files: @FILE for host compilers, and --options-file for nvcc and nvlink. */
#include "parser.h"

#include <errno.h>
#include <sys/stat.h>

enum { DEEPEST_NESTING = 32, MOST_BYTES = 64 << 20, COST_OF_A_FILE = 4096 };

struct expansion {
    struct doctor *doctor;
    enum tool tool;
    GPtrArray *words;
    GPtrArray *open_files;
    uint64_t bytes;
};

GPtrArray *response_split(struct doctor *doctor, const char *text)
{
    GPtrArray *words = new_list(doctor);
    text += g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0;
    while (*(text += strspn(text, " \t\r\n\v\f")) != '\0') {
        GString *word = g_string_new(NULL);
        for (char open = '\0'; *text != '\0' && (open != '\0' || !g_ascii_isspace(*text)); text++) {
            if (*text == '\\' && text[1] != '\0')
                g_string_append_c(word, *++text);
            else if (*text == open || (open == '\0' && (*text == '"' || *text == '\'')))
                open = (char)(open == '\0' ? *text : '\0');
            else
                g_string_append_c(word, *text);
        }
        append(words, keep(doctor, g_string_free(word, false)));
    }
    return words;
}

static bool refuse(struct expansion *expansion, const char *path, const char *reason)
{
    give_up(expansion->doctor,
            g_error_new(G_FILE_ERROR, G_FILE_ERROR_INVAL, "response file %s: %s", path, reason));
    return false;
}

static bool expand_words(struct expansion *expansion, const GPtrArray *words);

// NOLINTNEXTLINE(misc-no-recursion): the depth is limited
static bool expand_file(struct expansion *expansion, const char *path)
{
    struct stat status;
    g_autofree char *text = NULL;
    if (stat(path, &status) != 0)
        return refuse(expansion, path, g_strerror(errno));
    const char *identity =
        say(expansion->doctor, "%ju %ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    if (g_ptr_array_find_with_equal_func(expansion->open_files, identity, g_str_equal, NULL))
        return refuse(expansion, path, "it includes itself, directly or through another");
    expansion->bytes += (uint64_t)status.st_size + COST_OF_A_FILE;
    if (expansion->open_files->len == DEEPEST_NESTING || expansion->bytes > MOST_BYTES)
        return refuse(expansion, path, "past the limit of 32 levels or 64 MiB in all");
    /* Reading a pipe would take its words away from the compiler. */
    if (!S_ISREG(status.st_mode) || !g_file_get_contents(path, &text, NULL, NULL))
        return refuse(expansion, path, "not a regular file that can be read");

    append(expansion->open_files, identity);
    const bool expanded = expand_words(expansion, response_split(expansion->doctor, text));
    g_ptr_array_remove_index(expansion->open_files, expansion->open_files->len - 1);
    return expanded;
}

// NOLINTNEXTLINE(misc-no-recursion)
static bool expand_words(struct expansion *expansion, const GPtrArray *words)
{
    for (unsigned index = 0; index < words->len; index++) {
        const char *word = words->pdata[index];
        const char *files = NULL;
        if (word[0] == '@') {
            if (!expand_file(expansion, word + 1))
                return false;
            continue;
        }
        if (expansion->tool != TOOL_HOST && index + 1 < words->len &&
            is_one_of(word, "--options-file -optf"))
            files = words->pdata[++index];
        else if (g_str_has_prefix(word, "--options-file=") || g_str_has_prefix(word, "-optf="))
            files = strchr(word, '=') + 1;
        else
            append(expansion->words, word);
        const GPtrArray *paths = split(expansion->doctor, files, ",");
        FOR_EACH (const char, path, paths)
            if (!expand_file(expansion, path))
                return false;
    }
    return true;
}

GPtrArray *response_expand(struct doctor *doctor, const GPtrArray *words, enum tool tool)
{
    struct expansion expansion = {doctor, tool, new_list(doctor), new_list(doctor), 0};
    return expand_words(&expansion, words) ? expansion.words : NULL;
}
