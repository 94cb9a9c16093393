// Squares a number by way of its text, and of the other two libraries.
#include <cuddev.h>

extern "C" __device__ float alpha_square(float value);

extern "C" __device__ float beta_square(float value)
{
    char text[32];
    cuddev_snprintf(text, sizeof text, "%a", value);
    return alpha_square(cuddev_strtof(text, nullptr));
}
