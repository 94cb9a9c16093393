#ifndef SUM_H
#define SUM_H

#ifdef __cplusplus
extern "C" {
#endif

/* Adds, on the GPU, the numbers that the text begins with. Returns NULL, or CUDA's complaint. */
const char *sum_numbers(const char *text, double *sum);

#ifdef __cplusplus
}
#endif

#endif
