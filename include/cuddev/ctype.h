/* <ctype.h> in the C locale. Any int is accepted, and a test returns 0 or 1. */
#ifndef CUDDEV_CTYPE_H
#define CUDDEV_CTYPE_H

#include "decl.h"

CUDDEV_BEGIN_DECLS

CUDDEV_HOST_DEVICE int cuddev_isalnum(int character);
CUDDEV_HOST_DEVICE int cuddev_isalpha(int character);
CUDDEV_HOST_DEVICE int cuddev_isblank(int character);
CUDDEV_HOST_DEVICE int cuddev_iscntrl(int character);
CUDDEV_HOST_DEVICE int cuddev_isdigit(int character);
CUDDEV_HOST_DEVICE int cuddev_isgraph(int character);
CUDDEV_HOST_DEVICE int cuddev_islower(int character);
CUDDEV_HOST_DEVICE int cuddev_isprint(int character);
CUDDEV_HOST_DEVICE int cuddev_ispunct(int character);
CUDDEV_HOST_DEVICE int cuddev_isspace(int character);
CUDDEV_HOST_DEVICE int cuddev_isupper(int character);
CUDDEV_HOST_DEVICE int cuddev_isxdigit(int character);
CUDDEV_HOST_DEVICE int cuddev_tolower(int character);
CUDDEV_HOST_DEVICE int cuddev_toupper(int character);

CUDDEV_END_DECLS

#endif
