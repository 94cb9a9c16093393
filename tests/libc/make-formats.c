/* Cases for to_chars and snprintf. */
#include "random.h"

#include <stdio.h>
#include <string.h>

/* Half the buffers are likely to be too small, and the filling shows any byte that is written. */
static void make_room(struct libc_case *made, uint32_t tight, uint32_t ample)
{
    made->first_bytes = below(2) != 0 ? below(tight) : ample;
    memset(made->first, '?', made->first_bytes);
}

void make_to_chars(struct libc_case *made)
{
    static const enum function writers[] = {TO_F64, TO_F64, TO_F64, TO_F32, TO_F32, TO_I64, TO_U64};
    const double wide = random_double();
    const float narrow = random_float();
    made->function = ONE_OF(writers);
    made->numbers[0] = below(2) != 0 ? 10 : between(0, 37);
    made->bits = random_integer();
    if (made->function == TO_F64)
        memcpy(&made->bits, &wide, sizeof wide);
    if (made->function == TO_F32)
        memcpy(&made->bits, &narrow, sizeof narrow);
    make_room(made, 32,
              made->function == TO_F64   ? CUDDEV_F64_CHARS
              : made->function == TO_F32 ? CUDDEV_F32_CHARS
                                         : 65);
}

/* Returns the precision. The ints that no * takes are printed in front. */
static int make_format(struct libc_case *made, const char *length, char letter, int most_precision)
{
    char flags[8] = "", width[16] = "", precision[16] = "";
    const uint32_t width_kind = below(3), precision_kind = below(6);
    const int wanted = precision_kind == 1   ? between(-3, most_precision)
                       : precision_kind == 2 ? 0
                                             : between(0, most_precision);
    random_text(flags, below(2) != 0 ? below(5) : 0, "-+ #0");
    if (width_kind != 0)
        snprintf(width, sizeof width, width_kind == 1 ? "*" : "%d", between(1, 40));
    if (precision_kind != 0)
        snprintf(precision, sizeof precision,
                 precision_kind == 1   ? ".*"
                 : precision_kind == 2 ? "."
                                       : ".%d",
                 wanted);
    made->numbers[0] = between(-40, 40);
    made->numbers[1] = precision_kind == 1 ? wanted : between(-40, 40);
    const int stars = (width_kind == 1) + (precision_kind == 1);
    made->second_bytes =
        1 + (uint32_t)snprintf(made->second, SECOND_BYTES, "%.*s<%%%s%s%s%s%c>%%%%%%d",
                               4 - 2 * stars, "%d%i", flags, width, precision, length, letter);
    make_room(made, 60, most_precision > 100 ? FIRST_BYTES : 400);
    return precision_kind == 0 ? -1 : wanted;
}

/* A fault of glibc's %#g. contract.c has the right text. */
static bool glibc_drops_zeros(int precision, double value)
{
    char text[8];
    return snprintf(text, sizeof text, "%+#.*g", precision, value) > 0 && precision != 0 &&
           precision != 1 && strncmp(text + 1, "1.e", 3) == 0;
}

void make_float_format(struct libc_case *made)
{
    double value = below(8) == 0 ? between(0, 4000) / 16.0 : random_double();
    const char *length = below(8) == 0 ? "l" : "";
    const int most_precision = below(16) == 0 ? 1100 : below(2) != 0 ? 20 : 6;
    const char letter = "fFeEgGaAfeg"[below(11)];
    const int precision = make_format(made, length, letter, most_precision);
    if ((letter == 'g' || letter == 'G') && strchr(made->second, '#') != NULL &&
        glibc_drops_zeros(precision, value))
        value /= 2;
    made->function = PRINT_DOUBLE;
    memcpy(&made->bits, &value, sizeof value);
}

void make_other_format(struct libc_case *made)
{
    static const char *const short_lengths[] = {"", "", "h", "hh"}, *const long_lengths[] = {
                                                                        "l", "ll", "j", "z", "t"};
    const char letter = "diuoxXdiuoxXcssp"[below(16)];
    made->bits = below(8) == 0 ? 0 : random_integer();
    made->function = letter == 's'                    ? PRINT_STRING
                     : letter == 'p'                  ? PRINT_POINTER
                     : letter == 'c' || below(2) != 0 ? PRINT_INT
                                                      : PRINT_LONG;
    const char *length = strchr("csp", letter) != NULL ? ""
                         : made->function == PRINT_INT ? ONE_OF(short_lengths)
                                                       : ONE_OF(long_lengths);
    const int precision = make_format(made, length, letter, 25);
    if (letter == 's' && made->bits != 0) {
        /* A string needs no NUL if the precision ends it. */
        const int characters = between(0, 30);
        made->bits = made->second_bytes;
        random_text(made->second + made->bits, (uint32_t)characters, "ab%\xe9 ");
        made->second_bytes +=
            (uint32_t)(precision >= 0 && precision <= characters ? precision : characters + 1);
    }
}
