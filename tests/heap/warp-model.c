#include "warp-model.h"

#include "../../src/heap/simt.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <time.h>

/*
 * One lane's messages to another. A sender is at most one exchange ahead, so two places suffice.
 * Only warp_sync orders other memory, as on a GPU, so ThreadSanitizer sees a missing one.
 */
struct mailbox {
    uint64_t letters[2]; /* the exchange's number in the high half, the value in the low */
};

struct lane {
    struct mailbox from[MODEL_MAX_LANES];
    uint32_t exchanges_with[MODEL_MAX_LANES];
    struct lane *warp;
    uint32_t thread, index, count, active;
    uint64_t noise;
    bool crowded;
    model_kernel *kernel;
    void *argument;
    int result;
};

static _Thread_local struct lane *self;
static long chosen_tick;

static void exchange(uint32_t lanes, uint32_t value, uint32_t *values, bool ordered)
{
    if ((lanes >> self->index & 1) == 0)
        abort();
    for (uint32_t left = lanes; left != 0; left &= left - 1) {
        const int other = __builtin_ctz(left);
        const uint64_t number = ++self->exchanges_with[other];
        uint64_t *letter = &self->warp[other].from[self->index].letters[number % 2];
        if (ordered)
            __atomic_store_n(letter, number << 32 | value, __ATOMIC_RELEASE);
        else
            store_relaxed(letter, number << 32 | value);
    }
    for (uint32_t left = lanes; left != 0; left &= left - 1) {
        const int other = __builtin_ctz(left);
        const uint64_t number = self->exchanges_with[other];
        const uint64_t *letter = &self->from[other].letters[number % 2];
        while (load_relaxed(letter) >> 32 != number)
            sched_yield();
        values[other] =
            (uint32_t)(ordered ? __atomic_load_n(letter, __ATOMIC_ACQUIRE) : load_relaxed(letter));
    }
}

uint32_t warp_active(void)
{
    return self->active;
}

uint32_t warp_lane(void)
{
    return self->index;
}

void warp_sync(uint32_t lanes)
{
    uint32_t values[MODEL_MAX_LANES];
    exchange(lanes, 0, values, true);
}

static uint32_t lanes_passing(uint32_t lanes, uint32_t value, uint32_t wanted)
{
    uint32_t values[MODEL_MAX_LANES] = {0};
    uint32_t found = 0;
    exchange(lanes, value, values, false);
    for (uint32_t other = 0; other < MODEL_MAX_LANES; other++)
        found |= (uint32_t)(values[other] == wanted) << other;
    return found & lanes;
}

uint32_t warp_ballot(uint32_t lanes, bool vote)
{
    return lanes_passing(lanes, vote, true);
}

uint32_t warp_read32(uint32_t lanes, uint32_t value, uint32_t source)
{
    uint32_t values[MODEL_MAX_LANES] = {0};
    exchange(lanes, value, values, false);
    return values[source];
}

uint64_t warp_read64(uint32_t lanes, uint64_t value, uint32_t source)
{
    const uint64_t high = warp_read32(lanes, (uint32_t)(value >> 32), source);
    return high << 32 | warp_read32(lanes, (uint32_t)value, source);
}

uint32_t warp_match(uint32_t lanes, uint64_t key)
{
    const uint32_t high = lanes_passing(lanes, (uint32_t)(key >> 32), (uint32_t)(key >> 32));
    return high & lanes_passing(lanes, (uint32_t)key, (uint32_t)key);
}

uint32_t multiprocessor_id(void)
{
    return self->thread / self->count;
}

uint32_t multiprocessor_id_limit(void)
{
    return MODEL_MAX_THREADS;
}

uint64_t thread_identity(void)
{
    return self->thread;
}

uint32_t thread_noise(void)
{
    self->noise = self->noise * 6364136223846793005ULL + 1;
    return (uint32_t)(self->noise >> 36);
}

/* A long stall is what lets a whole slab's life pass between two steps of one thread. */
void model_preempt(void)
{
    const uint32_t noise = thread_noise();
    for (uint32_t turns = noise % 256 == 0 ? 40 : noise % 8 == 0; turns != 0 && self->crowded;
         turns--)
        sched_yield();
}

void model_set_tick(long nanoseconds)
{
    chosen_tick = nanoseconds;
}

/* With no host to answer, a thread that runs alone can only wait in vain, so its clock is fast. */
uint32_t thread_ticks(void)
{
    struct timespec now;
    sched_yield();
    clock_gettime(CLOCK_MONOTONIC, &now);
    const long usual_tick = self->crowded ? 4000000 : 1000;
    return (uint32_t)(now.tv_nsec / (chosen_tick != 0 ? chosen_tick : usual_tick));
}

void thread_trap(void)
{
    self->result = MODEL_TRAPPED;
    pthread_exit(NULL);
}

void thread_pause(uint32_t nanoseconds)
{
    (void)nanoseconds;
    sched_yield();
}

void model_branch(uint32_t branch)
{
    self->active = warp_match((1U << self->count) - 1, branch);
}

static void *run_lane(void *lane)
{
    self = lane;
    self->result = self->kernel(self->argument, self->thread);
    return NULL;
}

int model_launch(model_kernel *kernel, void *argument, uint32_t warps, uint32_t lanes)
{
    struct lane all[MODEL_MAX_THREADS];
    pthread_t threads[MODEL_MAX_THREADS];
    const uint32_t count = warps * lanes;
    for (uint32_t thread = 0; thread < count; thread++)
        all[thread] = (struct lane){.warp = &all[thread - thread % lanes],
                                    .thread = thread,
                                    .index = thread % lanes,
                                    .count = lanes,
                                    .active = 1U << thread % lanes,
                                    .noise = thread,
                                    .crowded = count > 1,
                                    .kernel = kernel,
                                    .argument = argument};
    for (uint32_t thread = 0; thread < count; thread++)
        if (pthread_create(&threads[thread], NULL, run_lane, &all[thread]) != 0)
            abort();
    int result = 0;
    for (uint32_t thread = 0; thread < count; thread++) {
        pthread_join(threads[thread], NULL);
        result = result != 0 ? result : all[thread].result;
    }
    return result;
}
