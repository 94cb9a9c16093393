/*
 * The caller may be a constructor under dlopen, and so hold the loader's lock. nvJitLink takes that
 * lock too, so another thread would wait for it with a job in hand, while the caller waits for the
 * job. Therefore a thread takes the lock once before it takes any job, and the caller works too,
 * and waits only for threads that got that far. The others find nothing to do when they wake.
 */
#include "workers.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>

/* An optimiser recurses deeply, and a thread's usual stack may be as small as 2 MiB. */
enum { STACK_BYTES = 64 << 20 };

struct worker {
    struct team *team;
    pthread_t thread;
    bool has_joined_in;
};

struct team {
    pthread_mutex_t lock;
    struct list jobs;
    void (*work)(void *job);
    struct progress progress;
    size_t taken, done;
    size_t holders; /* the last one frees it */
    struct worker workers[];
};

/* Called, and returns, with the lock held. */
static void take_jobs(struct team *team)
{
    while (team->taken < team->jobs.count) {
        void *job = team->jobs.items[team->taken++];
        pthread_mutex_unlock(&team->lock);
        team->work(job);
        pthread_mutex_lock(&team->lock);
        team->done++;
        if (team->progress.show != NULL)
            team->progress.show(team->progress.label, (unsigned)team->done,
                                (unsigned)team->jobs.count);
    }
}

static void unlock_and_leave(struct team *team)
{
    const bool is_last = --team->holders == 0;
    pthread_mutex_unlock(&team->lock);
    if (!is_last)
        return;
    pthread_mutex_destroy(&team->lock);
    free(team);
}

static void *run_worker(void *argument)
{
    struct worker *worker = argument;
    struct team *team = worker->team;
    Dl_info unused;
    dladdr(team, &unused);
    pthread_mutex_lock(&team->lock);
    worker->has_joined_in = team->taken < team->jobs.count;
    take_jobs(team);
    unlock_and_leave(team);
    return NULL;
}

size_t workers_count(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
}

/* The program's signals are not for these threads. Returns how many started. */
static size_t start_workers(struct team *team, size_t wanted)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return 0;
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    size_t count = 0;
    for (; count < wanted; count++) {
        struct worker *worker = &team->workers[count];
        worker->team = team;
        if (pthread_create(&worker->thread, &attributes, run_worker, worker) != 0)
            break;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return count;
}

static void run_on(size_t cores, struct list jobs, void (*work)(void *job),
                   struct progress progress)
{
    if (jobs.count == 0)
        return;
    const size_t wanted = (jobs.count < cores ? jobs.count : cores) - 1;
    struct team *team = calloc(1, sizeof *team + wanted * sizeof(struct worker));
    if (team == NULL) {
        FOR_EACH (void, job, jobs)
            work(job);
        return;
    }
    pthread_mutex_init(&team->lock, NULL);
    team->jobs = jobs;
    team->work = work;
    team->progress = progress;

    pthread_mutex_lock(&team->lock);
    const size_t started = start_workers(team, wanted);
    team->holders = started + 1;
    take_jobs(team);
    for (size_t index = 0; index < started; index++) {
        const struct worker worker = team->workers[index];
        pthread_mutex_unlock(&team->lock);
        if (worker.has_joined_in)
            pthread_join(worker.thread, NULL);
        else
            pthread_detach(worker.thread);
        pthread_mutex_lock(&team->lock);
    }
    unlock_and_leave(team);
}

void workers_run(struct list jobs, void (*work)(void *job), struct progress progress)
{
    run_on(workers_count(), jobs, work, progress);
}

void workers_run_briefly(struct list jobs, void (*work)(void *job))
{
    enum { MOST_CORES = 8 };
    const size_t cores = workers_count();
    run_on(cores < MOST_CORES ? cores : MOST_CORES, jobs, work, (struct progress){0});
}
