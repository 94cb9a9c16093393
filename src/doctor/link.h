/* The files that a command gives to the device linker and to the host linker. */
#ifndef CUDDEV_DOCTOR_LINK_H
#define CUDDEV_DOCTOR_LINK_H

#include "command.h"

struct toolkit {
    unsigned version;   /* 0 if there is none to ask */
    GPtrArray *folders; /* where its libraries are */
    GPtrArray *targets; /* struct arch: what the command device-links for */
    const char *nvvm_path;
};

struct input {
    struct binary *binary;
    const char *path;              /* for a source, the source and not its scratch object */
    const struct operand *operand; /* NULL for what nvcc adds by itself */
    bool for_device, for_host;
};

struct link {
    struct doctor *doctor;
    const struct command *command; /* for finished files, a made-up one */
    bool of_files;                 /* then an undefined symbol may be defined elsewhere */
    struct toolkit toolkit;
    GPtrArray *inputs;
    GPtrArray *folders;           /* that the host linker searches */
    GPtrArray *missing_libraries; /* struct operand */
    GHashTable *input_of;         /* by binary */
    GPtrArray *edits;             /* to the command, by all the fixes so far */
    GPtrArray *rerun_lines;       /* the fixes that end with the command */
    bool loaded;
};

/* Asks the command's nvcc or nvlink, or else the nvcc on PATH. */
struct toolkit toolkit_query(struct doctor *doctor, const struct command *command);

struct link link_new(struct doctor *doctor, const struct command *command);
void link_clear(struct link *link);

/* Finds and reads the inputs, once. With `strict`, one that cannot be read is trouble. */
void link_load(struct link *link, bool strict);

/* Compiles a source with the command's flags and then these. NULL if that fails. */
struct binary *link_compile(struct link *link, const struct operand *source, const GPtrArray *flags,
                            const char *suffix);
void link_add_input(struct link *link, struct binary *binary, const struct operand *operand);

/* NULL for a file that is not on the command line. */
const struct input *link_input_of(const struct link *link, const struct unit *unit);

/* What to call a unit in a message, and which file to list for it. */
const char *unit_label(const struct link *link, const struct unit *unit);
const char *unit_path(const struct link *link, const struct unit *unit);

/* The first of these files in the folders, or NULL. `second` may be NULL. */
const char *find_in(struct doctor *doctor, const GPtrArray *folders, const char *first,
                    const char *second);

bool unit_has(const struct unit *unit, enum module_state state);
bool binary_has(const struct binary *binary, enum module_state state);

#endif
