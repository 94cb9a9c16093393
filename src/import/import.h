/* Writes import archives: device code from anywhere, as members that any device link can take. */
#ifndef CUDDEV_IMPORT_H
#define CUDDEV_IMPORT_H

#include <glib.h>
#include <stdbool.h>

struct import_request {
    const char *output;
    char **inputs;
    GPtrArray *headers;  /* that declare the kernels of PTX, cubin and fatbin inputs */
    GPtrArray *excluded; /* files whose device code the link will already have */
    bool private_state;
};

/* The output is replaced whole, or not at all. `remarks` gains strings, which it must free. */
bool import_write(const struct import_request *request, GPtrArray *remarks, GError **error);

#endif
