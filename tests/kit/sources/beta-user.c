#include <stdio.h>

int beta_square_all(float *values, size_t count);

enum { NO_DRIVER = 35, NO_DEVICE = 100 };

int main(void)
{
    float value = 3;
    const int error = beta_square_all(&value, 1);
    if (error == NO_DRIVER || error == NO_DEVICE) {
        puts("it started, but there is no GPU");
        return 77;
    }
    return error != 0 || value != 9;
}
