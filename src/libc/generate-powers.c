/* Prints powers.inc. `make powers` runs it, and a test checks that the two agree. */
#include <inttypes.h>
#include <stdio.h>

/* A fixed-point number, with room for 10^324 above its point and 10^-342 in 128 bits below. */
enum { LEAST = -342, GREATEST = 324, LIMBS = 80, POINT = 42 };

static void multiply_by_ten(uint32_t limbs[LIMBS])
{
    uint64_t carry = 0;
    for (int index = 0; index < LIMBS; index++, carry >>= 32) {
        carry += (uint64_t)limbs[index] * 10;
        limbs[index] = (uint32_t)carry;
    }
}

/* Rounding down at each step gives what rounding down once would. */
static void divide_by_ten(uint32_t limbs[LIMBS])
{
    uint64_t rest = 0;
    for (int index = LIMBS - 1; index >= 0; index--, rest %= 10) {
        rest = rest << 32 | limbs[index];
        limbs[index] = (uint32_t)(rest / 10);
    }
}

static uint64_t bit_at(const uint32_t limbs[LIMBS], int position)
{
    return limbs[position / 32] >> position % 32 & 1;
}

int main(void)
{
    puts("/* Written by generate-powers.c. */");
    for (int power = LEAST; power <= GREATEST; power++) {
        uint32_t limbs[LIMBS] = {[POINT] = 1};
        for (int step = 0; step < power; step++)
            multiply_by_ten(limbs);
        for (int step = 0; step > power; step--)
            divide_by_ten(limbs);
        int top = LIMBS * 32 - 1;
        while (bit_at(limbs, top) == 0)
            top--;
        uint64_t halves[2] = {0, 0};
        for (int taken = 0; taken < 128; taken++)
            halves[taken / 64] = halves[taken / 64] << 1 | bit_at(limbs, top - taken);
        printf("{0x%016" PRIx64 ", 0x%016" PRIx64 "}, /* %d */\n", halves[0], halves[1], power);
    }
    return fflush(stdout) != 0;
}
