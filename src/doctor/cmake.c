/* Builds a CMake build folder, and examines the step that fails, or else all that it has linked. */
#include "examine.h"

#include <unistd.h>

enum { DEEPEST_FOLDER = 16 };

struct step {
    const char *folder;
    const GPtrArray *words;
};

/* A line of the build's log may be several commands, joined by &&, after Ninja's [n/m]. */
static void read_line(struct doctor *doctor, const char *line, const char **folder,
                      struct step *last)
{
    g_auto(GStrv) argv = NULL;
    if (!g_shell_parse_argv(line[0] == '[' && strchr(line, ']') ? strchr(line, ']') + 1 : line,
                            NULL, &argv, NULL))
        return;
    GPtrArray *words = new_list(doctor);
    for (char **word = argv;; word++) {
        if (*word != NULL && strcmp(*word, "&&") != 0) {
            append(words, say(doctor, "%s", *word));
            continue;
        }
        const char *program = words->len >= 2 ? words->pdata[0] : "";
        if (strcmp(program, "cd") == 0)
            *folder = words->pdata[1];
        else if (g_path_is_absolute(program) && g_file_test(program, G_FILE_TEST_IS_EXECUTABLE) &&
                 g_ptr_array_find_with_equal_func(words, "-o", g_str_equal, NULL))
            *last = (struct step){*folder, words};
        if (*word == NULL)
            return;
        words = new_list(doctor);
    }
}

/* With one job at a time, the last compiler command in the log is the one that failed. */
static struct step find_failed_step(struct doctor *doctor, const char *log)
{
    struct step last = {0};
    const char *folder = doctor->build_folder;
    const GPtrArray *lines = split(doctor, log, "\n");
    FOR_EACH (const char, line, lines) {
        const bool link_script = strstr(line, " cmake_link_script ") != NULL;
        read_line(doctor, line, &folder, &last);
        /* Make starts each recipe afresh, but a link script's commands follow on the next lines. */
        if (!link_script)
            folder = doctor->build_folder;
    }
    return last;
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is limited
static void find_binaries(struct doctor *doctor, const char *folder, unsigned depth,
                          GPtrArray *paths)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing != NULL && (name = g_dir_read_name(listing)) != NULL;) {
        const char *path = say(doctor, "%s/%s", folder, name);
        if (strcmp(name, "CMakeFiles") == 0 || g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            continue;
        if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
            if (depth != 0)
                find_binaries(doctor, path, depth - 1, paths);
        } else if (g_file_test(path, G_FILE_TEST_IS_EXECUTABLE) &&
                   load(doctor, path, false) != NULL) {
            append(paths, path);
        }
    }
}

/* Returns false if the step cannot be run again, or does not fail again. */
static bool examine_step(struct doctor *doctor, struct step step)
{
    g_autofree char *home = g_get_current_dir();
    if (step.words == NULL || chdir(step.folder) != 0)
        return false;
    const struct command *command = command_parse(doctor, step.words);
    const struct outcome outcome = process_probe(doctor, step.words);
    if (command != NULL && !outcome.succeeded)
        examine_outcome(doctor, command, outcome);
    return chdir(home) == 0 && !outcome.succeeded;
}

/* Group 1 of each match is a file. Its target is group 2, unless one is given. */
static void read_outputs(struct doctor *doctor, const char *path, const char *pattern,
                         const char *target)
{
    g_autofree char *text = NULL;
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        g_hash_table_insert(
            doctor->cmake_targets,
            (char *)unversioned_name(doctor, keep(doctor, g_match_info_fetch(match, 1))),
            (char *)(target != NULL ? target : keep(doctor, g_match_info_fetch(match, 2))));
}

/* With OUTPUT_NAME, a file's name does not give its target's. */
static void learn_targets(struct doctor *doctor, const char *folder)
{
    g_autofree char *listing = NULL;
    read_outputs(doctor, say(doctor, "%s/build.ninja", folder),
                 "^build ([^ :]+)[^:\\n]*: \\w+_LINKER__(\\S+)_[^_ ]* ", NULL);
    g_file_get_contents(say(doctor, "%s/CMakeFiles/TargetDirectories.txt", folder), &listing, NULL,
                        NULL);
    const GPtrArray *targets = split(doctor, listing, "\n");
    FOR_EACH (const char, each, targets) {
        const char *script = say(doctor, "%s/cmake_clean.cmake", each);
        read_outputs(doctor, script, "^  \"(.+)\"$", cmake_target(doctor, script));
    }
}

void examine_cmake_build(struct doctor *doctor, const char *folder)
{
    g_autofree char *cache = NULL;
    if (!g_file_get_contents(say(doctor, "%s/CMakeCache.txt", folder), &cache, NULL, NULL)) {
        give_up(doctor,
                g_error_new(G_FILE_ERROR, G_FILE_ERROR_ISDIR,
                            "%s: a folder must be a CMake build folder, and this one has no "
                            "CMakeCache.txt",
                            folder));
        return;
    }
    const char *entry = strstr(cache, "\nCMAKE_COMMAND:INTERNAL=");
    const char *cmake =
        entry == NULL ? "cmake" : split(doctor, strchr(entry, '=') + 1, "\n")->pdata[0];
    const bool ninja = strstr(cache, "\nCMAKE_GENERATOR:INTERNAL=Ninja") != NULL;
    doctor->speaks_cmake = true;
    doctor->build_folder = keep(doctor, g_canonicalize_filename(folder, NULL));

    learn_targets(doctor, folder);

    /* All that can be built is built first, so that a missing definition can be looked for. */
    if (process_probe(doctor,
                      words_of(doctor, cmake, "--build", folder, "--", ninja ? "-k0" : "-k", NULL))
            .succeeded) {
        GPtrArray *paths = new_list(doctor);
        find_binaries(doctor, folder, DEEPEST_FOLDER, paths);
        examine_files(doctor, paths, false);
        return;
    }
    const struct outcome build = process_probe(
        doctor, words_of(doctor, cmake, "--build", folder, "--verbose", "--parallel", "1", NULL));
    doctor->failed = true;
    if (!examine_step(doctor, find_failed_step(doctor, build.output)))
        report_unexplained(doctor, "the build",
                           build.errors[0] != '\0' ? build.errors : build.output);
}
