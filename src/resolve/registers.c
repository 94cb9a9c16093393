#include "registers.h"

#include "reach.h"

/* A multiprocessor has four sets of registers, and gives them to warps eight at a time. */
enum { REGISTERS_OF_SET = 16384, SETS = 4, WARP = 32, GRANULE = 8, MOST_REGISTERS = 255 };
enum { MOST_THREADS = 1024 };

unsigned registers_for(unsigned threads)
{
    const unsigned warps_of_set = (threads + SETS * WARP - 1) / (SETS * WARP);
    if (threads == 0 || threads > MOST_THREADS)
        return MOST_REGISTERS;
    const unsigned registers = REGISTERS_OF_SET / (warps_of_set * WARP) / GRANULE * GRANULE;
    return registers < MOST_REGISTERS ? registers : MOST_REGISTERS;
}

unsigned threads_without_inlining(struct process *process, struct arena *arena,
                                  struct definition *kernel)
{
    struct reach reach = reach_begin(process, arena, REACH_CALLS);
    reach_add(&reach, kernel);
    if (reach.calls_pointers || kernel->symbol->register_limit != 0)
        return 0;
    unsigned threads = MOST_THREADS;
    FOR_EACH (const struct definition, definition, reach.definitions)
        while (threads != 0 && registers_for(threads) < definition->symbol->registers)
            threads -= SETS * WARP;
    return threads;
}
