#include "random.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const struct family families[] = {
    {"strings", 600000, make_string_call},
    {"searches for a text", 300000, make_search},
    {"sorts", 30000, make_sort},
    {"reading integers", 500000, make_integer_text},
    {"reading printed floats", 700000, make_printed_float},
    {"reading floats near halfway", 250000, make_halfway_float},
    {"reading odd float texts", 500000, make_odd_float_text},
    {"shortest texts", 400000, make_to_chars},
    {"formats of floats", 500000, make_float_format},
    {"other formats", 400000, make_other_format},
    {NULL, 0, NULL},
};

static _Thread_local uint64_t counter;

uint64_t random_bits(void)
{
    uint64_t mixed = counter += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
}

uint32_t below(size_t limit)
{
    return (uint32_t)((random_bits() >> 32) * limit >> 32);
}

int between(int least, int greatest)
{
    return least + (int)below((size_t)(greatest - least) + 1);
}

uint64_t random_integer(void)
{
    const uint64_t bits = below(2) != 0 ? random_bits() : UINT64_MAX;
    const uint64_t value = bits >> below(64);
    return (value + below(4)) * (below(4) != 0 ? 1 : UINT64_MAX);
}

static uint64_t random_encoding(uint32_t fraction_bits, uint32_t exponents, uint64_t decimal)
{
    const uint64_t fraction = random_integer() % ((uint64_t)1 << fraction_bits);
    const uint64_t edges[] = {0, 1, exponents - 2, exponents - 1};
    switch (below(8)) {
    case 0:
        return (uint64_t)below(exponents) << fraction_bits;
    case 1:
        return ONE_OF(edges) << fraction_bits | fraction;
    case 2:
        return (uint64_t)between((int)exponents / 2 - 20, (int)exponents / 2 + 80)
                   << fraction_bits |
               fraction;
    case 3:
        return decimal + below(3) - 1;
    case 4:
    case 5:
        return decimal;
    default:
        return random_bits();
    }
}

/* Runs of nines and a final five make rounding carry, and make ties. */
static void short_decimal(char text[32], int widest_power)
{
    static const char *const alphabets[] = {"0123456789", "9", "9995", "05"};
    const uint32_t length = 1 + below(8);
    const int reach = below(3) == 0 ? widest_power : 9;
    random_text(text, length, ONE_OF(alphabets));
    snprintf(text + length, 32 - length, "e%d", between(-reach, reach));
}

double random_double(void)
{
    char text[32];
    short_decimal(text, 325);
    union {
        double value;
        uint64_t bits;
    } number = {strtod(text, NULL)};
    number.bits = random_encoding(52, 2048, number.bits);
    return below(4) == 0 ? -number.value : number.value;
}

float random_float(void)
{
    char text[32];
    short_decimal(text, 46);
    union {
        float value;
        uint32_t bits;
    } number = {strtof(text, NULL)};
    number.bits = (uint32_t)random_encoding(23, 256, number.bits);
    return below(4) == 0 ? -number.value : number.value;
}

void random_text(char *text, uint32_t length, const char *alphabet)
{
    const size_t letters = strlen(alphabet);
    for (uint32_t at = 0; at < length; at++)
        text[at] = alphabet[below(letters)];
}

void make_case(const struct family *family, uint32_t number, struct libc_case *made)
{
    counter = (uint64_t)(family - families) << 32 | number;
    counter = random_bits();
    memset(made, 0, sizeof *made);
    made->first_skew = below(8);
    made->second_skew = below(2) != 0 ? made->first_skew : below(8);
    family->make(made);
}
