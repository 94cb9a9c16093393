#include "text.h"

/* Makes the text longer, and returns where the new bytes go. NULL if memory has run out. */
static char *extend(struct arena *arena, struct text *text, size_t length)
{
    char *bytes = arena_grow(arena, text->bytes, &text->capacity, text->length + length + 1, 1);
    if (bytes == NULL)
        return NULL;
    char *added = bytes + text->length;
    added[length] = '\0';
    text->bytes = bytes;
    text->length += length;
    return added;
}

void text_reserve(struct arena *arena, struct text *text, size_t length)
{
    if (extend(arena, text, length) == NULL)
        return;
    text->length -= length;
    text->bytes[text->length] = '\0';
}

void text_add(struct arena *arena, struct text *text, const char *string)
{
    text_add_bytes(arena, text, string, strlen(string));
}

void text_add_bytes(struct arena *arena, struct text *text, const void *bytes, size_t length)
{
    if (length == 0)
        return;
    char *added = extend(arena, text, length);
    if (added != NULL)
        memcpy(added, bytes, length);
}

void text_printf(struct arena *arena, struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_add(arena, text, arena_vprintf(arena, format, arguments));
    va_end(arguments);
}

void text_clear(struct text *text)
{
    text->length = 0;
    if (text->bytes != NULL)
        text->bytes[0] = '\0';
}

void text_pad(struct arena *arena, struct text *text)
{
    const uint64_t zeros = 0;
    text_add_bytes(arena, text, &zeros, (0 - text->length) % sizeof zeros);
}
