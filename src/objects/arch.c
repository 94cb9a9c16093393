#include "arch.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_NUMBER = 99999 };

struct arch arch_parse(const char *text)
{
    const char *underscore = strchr(text, '_');
    if (underscore == NULL || underscore[1] < '0' || underscore[1] > '9')
        return (struct arch){0};
    char *end;
    const uint64_t number = strtoull(underscore + 1, &end, 10);
    struct arch arch = {.number = number < LARGEST_NUMBER ? (unsigned)number : LARGEST_NUMBER};
    if (*end == 'a' || *end == 'f')
        arch.suffix = *end;
    return arch;
}

struct arch_name arch_name(enum code_kind kind, struct arch arch)
{
    static const char *const prefixes[] = {"sm", "compute", "lto", "unknown"};
    struct arch_name name;
    snprintf(name.text, sizeof name.text, "%s_%u%.1s", prefixes[kind], arch.number, &arch.suffix);
    return name;
}

bool arch_equal(struct arch a, struct arch b)
{
    return a.number == b.number && a.suffix == b.suffix;
}

/* The GPUs of Tegra and its kin share a major version with others, but not their machine code. */
static bool stands_alone(struct arch arch)
{
    static const unsigned numbers[] = {53, 62, 72, 87, 88, 101};
    for (size_t index = 0; index < sizeof numbers / sizeof *numbers; index++)
        if (arch.number == numbers[index])
            return true;
    return false;
}

static bool share_a_family(struct arch a, struct arch b)
{
    if (stands_alone(a) || stands_alone(b))
        return a.number == b.number;
    return a.number / 10 == b.number / 10;
}

/* This is what nvlink does up to CUDA 13.0. tests/doctor/architectures.sh asks it about every pair.
 */
bool arch_serves(enum code_kind kind, struct arch code, struct arch target)
{
    if (kind == CODE_UNKNOWN || code.number > target.number)
        return false;
    if (code.suffix == 'a' && kind == CODE_MACHINE)
        return code.number == target.number;
    if (code.suffix == 'a')
        return arch_equal(code, target);
    if (kind == CODE_MACHINE || code.suffix == 'f')
        return share_a_family(code, target);
    return true;
}

bool arch_serves_in(unsigned cuda, enum code_kind kind, struct arch code, struct arch target)
{
    const bool insists_on_suffix = cuda >= 131;
    if (insists_on_suffix && code.suffix == 'a' && target.suffix != 'a')
        return false;
    const bool ampere_is_one_family = cuda >= 132;
    if (ampere_is_one_family && kind == CODE_MACHINE && code.number / 10 == 8)
        return target.number / 10 == 8 && code.number <= target.number;
    return arch_serves(kind, code, target);
}
