#include "ascii.h"

#include <cuddev/ctype.h>

CUDDEV_HOST_DEVICE int cuddev_isalnum(int character)
{
    return is_letter(character) || is_digit(character);
}

CUDDEV_HOST_DEVICE int cuddev_isalpha(int character)
{
    return is_letter(character);
}

CUDDEV_HOST_DEVICE int cuddev_isblank(int character)
{
    return character == ' ' || character == '\t';
}

CUDDEV_HOST_DEVICE int cuddev_iscntrl(int character)
{
    return in_range(character, 0, 0x1f) || character == 0x7f;
}

CUDDEV_HOST_DEVICE int cuddev_isdigit(int character)
{
    return is_digit(character);
}

CUDDEV_HOST_DEVICE int cuddev_isgraph(int character)
{
    return in_range(character, '!', '~');
}

CUDDEV_HOST_DEVICE int cuddev_islower(int character)
{
    return in_range(character, 'a', 'z');
}

CUDDEV_HOST_DEVICE int cuddev_isprint(int character)
{
    return in_range(character, ' ', '~');
}

CUDDEV_HOST_DEVICE int cuddev_ispunct(int character)
{
    return cuddev_isgraph(character) && !cuddev_isalnum(character);
}

CUDDEV_HOST_DEVICE int cuddev_isspace(int character)
{
    return is_space(character);
}

CUDDEV_HOST_DEVICE int cuddev_isupper(int character)
{
    return in_range(character, 'A', 'Z');
}

CUDDEV_HOST_DEVICE int cuddev_isxdigit(int character)
{
    return digit_value(character) < 16;
}

CUDDEV_HOST_DEVICE int cuddev_tolower(int character)
{
    return to_lower(character);
}

CUDDEV_HOST_DEVICE int cuddev_toupper(int character)
{
    return cuddev_islower(character) ? character - CASE_BIT : character;
}
