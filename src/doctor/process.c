#include "process.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

enum { KEPT_ERROR_BYTES = 1 << 16 };

GPtrArray *words_of(struct doctor *doctor, ...)
{
    GPtrArray *words = new_list(doctor);
    va_list arguments;
    va_start(arguments, doctor);
    for (const char *word; (word = va_arg(arguments, const char *)) != NULL;)
        append(words, word);
    va_end(arguments);
    return words;
}

static char **argv_of(struct doctor *doctor, const GPtrArray *words)
{
    GPtrArray *argv = new_list(doctor);
    append_all(argv, words);
    append(argv, NULL);
    return (char **)argv->pdata;
}

static char *relay_errors(int from)
{
    GString *kept = g_string_new(NULL);
    char buffer[4096];
    for (ssize_t count; (count = read(from, buffer, sizeof buffer)) != 0;) {
        if (count < 0 && errno != EINTR)
            break;
        if (count > 0 && kept->len < KEPT_ERROR_BYTES)
            g_string_append_len(kept, buffer, count);
        for (ssize_t done = 0, written = 0; done < count && written >= 0; done += written)
            written = write(STDERR_FILENO, buffer + done, (size_t)(count - done));
    }
    close(from);
    return g_string_free(kept, false);
}

struct outcome process_run(struct doctor *doctor, const GPtrArray *words, int output_fd)
{
    /* Descriptors stay open, because make hands its job server down that way. */
    const GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                              G_SPAWN_LEAVE_DESCRIPTORS_OPEN | G_SPAWN_CHILD_INHERITS_STDIN |
                              G_SPAWN_CLOEXEC_PIPES;
    GError *error = NULL;
    GPid child;
    int errors, status = 0;
    const int output = output_fd == STDOUT_FILENO ? -1 : dup(output_fd);
    const bool started = g_spawn_async_with_pipes_and_fds(
        NULL, (const char *const *)argv_of(doctor, words), NULL, flags, NULL, NULL, -1, output, -1,
        NULL, NULL, 0, &child, NULL, NULL, &errors, &error);
    if (output >= 0)
        close(output);
    if (!started) {
        give_up(doctor, error);
        return (struct outcome){false, "", ""};
    }
    const char *said = keep(doctor, relay_errors(errors));
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    return (struct outcome){status == 0, "", said};
}

struct outcome process_probe(struct doctor *doctor, const GPtrArray *words)
{
    char *output = NULL, *errors = NULL;
    int status = 0;
    if (!g_spawn_sync(NULL, argv_of(doctor, words), NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &output,
                      &errors, &status, NULL))
        return (struct outcome){false, "", ""};
    return (struct outcome){status == 0, keep(doctor, output), keep(doctor, errors)};
}
