/* The files of a new project. */
#ifndef CUDDEV_INIT_FILES_H
#define CUDDEV_INIT_FILES_H

enum file_kind {
    TEMPLATE, /* with %name%, %stem% (that less any lib in front), %id% (that for C) and %ID% */
    KIT_TEXT,
    KIT_SCRIPT
};

struct project_file {
    const char *path; /* a template too */
    const char *text;
    enum file_kind kind;
};

/* Ended by one without a path. */
extern const struct project_file project_files[];

#endif
