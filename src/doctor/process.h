/* Runs programs, never through a shell. */
#ifndef CUDDEV_DOCTOR_PROCESS_H
#define CUDDEV_DOCTOR_PROCESS_H

#include "support.h"

struct outcome {
    bool succeeded;
    const char *output; /* of a probe only */
    const char *errors;
};

/* The user's own command. What it prints is passed on. It is trouble if it cannot be started. */
struct outcome process_run(struct doctor *doctor, const GPtrArray *words, int output_fd);

/* A question of the doctor's own. Nothing is shown, and a missing program just fails. */
struct outcome process_probe(struct doctor *doctor, const GPtrArray *words);

/* A list of words, ended by NULL. */
GPtrArray *words_of(struct doctor *doctor, ...) G_GNUC_NULL_TERMINATED;

#endif
