/*
 * The allocator's share of cudaLimitStackSize.
 *
 * CUDA sizes a kernel's stack by itself, unless the kernel is recursive. Then it gets the limit,
 * of which CUDA's own malloc takes next to nothing. Ours runs on that stack, so the context's limit
 * is kept above the program's by as much as its deepest call takes.
 *
 * The stack's context is current in each call.
 */
#ifndef CUDDEV_OVERRIDE_STACK_H
#define CUDDEV_OVERRIDE_STACK_H

#include <stdatomic.h>
#include <stddef.h>

/*
 * tests/malloc/program.sh holds the second against what nvlink works out. They are not round, so
 * that a limit which other code sets is not mistaken for ours.
 */
enum { STACK_RESERVE_BYTES = 1040, CHECKED_STACK_RESERVE_BYTES = 1296 };

struct stack {
    atomic_size_t programs_bytes;
    atomic_size_t contexts_bytes; /* as it was last seen */
};

/* Takes the context's limit for the program's, and raises it. That waits for the device. */
void stack_add_reserve(struct stack *stack);

/* The same, if code without hooks has set the limit. */
void stack_before_launch(struct stack *stack);

/* A launch raises the limit if its kernel needs more. That kernel must not be waited for. */
void stack_after_launch(struct stack *stack);

size_t stack_as_the_program_set_it(const struct stack *stack, size_t contexts_bytes);

#endif
