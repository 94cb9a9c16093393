/* A libFuzzer target for the command-line parsers. The input is the text of a response file. */
#include "../../src/doctor/parser.h"
#include "../../src/doctor/process.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    /* These would send it to other files. */
    if (text == NULL || strchr(text, '@') != NULL || strstr(text, "-opt") != NULL)
        return 0;
    struct doctor *doctor = doctor_new();
    for (const char **tool = (const char *[]){"nvcc", "nvlink", "g++", NULL}; *tool != NULL;
         tool++) {
        GPtrArray *words = words_of(doctor, *tool, NULL);
        append_all(words, response_split(doctor, text));
        const struct command *command = command_parse(doctor, words);
        if (command == NULL)
            continue;
        FOR_EACH (const struct operand, operand, command->operands) {
            g_assert(operand->place.first + operand->place.count <= command->words->len);
            words_replace(doctor, command->words, operand->place, NULL);
        }
        /* A printed command must mean to a shell what it meant to the doctor. */
        g_auto(GStrv) again = NULL;
        const bool parsed = g_shell_parse_argv(shell_line(doctor, words), NULL, &again, NULL);
        g_assert(parsed && g_strv_length(again) == words->len);
        for (unsigned index = 0; index < words->len; index++)
            g_assert(strcmp(again[index], words->pdata[index]) == 0);
    }
    doctor_free(doctor);
    return 0;
}
