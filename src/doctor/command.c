#include "parser.h"

enum tool tool_named(const char *program)
{
    const char *name = base_name(program);
    if (strcmp(name, "nvlink") == 0)
        return TOOL_NVLINK;
    if (strcmp(name, "libtool") == 0)
        return TOOL_LIBTOOL;
    if (g_regex_match_simple("^nvcc(-[0-9.]+)?$", name, 0, 0))
        return TOOL_NVCC;
    /* Such as x86_64-linux-gnu-g++-12, or mpicxx. */
    return g_regex_match_simple(
               "^(.*-|mpi)?(gcc|g\\+\\+|cc|c\\+\\+|cxx|clang|clang\\+\\+)(-[0-9.]+)?$", name, 0, 0)
               ? TOOL_HOST
               : TOOL_UNKNOWN;
}

void add_operand(struct parser *parser, enum operand_kind kind, const char *text)
{
    struct operand *operand = keep_copy(parser->doctor, &parser->state, sizeof *operand);
    operand->kind = kind;
    operand->text = text;
    append(parser->command->operands, operand);
}

void add_file_or_source(struct parser *parser, const char *path)
{
    const char *suffix = strrchr(base_name(path), '.');
    const bool source = parser->command->all_cuda ||
                        (suffix != NULL && is_one_of(suffix, ".cu .c .cc .cpp .cxx .C .c++ .s .S"));
    add_operand(parser, source ? OPERAND_SOURCE : OPERAND_FILE, path);
}

void add_compile_flag(struct parser *parser)
{
    for (unsigned index = 0; index < parser->state.place.count; index++)
        append(parser->command->compile_flags,
               parser->command->words->pdata[parser->state.place.first + index]);
}

static bool is_launcher(const char *word)
{
    return is_one_of(base_name(word), "ccache sccache distcc icecc env nice time sh bash dash") ||
           (word[0] != '-' && strchr(word, '=') != NULL && strcspn(word, "=") < strcspn(word, "/"));
}

struct command *command_parse(struct doctor *doctor, const GPtrArray *words)
{
    unsigned start = 0;
    while (start + 1 < words->len && is_launcher(words->pdata[start]))
        start++;
    struct command *command = keep_copy(doctor,
                                        &(struct command){.tool = tool_named(words->pdata[start]),
                                                          .operands = new_list(doctor),
                                                          .options = new_list(doctor),
                                                          .compile_flags = new_list(doctor),
                                                          .run_path = new_list(doctor)},
                                        sizeof *command);
    command->words = words_replace(doctor, words, (struct place){0, start}, NULL);
    if (command->tool == TOOL_UNKNOWN || command->tool == TOOL_LIBTOOL) {
        command->action = ACTION_OTHER;
        return command;
    }
    command->words = response_expand(doctor, command->words, command->tool);
    if (command->words == NULL)
        return NULL;

    struct parser parser = {.doctor = doctor, .command = command};
    if (command->tool == TOOL_HOST)
        parse_host(&parser);
    else
        parse_nvcc(&parser);
    if (command->operands->len == 0)
        command->action = ACTION_OTHER;
    if (command->output == NULL && command->action == ACTION_LINK)
        command->output = "a.out";
    return command;
}

GPtrArray *words_replace(struct doctor *doctor, const GPtrArray *words, struct place place,
                         const GPtrArray *replacement)
{
    GPtrArray *edited = new_list(doctor);
    for (unsigned index = 0; index <= words->len; index++) {
        if (index == place.first && replacement != NULL)
            append_all(edited, replacement);
        if (index < words->len && (index < place.first || index >= place.first + place.count))
            append(edited, words->pdata[index]);
    }
    return edited;
}

struct place command_end(const struct command *command)
{
    return (struct place){command->words->len, 0};
}
