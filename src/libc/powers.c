#include "powers.h"

const struct wide cuddev_private_host_powers[] = {
#include "powers.inc"
};

#ifdef __CUDACC__
__device__ const struct wide cuddev_private_powers[] = {
#include "powers.inc"
};
#endif
