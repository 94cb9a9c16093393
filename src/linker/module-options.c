#include "module-options.h"

#include "../base/text.h"
#include "../objects/fatbin.h"

#include <stdlib.h>
#include <string.h>

enum { FTZ, PREC_DIV, PREC_SQRT, FMAD, SWITCH_COUNT };
enum { MOST_REGISTERS = 255 };

static const struct {
    const char *name, *in_ir;
    bool usually, with_fast_math;
} switches[SWITCH_COUNT] = {[FTZ] = {"ftz", "ftz", false, true},
                            [PREC_DIV] = {"prec-div", "prec_div", true, false},
                            [PREC_SQRT] = {"prec-sqrt", "prec_sqrt", true, false},
                            [FMAD] = {"fmad", "fmad", true, true}};

struct choices {
    bool is_given[SWITCH_COUNT], is_on[SWITCH_COUNT];
    bool fast_math, line_information;
    unsigned long registers;
};

/* What follows "NAME=", or NULL if it is another option. */
static const char *value_of(const char *option, const char *name)
{
    const size_t length = strlen(name);
    if (strncmp(option, name, length) != 0 || (option[length] != '=' && option[length] != ' '))
        return NULL;
    return option + length + 1;
}

/* False if its value is none that NVRTC takes. */
static bool read_option(const char *option, struct choices *choices)
{
    choices->fast_math |= strcmp(option, "use_fast_math") == 0;
    choices->line_information |=
        strcmp(option, "lineinfo") == 0 || strcmp(option, "generate-line-info") == 0;
    for (size_t index = 0; index < SWITCH_COUNT; index++) {
        const char *value = value_of(option, switches[index].name);
        if (value == NULL)
            continue;
        choices->is_given[index] = true;
        choices->is_on[index] = strcmp(value, "true") == 0 || strcmp(value, "1") == 0;
        return choices->is_on[index] || strcmp(value, "false") == 0 || strcmp(value, "0") == 0;
    }
    const char *registers = value_of(option, "maxrregcount");
    char *end = NULL;
    if (registers == NULL)
        return true;
    choices->registers = strtoul(registers, &end, 10);
    if (choices->registers > MOST_REGISTERS)
        choices->registers = MOST_REGISTERS;
    return end != registers && *end == '\0';
}

static bool is_on(const struct choices *choices, size_t index)
{
    if (choices->is_given[index])
        return choices->is_on[index];
    return choices->fast_math ? switches[index].with_fast_math : switches[index].usually;
}

bool module_options_read(struct arena *arena, int count, const char *const *options,
                         struct recorded_options *recorded, struct error *error)
{
    struct choices choices = {0};
    for (int index = 0; index < count; index++) {
        const char *option = options != NULL ? options[index] : NULL;
        if (option == NULL)
            return error_set(error, ERROR_UNRECOGNISED, "option %d is NULL", index);
        if (!read_option(option + strspn(option, "-"), &choices))
            return error_set(error, ERROR_UNRECOGNISED, "the option %s has a wrong value", option);
    }
    struct text ptx = {0}, ir = {0};
    text_add(arena, &ptx, RELOCATABLE_PTX_OPTION);
    for (size_t index = 0; index < SWITCH_COUNT; index++)
        text_printf(arena, &ir, "-%s=%d ", switches[index].in_ir, is_on(&choices, index));
    if (!is_on(&choices, FMAD))
        text_add(arena, &ptx, " --fmad false");
    if (choices.registers != 0) {
        text_printf(arena, &ptx, " -maxrregcount=%lu", choices.registers);
        text_printf(arena, &ir, "-maxreg=%lu ", choices.registers);
    }
    if (choices.line_information) {
        text_add(arena, &ptx, " --generate-line-info");
        text_add(arena, &ir, "-generate-line-info ");
    }
    *recorded = (struct recorded_options){text_string(&ptx), text_string(&ir)};
    return arena_check(arena, error);
}
