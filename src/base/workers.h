/* Spreads independent jobs over the cores that the process may use. */
#ifndef CUDDEV_BASE_WORKERS_H
#define CUDDEV_BASE_WORKERS_H

#include "list.h"

struct progress {
    void (*show)(const char *label, unsigned done, unsigned total); /* or NULL */
    const char *label;
};

size_t workers_count(void);

/* Returns once `work` has been called for each job. No two calls of `show` overlap. */
void workers_run(struct list jobs, void (*work)(void *job), struct progress progress);

/* The same for work of a few milliseconds, on so few threads that they start in a part of that. */
void workers_run_briefly(struct list jobs, void (*work)(void *job));

#endif
