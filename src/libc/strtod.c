/* Apart from the parser, so that nvcc makes no second copy of that. */
#include "parse.h"

#include <cuddev/stdlib.h>

SHARED_INLINE void report_end(const char *text, cuddev_from_chars_result result, char **end)
{
    if (end != NULL)
        *end = (char *)(result.status == CUDDEV_ERROR_NO_NUMBER ? text : result.end);
}

CUDDEV_HOST_DEVICE double cuddev_strtod(const char *text, char **end)
{
    double value = 0;
    report_end(text, cuddev_from_chars_f64(skip_space(text), UNBOUNDED, &value), end);
    return value;
}

CUDDEV_HOST_DEVICE float cuddev_strtof(const char *text, char **end)
{
    float value = 0;
    report_end(text, cuddev_from_chars_f32(skip_space(text), UNBOUNDED, &value), end);
    return value;
}

CUDDEV_HOST_DEVICE double cuddev_atof(const char *text)
{
    return cuddev_strtod(text, NULL);
}
