/* Fuzzes the float parser, or with -DFORMATTER the writers of floats, against glibc. */
#include "../libc/case.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void try_as(struct libc_case *call, enum function function)
{
    call->function = function;
    if (!holds_on_host(call))
        abort();
}

#ifdef FORMATTER
struct request {
    uint64_t bits;
    uint16_t precision, room;
    uint8_t flags, letter;
    int8_t width;
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct request request = {0};
    memcpy(&request, data, size < sizeof request ? size : sizeof request);
    struct libc_case call = {.bits = request.bits,
                             .first_bytes = request.room % FIRST_BYTES,
                             .first_skew = request.flags >> 5,
                             .numbers = {request.width, request.precision % 1200 - 1}};
    const char letter = "aefgAEFG"[request.letter % 8];
    /* glibc has a fault in %#g. */
    const int alternate = (request.flags & 1) != 0 && letter != 'g' && letter != 'G';
    call.second_bytes =
        1 + (uint32_t)snprintf(call.second, SECOND_BYTES, "%%%.*s%.*s%.*s%.*s%.*s*.*%c%%d",
                               alternate, "#", request.flags & 2, "-", request.flags & 4, "+",
                               request.flags & 8, " ", request.flags & 16, "0", letter);
    try_as(&call, PRINT_DOUBLE);
    try_as(&call, TO_F64);
    try_as(&call, TO_F32);

    /* Any bytes as a format, less those that would take a pointer or more arguments than there are.
     */
    char format[8] = "%", text[16];
    for (size_t at = sizeof request, length = 1; at < size && length < sizeof format - 1; at++)
        if (strchr("%s*", data[at]) == NULL)
            format[length++] = (char)data[at];
    if (cuddev_snprintf(text, sizeof text, format, request.bits, 1.0) >= 0 &&
        strnlen(text, sizeof text) == sizeof text)
        abort();
    return 0;
}
#else
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size >= FIRST_BYTES)
        return -1;
    struct libc_case call = {.first_bytes = (uint32_t)size, .numbers = {(int)(size % 37)}};
    memcpy(call.first, data, size);
    /* glibc misrounds a few hexadecimal subnormals. */
    const long double near = fabsl(strtold(call.first, NULL));
    if (strpbrk(call.first, "xX") != NULL && ((near > DBL_TRUE_MIN / 2.0L && near < DBL_MIN) ||
                                              (near > FLT_TRUE_MIN / 2.0L && near < FLT_MIN)))
        return -1;
    try_as(&call, FROM_F64);
    try_as(&call, FROM_F32);
    try_as(&call, FROM_I64);
    call.first_bytes++;
    try_as(&call, STRTOD);
    try_as(&call, STRTOF);
    return 0;
}
#endif
