/*
 * A string that grows at its end. A zeroed text is empty. Give it the same arena each time.
 * If memory has run out, adding leaves the text as it was.
 */
#ifndef CUDDEV_BASE_TEXT_H
#define CUDDEV_BASE_TEXT_H

#include "arena.h"
#include "span.h"

#include <string.h>

struct text {
    char *bytes; /* NULL until something is added: read it with text_string */
    size_t length;
    size_t capacity;
};

void text_add(struct arena *arena, struct text *text, const char *string);
void text_add_bytes(struct arena *arena, struct text *text, const void *bytes, size_t length);
void text_printf(struct arena *arena, struct text *text, const char *format, ...) PRINTF_LIKE(3);

/* Adds zeros until the length is a multiple of 8. */
void text_pad(struct arena *arena, struct text *text);

/* Empties it, and keeps its memory for what comes next. */
void text_clear(struct text *text);

/* Never NULL. It lives as long as the arena, but changing the text may change it. */
static inline const char *text_string(const struct text *text)
{
    return text->bytes == NULL ? "" : text->bytes;
}

/* For a text that holds any bytes. They are aligned for any type. */
static inline struct span text_span(const struct text *text)
{
    return (struct span){(const uint8_t *)text->bytes, text->length};
}

static inline const char *file_name_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash != NULL ? slash + 1 : path;
}

static inline bool string_starts_with(const char *string, const char *start)
{
    return strncmp(string, start, strlen(start)) == 0;
}

#define BLANKS " \t\n\v\f\r"

static inline bool string_is_blank(const char *string)
{
    return string[strspn(string, BLANKS)] == '\0';
}

/* Makes room for that many more bytes, so that a long text is not copied as it grows. */
void text_reserve(struct arena *arena, struct text *text, size_t length);

#endif
