/* The PTX that a link gets beside its modules: stubs, padding, the address table, callers and
 * launchers. */
#include "ptx-generate.h"

#include "fatbin.h"
#include "prototypes.h"
#include "readers.h"

#include <stdlib.h>

void ptx_add_stub(struct arena *arena, struct text *stubs, const struct device_symbol *symbol,
                  const char *name)
{
    static const char *const spaces[] = {[SPACE_GLOBAL] = ".global",
                                         [SPACE_CONSTANT] = ".const",
                                         [SPACE_SHARED] = ".shared",
                                         [SPACE_MANAGED] = ".global"};
    if (symbol->kind == SYMBOL_VARIABLE)
        text_printf(arena, stubs, ".visible %s .align 1 .b8 %s[1];\n", spaces[symbol->space], name);
    else
        text_printf(arena, stubs, ".visible %s %s() { trap; }\n",
                    symbol->kind == SYMBOL_KERNEL ? ".entry" : ".func", name);
}

void ptx_add_bank_address(struct arena *arena, struct text *ptx)
{
    text_add(arena, ptx, ".visible .const .align 8 .u64 " BANK_ADDRESS " = 1;\n");
}

void ptx_add_padding(struct arena *arena, struct text *ptx, const char *name, uint64_t bytes)
{
    text_printf(arena, ptx, ".visible .const .align 1 .b8 %s[%" PRIu64 "];\n", name, bytes);
}

/* Each row gets a relocation, which cubin_place points at a function. */
void ptx_add_address_table(struct arena *arena, struct text *ptx, size_t rows)
{
    text_printf(arena, ptx,
                ".visible .global .align 1 .b8 " ADDRESS_TABLE_FILLER "[1];\n"
                ".visible .global .align 16 .u64 " ADDRESS_TABLE "[%zu] = {",
                2 * (rows + 1));
    for (size_t row = 0; row < rows; row++)
        text_add(arena, ptx, "0, generic(" ADDRESS_TABLE_FILLER "),\n");
    text_add(arena, ptx, "0, 0};\n");
}

void ptx_add_lookup(struct arena *arena, struct text *ptx, const char *pointer)
{
    /* The length makes the labels of each lookup differ from the others'. */
    const size_t number = ptx->length;
    text_printf(arena, ptx,
                "\n.reg .b64 %%cuddev_to, %%cuddev_row, %%cuddev_known;\n"
                ".reg .pred %%cuddev_jump;\n"
                "mov.b64 %%cuddev_to, %s;\n"
                "mov.u64 %%cuddev_row, " ADDRESS_TABLE ";\n"
                "$cuddev_next%zu:\n"
                "ld.global.u64 %%cuddev_known, [%%cuddev_row];\n"
                "add.u64 %%cuddev_row, %%cuddev_row, 16;\n"
                "setp.eq.u64 %%cuddev_jump, %%cuddev_known, 0;\n"
                "@%%cuddev_jump bra $cuddev_done%zu;\n"
                "setp.ne.u64 %%cuddev_jump, %%cuddev_known, %%cuddev_to;\n"
                "@%%cuddev_jump bra $cuddev_next%zu;\n"
                "ld.global.u64 %%cuddev_to, [%%cuddev_row+-8];\n"
                "$cuddev_done%zu:\n",
                pointer, number, number, number, number);
}

/*
 * The result and then the parameters, of which the first is the kernel: `l` has 64 bits, `i` has
 * 32, and `d` is a dim3.
 */
static const char *signature_of_launcher(const char *name)
{
    static const struct {
        const char *name, *signature;
    } launchers[] = {{"GetParameterBufferV2", "llddi"},
                     {"LaunchDevice", "illddil"},
                     {"LaunchDevice_ptsz", "illddil"}};
    const char *prefix = string_starts_with(name, "__cudaCDP2") ? "__cudaCDP2" : "cuda";
    for (size_t index = 0; string_starts_with(name, prefix) && index < COUNT_OF(launchers); index++)
        if (strcmp(name + strlen(prefix), launchers[index].name) == 0)
            return launchers[index].signature;
    return NULL;
}

bool name_launches_kernel(const char *name)
{
    return signature_of_launcher(name) != NULL;
}

static unsigned bits_of(char type)
{
    return type == 'l' ? 64 : 32;
}

static void add_parameter(struct arena *arena, struct text *ptx, char type, const char *name,
                          size_t number)
{
    if (type == 'd')
        text_printf(arena, ptx, ".param .align 4 .b8 %s%zu[12]", name, number);
    else
        text_printf(arena, ptx, ".param .b%u %s%zu", bits_of(type), name, number);
}

static void add_prototype(struct arena *arena, struct text *ptx, const char *linkage,
                          const char *name, const char *signature)
{
    text_printf(arena, ptx, "%s .func (", linkage);
    add_parameter(arena, ptx, signature[0], "own", 0);
    text_printf(arena, ptx, ") %s(", name);
    for (size_t number = 1; signature[number] != '\0'; number++) {
        text_add(arena, ptx, number == 1 ? "" : ", ");
        add_parameter(arena, ptx, signature[number], "own", number);
    }
    text_add(arena, ptx, ")");
}

static void copy_parameter(struct arena *arena, struct text *ptx, char type, const char *from,
                           const char *to, size_t number)
{
    const unsigned bits = bits_of(type), words = type == 'd' ? 3 : 1;
    for (unsigned offset = 0; offset < 4 * words; offset += 4)
        text_printf(arena, ptx,
                    "ld.param.b%u %%v%u, [%s%zu+%u];\nst.param.b%u [%s%zu+%u], %%v%u;\n", bits,
                    bits, from, number, offset, bits, to, number, offset, bits);
}

void ptx_add_launcher(struct arena *arena, struct text *ptx, const char *name, const char *new_name)
{
    const char *signature = signature_of_launcher(name);
    if (ptx->length == 0)
        text_add(arena, ptx, ".extern .global .align 16 .u64 " ADDRESS_TABLE "[];\n");
    add_prototype(arena, ptx, ".extern", name, signature);
    text_add(arena, ptx, ";\n");
    add_prototype(arena, ptx, ".visible", new_name, signature);
    text_add(arena, ptx, "\n{\n.reg .b32 %v32;\n.reg .b64 %v64;\nld.param.b64 %v64, [own1];");
    ptx_add_lookup(arena, ptx, "%v64");
    for (size_t number = 0; signature[number] != '\0'; number++) {
        add_parameter(arena, ptx, signature[number], "passed", number);
        text_add(arena, ptx, ";\n");
    }
    text_add(arena, ptx, "st.param.b64 [passed1], " TRANSLATED_REGISTER ";\n");
    for (size_t number = 2; signature[number] != '\0'; number++)
        copy_parameter(arena, ptx, signature[number], "own", "passed", number);
    text_printf(arena, ptx, "call (passed0), %s, (passed1", name);
    for (size_t number = 2; signature[number] != '\0'; number++)
        text_printf(arena, ptx, ", passed%zu", number);
    text_add(arena, ptx, ");\n");
    copy_parameter(arena, ptx, signature[0], "passed", "own", 0);
    text_add(arena, ptx, "ret;\n}\n");
}

struct call_text {
    const char *prefix; /* of their names */
    struct text declarations, formals, arguments;
};

static void add_value(struct arena *arena, struct call_text *call, struct value_type type)
{
    const char *comma = call->formals.length != 0 ? ", " : "";
    const char *name = arena_printf(arena, "%s%zu", call->prefix, call->formals.length);
    if (type.is_array) {
        const char *size = type.size != 0 ? arena_printf(arena, "%lu", type.size) : "";
        text_printf(arena, &call->formals, "%s.param .align 8 .b8 _[%s]", comma, size);
        text_printf(arena, &call->declarations, ".param .align 8 .b8 %s[%lu];\n", name,
                    type.size != 0 ? type.size : sizeof(uint64_t));
    } else {
        text_printf(arena, &call->formals, "%s.param .b%lu _", comma, type.size * 8);
        text_printf(arena, &call->declarations, ".param .b%lu %s;\n", type.size * 8, name);
    }
    text_printf(arena, &call->arguments, "%s%s", comma, name);
}

static void read_prototype(struct arena *arena, const char *prototype, struct call_text *result,
                           struct call_text *parameters)
{
    struct prototype_reader reader = prototype_begin(prototype);
    struct value_type type;
    for (bool is_result = reader.has_result; prototype_next(&reader, &type); is_result = false)
        add_value(arena, is_result ? result : parameters, type);
}

void ptx_add_caller(struct arena *arena, struct text *ptx, const char *prototype)
{
    struct call_text result = {.prefix = "result"}, parameters = {.prefix = "parameter"};
    if (prototype[0] != '\0')
        read_prototype(arena, prototype, &result, &parameters);
    const bool returns = result.formals.length != 0;
    text_printf(
        arena, ptx,
        ".visible .entry cuddev_caller%zu(.param .b64 target)\n{\n"
        ".reg .b64 %%to;\n%s%sld.param.b64 %%to, [target];\n"
        "prototype: .callprototype (%s) _ (%s);\n"
        "call %s%s%s%%to, (%s), prototype;\nret;\n}\n",
        ptx->length, text_string(&result.declarations), text_string(&parameters.declarations),
        text_string(&result.formals), text_string(&parameters.formals), returns ? "(" : "",
        text_string(&result.arguments), returns ? "), " : "", text_string(&parameters.arguments));
}

void fatbin_add_generated(struct arena *arena, struct text *fatbin, struct arch arch,
                          const struct text *ptx, unsigned registers)
{
    /* Every toolkit and driver that knows the GPU can compile PTX for this. */
    const struct arch oldest = {.number = arch.number >= 75 ? 75 : 50};
    struct text whole = {0};
    text_printf(arena, &whole, ".version 7.0\n.target sm_%u\n.address_size 64\n%s", oldest.number,
                text_string(ptx));
    const char *options =
        registers != 0 ? arena_printf(arena, RELOCATABLE_PTX_OPTION " -maxrregcount=%u", registers)
                       : RELOCATABLE_PTX_OPTION;
    fatbin_add_new(arena, fatbin, (struct fatbin_label){CODE_PTX, oldest, 7 << 16, options},
                   text_span(&whole));
}
