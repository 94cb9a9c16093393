/* Plain C beside a CUDA file. Both call libcuddev. */
#include "sum.h"

#include <cuddev.h>
#include <stdio.h>

int main(void)
{
    const char *text = "0.5 1e3 -0x1p-2";
    double sum = 0;
    const char *problem = sum_numbers(text, &sum);
    if (problem != NULL) {
        fprintf(stderr, "No kernel ran: %s\n", problem);
        return 1;
    }
    printf("With libcuddev %s, the GPU adds %s up to %g.\n", cuddev_version(), text, sum);
    return 0;
}
