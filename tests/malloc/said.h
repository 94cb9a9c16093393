/* Takes the place of say.c, and keeps what is said. One file of a test includes it. */
#include "../../src/override/host/say.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static char said[4096];

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(strchr(said, 0), sizeof said - strlen(said), format, arguments);
    va_end(arguments);
}
