/* Cases for the parsers. */
#include "random.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static void append(struct libc_case *made, const char *text)
{
    const size_t length = strlen(made->first);
    snprintf(made->first + length, FIRST_BYTES - length, "%s", text);
}

static void append_random(struct libc_case *made, uint32_t count, const char *alphabet)
{
    const uint32_t length = (uint32_t)strlen(made->first);
    random_text(made->first + length, count < FIRST_BYTES - 1 - length ? count : 0, alphabet);
}

static void close_text(struct libc_case *made, bool bounded)
{
    made->first_bytes = (uint32_t)strlen(made->first) + !bounded;
}

static void close_float(struct libc_case *made, bool narrow)
{
    static const enum function wide_readers[] = {STRTOD, ATOF, FROM_F64, FROM_F64},
                               narrow_readers[] = {STRTOF, FROM_F32};
    made->function = narrow ? ONE_OF(narrow_readers) : ONE_OF(wide_readers);
    close_text(made, made->function >= FROM_F64);
}

void make_integer_text(struct libc_case *made)
{
    static const char *const starts[] = {"",   "",  "", "", "-", "-", "+", " ", " \t\n\v\f\r-",
                                         "+-", "- "};
    static const char *const prefixes[] = {"",  "",   "",   "",
                                           "0", "0x", "0X", "00000000000000000000000"};
    static const int bases[] = {0, 0, 8, 10, 10, 10, 16, 16};
    made->function = (enum function)between(STRTOL, FROM_U64);
    int base = made->function == ATOI ? 10 : below(3) == 0 ? between(-1, 38) : ONE_OF(bases);
    /* For a bad base, C does not say what strtol stores as the end. */
    if (made->function < ATOI && (base < 2 || base > 36))
        base = 0;
    const unsigned written = base >= 2 && base <= 36 ? (unsigned)base : 10;
    char digits[70] = "", *at = &digits[69];
    /* One more than 2^64 - 1 needs the wider type. */
    __extension__ unsigned __int128 value = random_integer();
    for (value += below(3); value != 0; value /= written)
        *--at = (below(2) != 0 ? "0123456789abcdefghijklmnopqrstuvwxyz"
                               : "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")[value % written];
    append(made, ONE_OF(starts));
    append(made, ONE_OF(prefixes));
    append(made, below(16) != 0 ? at : "");
    /* No b: newer glibc reads 0b as C23 does. */
    append_random(made, below(3), "0189afgxzZ.,/:@[`{ \xb1");
    made->numbers[0] = base;
    close_text(made, made->function >= FROM_I32);
}

void make_printed_float(struct libc_case *made)
{
    const bool narrow = below(3) == 0;
    const double value = narrow ? random_float() : random_double();
    const int precision = below(2) != 0 ? 17 : between(0, 30);
    switch (below(8)) {
    case 6:
    case 7:
        append_random(made, 1 + below(10), "0123456789");
        made->first[below(strlen(made->first) + 1)] = '.';
        break;
    case 0:
        snprintf(made->first, FIRST_BYTES, "%.*a", precision, value);
        break;
    case 1:
        snprintf(made->first, FIRST_BYTES, "%.*f", precision, value);
        break;
    case 2:
        snprintf(made->first, FIRST_BYTES, "%+.*E", precision, value);
        break;
    default:
        snprintf(made->first, FIRST_BYTES, "%.*g", precision, value);
    }
    append_random(made, below(2), ",; \r\nxe.-");
    close_float(made, narrow);
}

/* The exact middle of two floats, which a long double holds: whole, cut short, or a trifle off. */
void make_halfway_float(struct libc_case *made)
{
    const bool narrow = below(3) == 0, hex = below(8) == 0;
    const double drawn = fabs(narrow ? random_float() : random_double());
    const long double low = isfinite(drawn) ? drawn : narrow ? FLT_MAX : DBL_MAX;
    const long double high =
        narrow ? nextafterf((float)low, INFINITY) : nextafter((double)low, INFINITY);
    const long double middle =
        (low + (isinf(high) ? ldexpl(1, narrow ? FLT_MAX_EXP : DBL_MAX_EXP) : high)) / 2;
    const int precision = below(2) != 0 ? between(14, 45) : between(0, narrow ? 150 : 900);
    char exponent[16] = "";
    if (hex)
        snprintf(made->first, FIRST_BYTES, "%#.*La", precision, middle);
    else if (below(4) == 0)
        snprintf(made->first, FIRST_BYTES, "%#.*Lf", precision + (middle < 1 ? 300 : 0), middle);
    else
        snprintf(made->first, FIRST_BYTES, "%#.*Le", precision, middle);
    char *end = made->first + strcspn(made->first, hex ? "p" : "e");
    snprintf(exponent, sizeof exponent, "%s", end);
    memset(end, 0, strlen(end));

    const uint32_t change = below(3);
    if (change == 1) {
        append_random(made, below(40), "0");
        append(made, "1");
    } else if (change == 2) {
        for (end--; end > made->first + 2 && (*end == '0' || *end == '.'); end--)
            if (*end == '0')
                *end = hex ? 'f' : '9';
        if (*end != '0' && *end != '.' && *end != 'a')
            --*end;
    }
    append(made, exponent);
    close_float(made, narrow);
}

void make_odd_float_text(struct libc_case *made)
{
    static const char *const pieces[] = {"",
                                         " ",
                                         "\n",
                                         "+",
                                         "-",
                                         ".",
                                         ".",
                                         "0",
                                         "0x",
                                         "0X",
                                         "e",
                                         "E",
                                         "e-",
                                         "e+",
                                         "p",
                                         "P-",
                                         "inf",
                                         "INFINITY",
                                         "infinit",
                                         "in",
                                         "nan",
                                         "NaN(",
                                         "nan(0x",
                                         "na",
                                         ")",
                                         "_",
                                         "f",
                                         "308",
                                         "324",
                                         "1074",
                                         "1024",
                                         "38",
                                         "45",
                                         "\xb1",
                                         "\x05",
                                         "4294967296",
                                         "99999999999999999999999",
                                         "1.7976931348623158",
                                         "2.4703282292062327",
                                         "1.9002704020673403e214"};
    static const char *const alphabets[] = {"0", "9", "0123456789", "0123456789", "08f"};
    for (uint32_t count = 1 + below(6); count != 0; count--) {
        const uint32_t length = below(below(8) == 0 ? 400 : 24);
        if (below(3) == 0)
            append_random(made, length, ONE_OF(alphabets));
        else
            append(made, ONE_OF(pieces));
    }
    close_float(made, below(3) == 0);
}
