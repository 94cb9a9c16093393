/* Runs threads as the lanes of small warps, behind the primitives that src/heap/simt.h declares. */
#ifndef TESTS_WARP_MODEL_H
#define TESTS_WARP_MODEL_H

#include <stdint.h>

enum { MODEL_MAX_LANES = 4, MODEL_MAX_THREADS = 16, MODEL_TRAPPED = -1 };

/* Returns 0, or the line that failed. */
typedef int model_kernel(void *argument, uint32_t thread);

/* Returns the result of a thread that failed or trapped, or 0. Each warp has its own
 * multiprocessor. */
int model_launch(model_kernel *kernel, void *argument, uint32_t warps, uint32_t lanes);

/* How long a tick of the threads' clock lasts. With 0, the default, the model chooses. */
void model_set_tick(long nanoseconds);

/* Every lane of a warp calls this. Those that pass the same branch go on together. */
void model_branch(uint32_t branch);

#endif
