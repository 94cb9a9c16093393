/* Decides which rules apply, and in what order. */
#ifndef CUDDEV_DOCTOR_EXAMINE_H
#define CUDDEV_DOCTOR_EXAMINE_H

#include "command.h"
#include "process.h"

/* For a command that has just run, in the current folder. */
void examine_outcome(struct doctor *doctor, const struct command *command, struct outcome outcome);

/* `together` says that the files are meant for one program. */
void examine_files(struct doctor *doctor, const GPtrArray *paths, bool together);
void examine_cmake_build(struct doctor *doctor, const char *folder);

/* Says that the cause is unknown, and what the command said. */
struct finding *report_unexplained(struct doctor *doctor, const char *what, const char *said);

#endif
