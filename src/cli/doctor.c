#include "../doctor/doctor.h"

#include "cli.h"

#include <getopt.h>
#include <stdio.h>
#include <unistd.h>

static const char usage[] =
    "Usage: cuddev doctor [--json] -- COMMAND...\n"
    "       cuddev doctor [--json] PATH...\n"
    "Names the cause of a failed or broken CUDA link, and a fix.\n"
    "\n"
    "The first form runs an nvcc, nvlink, gcc, clang or libtool command, and then explains it. It\n"
    "prints nothing for a healthy build, so it can stand in for the compiler:\n"
    "    make NVCC='cuddev doctor -- nvcc'\n"
    "The second examines finished files, or builds and examines a CMake build folder.\n"
    "\n"
    "      --json   print the findings as JSON, and nothing else, to standard output\n"
    "\n"
    "The exit status is 0 if all is well, 1 if the command failed or an error was found, and 2 if\n"
    "the doctor could not do its own work.\n";

static const char *const severities[] = {"note", "warning", "error"};

static const GPtrArray *fix_of(const struct doctor *doctor, const struct finding *finding)
{
    return doctor->speaks_cmake && finding->cmake_fix->len != 0 ? finding->cmake_fix : finding->fix;
}

static char *message_of(const struct finding *finding)
{
    return finding->more == 0
               ? g_strdup(finding->message)
               : g_strdup_printf("%s (and %u more like it)", finding->message, finding->more);
}

static void print_line(const char *label, const char *text)
{
    g_autofree char *safe = printable(text);
    fprintf(stderr, "%s%s\n", label, safe);
}

static void print_finding(const struct doctor *doctor, const struct finding *finding)
{
    g_autofree char *message = message_of(finding);
    const GPtrArray *fix = fix_of(doctor, finding);
    fprintf(stderr, "%s[%s]", severities[finding->severity], finding->code);
    print_line(": ", message);
    FOR_EACH (const char, note, finding->notes)
        print_line("  note: ", note);
    for (unsigned index = 0; index < fix->len; index++)
        print_line(index == 0 ? "  fix:  " : "        ", fix->pdata[index]);
}

static json_t *json_texts(const GPtrArray *texts)
{
    json_t *list = json_array();
    FOR_EACH (const char, text, texts)
        json_array_append_new(list, json_text(text));
    return list;
}

static json_t *describe_finding(const struct doctor *doctor, const struct finding *finding)
{
    g_autofree char *message = message_of(finding);
    g_autoptr(GString) script = g_string_new(NULL);
    const GPtrArray *fix = fix_of(doctor, finding);
    FOR_EACH (const char, line, fix)
        g_string_append_printf(script, "%s%s", script->len == 0 ? "" : "\n", line);
    return json_pack("{ss ss so so so so}", "code", finding->code, "severity",
                     severities[finding->severity], "message", json_text(message), "files",
                     json_texts(finding->files), "fix", json_text(script->str), "notes",
                     json_texts(finding->notes));
}

static int conclude(const struct doctor *doctor, bool json)
{
    json_t *described = json ? json_array() : NULL;
    bool sick = doctor->failed;
    FOR_EACH (const struct finding, finding, doctor->findings) {
        sick |= finding->severity == SEVERITY_ERROR;
        if (json)
            json_array_append_new(described, describe_finding(doctor, finding));
        else
            print_finding(doctor, finding);
    }
    if (json)
        json_print(json_pack("{so}", "findings", described));
    if (doctor->trouble != NULL)
        return complain("%s", doctor->trouble->message);
    return sick ? EXIT_FINDINGS : EXIT_HEALTHY;
}

int doctor_main(int argc, char **argv)
{
    static const struct option options[] = {
        {"json", no_argument, NULL, 'j'}, {"help", no_argument, NULL, 'h'}, {0}};
    int own = 1;
    while (own < argc && strcmp(argv[own], "--") != 0)
        own++;
    const bool runs = own < argc;
    bool json = false;
    for (int option; (option = getopt_long(own, argv, "h", options, NULL)) != -1;) {
        if (option == 'h') {
            fputs(usage, stdout);
            return EXIT_HEALTHY;
        }
        if (option == '?')
            return complain_of_usage("doctor", "a command and its flags go after --");
        json = true;
    }
    if (runs ? own + 1 == argc || optind != own : optind == argc)
        return complain_of_usage("doctor", "give either paths, or -- and then a command");

    struct doctor *doctor = doctor_new();
    if (runs)
        doctor_examine_command(doctor, argv + own + 1, json ? STDERR_FILENO : STDOUT_FILENO);
    else
        doctor_examine_paths(doctor, argv + optind);
    const int status = conclude(doctor, json);
    doctor_free(doctor);
    return status;
}
