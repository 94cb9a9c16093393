/* What rules need to say things. All that these functions return lives as long as the doctor. */
#ifndef CUDDEV_DOCTOR_SUPPORT_H
#define CUDDEV_DOCTOR_SUPPORT_H

#include "doctor.h"

const char *say(struct doctor *doctor, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Takes over a string from g_malloc. NULL stays NULL. */
const char *keep(struct doctor *doctor, char *text);
void *keep_copy(struct doctor *doctor, const void *block, size_t size);
GPtrArray *new_list(struct doctor *doctor);
void append(GPtrArray *list, const void *item);
void append_all(GPtrArray *list, const GPtrArray *items);

/* Splits at any of the separators, and drops empty parts. */
GPtrArray *split(struct doctor *doctor, const char *text, const char *separators);

/* Whether the word is in a list that is separated by spaces. */
bool is_one_of(const char *word, const char *list);

const char *base_name(const char *path);
const char *folder_of(struct doctor *doctor, const char *path);
const char *pretty(struct doctor *doctor, const char *symbol);

/* For a shell, and only where it is needed. */
const char *quote(struct doctor *doctor, const char *word);
const char *shell_line(struct doctor *doctor, const GPtrArray *words);

/* Records the first trouble, and takes the error. */
void give_up(struct doctor *doctor, GError *error);

/* A path in a folder that is removed with the doctor, or NULL on trouble. */
const char *scratch_path(struct doctor *doctor, const char *suffix);

/* NULL if it cannot be read, which is trouble if it is `required`. Each file is read once. */
struct binary *load(struct doctor *doctor, const char *path, bool required);

/* Never NULL: on trouble, or for no image, the code has no symbols. */
const struct device_code *code_of(struct doctor *doctor, struct image *image);

/* Returns NULL, and only counts one more, if this code has been reported for this culprit. */
struct finding *report(struct doctor *doctor, enum severity severity, const char *code,
                       const char *culprit, const char *format, ...) G_GNUC_PRINTF(5, 6);
void name_file(struct finding *finding, const char *path);

/* A line of the fix that is advice and not a command. */
void advise(struct doctor *doctor, struct finding *finding, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* "libx.so" for "lib/libx.so.1". */
const char *unversioned_name(struct doctor *doctor, const char *path);

/* The CMake target that makes a file. */
const char *cmake_target(struct doctor *doctor, const char *path);

#endif
