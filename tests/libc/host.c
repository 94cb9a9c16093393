#define CALL(name) cuddev_##name
#include "perform.h"

#include <stdlib.h>

/* The result, less the skew, is to be freed. */
static char *exact_copy(const char *bytes, uint32_t count, uint32_t skew)
{
    char *block = malloc(skew + count);
    if (block == NULL)
        abort();
    return memcpy(block + skew, bytes, count);
}

bool holds_on_host(const struct libc_case *call)
{
    char *first = exact_copy(call->first, call->first_bytes, call->first_skew);
    char *second = exact_copy(call->second, call->second_bytes, call->second_skew);
    const bool holds = agrees_with_glibc(call, perform(call, first, second), first);
    free(first - call->first_skew);
    free(second - call->second_skew);
    return holds;
}
