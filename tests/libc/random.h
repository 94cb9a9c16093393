/* What the makers of cases share. make_case seeds the numbers. */
#ifndef TESTS_LIBC_RANDOM_H
#define TESTS_LIBC_RANDOM_H

#include "case.h"

#define ONE_OF(array) ((array)[below(sizeof(array) / sizeof *(array))])

uint64_t random_bits(void);
uint32_t below(size_t limit);
int between(int least, int greatest);

/* Of any number of bits, and often next to a power of two. */
uint64_t random_integer(void);

/* Often an extreme, a power of two or ten, a short decimal, or the neighbour of one. */
double random_double(void);
float random_float(void);

/* The length does not count a NUL, and none is written. */
void random_text(char *text, uint32_t length, const char *alphabet);

void make_string_call(struct libc_case *made);
void make_search(struct libc_case *made);
void make_sort(struct libc_case *made);
void make_integer_text(struct libc_case *made);
void make_printed_float(struct libc_case *made);
void make_halfway_float(struct libc_case *made);
void make_odd_float_text(struct libc_case *made);
void make_to_chars(struct libc_case *made);
void make_float_format(struct libc_case *made);
void make_other_format(struct libc_case *made);

#endif
