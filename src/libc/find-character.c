/* Searches for one character, or for any of a set. */
#include "portable.h"

#include <cuddev/string.h>

/* C lets the count pass the object's end if the byte comes first, so it cannot read words. */
CUDDEV_HOST_DEVICE void *cuddev_memchr(const void *memory, int byte, size_t bytes)
{
    for (const char *at = (const char *)memory; bytes != 0; at++, bytes--)
        if (*at == (char)byte)
            return (void *)at;
    return NULL;
}

CUDDEV_HOST_DEVICE char *cuddev_strchr(const char *text, int character)
{
    for (; *text != (char)character; text++)
        if (*text == '\0')
            return NULL;
    return (char *)text;
}

CUDDEV_HOST_DEVICE char *cuddev_strrchr(const char *text, int character)
{
    const char *found = NULL;
    do {
        if (*text == (char)character)
            found = text;
    } while (*text++ != '\0');
    return (char *)found;
}

/* The length of the text's start whose characters all are in the set, or all are not. */
SHARED_OUTLINE size_t span(const char *text, const char *set, bool inside)
{
    const uint32_t flip = inside ? 0 : UINT32_MAX;
    uint32_t stops[8];
    for (uint32_t word = 0; word < 8; word++)
        stops[word] = 0;
    for (const unsigned char *member = (const unsigned char *)set; *member != 0; member++)
        stops[*member / 32] |= 1U << *member % 32;
    for (uint32_t word = 0; word < 8; word++)
        stops[word] = ~(stops[word] ^ flip);
    stops[0] |= 1;

    const unsigned char *at = (const unsigned char *)text;
    while ((stops[*at / 32] >> *at % 32 & 1) == 0)
        at++;
    return (size_t)((const char *)at - text);
}

CUDDEV_HOST_DEVICE size_t cuddev_strspn(const char *text, const char *accepted)
{
    return span(text, accepted, true);
}

CUDDEV_HOST_DEVICE size_t cuddev_strcspn(const char *text, const char *rejected)
{
    return span(text, rejected, false);
}

CUDDEV_HOST_DEVICE char *cuddev_strpbrk(const char *text, const char *wanted)
{
    text += span(text, wanted, false);
    return *text != '\0' ? (char *)text : NULL;
}

CUDDEV_HOST_DEVICE char *cuddev_strtok_r(char *text, const char *delimiters, char **rest)
{
    char *token = text != NULL ? text : *rest;
    if (token == NULL)
        return NULL;
    token += span(token, delimiters, true);
    char *end = token + span(token, delimiters, false);
    *rest = *end != '\0' ? end + 1 : end;
    if (end == token)
        return NULL;
    if (*end != '\0')
        *end = '\0';
    return token;
}
