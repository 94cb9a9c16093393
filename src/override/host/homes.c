#include "homes.h"

#include "../../host/error.h"
#include "report.h"
#include "say.h"
#include "settings.h"
#include "size.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool holding;
static struct home *homes;
static pid_t reporting_process;

enum { ALL_DEVICES = -1 };

void homes_lock(void)
{
    pthread_mutex_lock(&lock);
    holding = true;
}

void homes_unlock(void)
{
    holding = false;
    pthread_mutex_unlock(&lock);
}

bool homes_are_held(void)
{
    return holding;
}

struct home *home_find(const struct context *context)
{
    struct home *home = homes;
    while (home != NULL && home->context.id != context->id)
        home = home->next;
    return home;
}

/* Whether it has a heap, in a context that has not ended. */
static bool is_alive(const struct home *home)
{
    return home->heap != NULL && context_memory_id(home->heap) == home->memory_id;
}

static void report_home(struct home *home)
{
    if (!settings_get()->reported || home->reported || home->heap == NULL)
        return;
    home->reported = true;
    if (is_alive(home))
        report_heap(&home->context, home->heap);
    else
        report_loss(home->context.device);
}

void homes_report(int device)
{
    for (struct home *home = homes; home != NULL; home = home->next)
        if (device == ALL_DEVICES || device == home->context.device)
            report_home(home);
}

/* A forked child inherits the handler, and cannot use its parent's CUDA. */
static void report_all(void)
{
    if (getpid() != reporting_process)
        return;
    homes_lock();
    homes_report(ALL_DEVICES);
    homes_unlock();
}

/* CUDA has started by now, so this handler runs before those with which CUDA ends. */
static void report_at_exit(void)
{
    if (!settings_get()->reported || reporting_process != 0)
        return;
    reporting_process = getpid();
    if (atexit(report_all) != 0)
        say("error: out of host memory, so there will be no report at exit.");
}

static cuddev_status tell_variables(const struct home *home)
{
    cuddev_status status = CUDDEV_OK;
    const struct attachment *each = home->attachments;
    for (; each != NULL && status == CUDDEV_OK; each = each->next)
        status = gpu_write_handle(each->variable, home->heap);
    return status;
}

static cuddev_status furnish(struct home *home)
{
    const cuddev_status status = size_create_heap(&home->heap);
    if (status != CUDDEV_OK)
        return status;
    home->memory_id = context_memory_id(home->heap);
    report_at_exit();
    return tell_variables(home);
}

static void complain(struct home *home)
{
    if (!home->complained)
        say("error: device %d has no heap, so malloc returns NULL there. Its size comes from %s. "
            "%s",
            home->context.device,
            settings_get()->heap_bytes != 0 ? "CUDDEV_MALLOC_SIZE" : "cudaLimitMallocHeapSize",
            cuddev_last_error());
    home->complained = true;
}

static void detach_from(struct home *home, const void *owner)
{
    struct attachment **place = &home->attachments;
    while (*place != NULL) {
        struct attachment *each = *place;
        if (each->owner == owner) {
            *place = each->next;
            free(each);
        } else {
            place = &each->next;
        }
    }
}

void homes_detach(const void *owner)
{
    for (struct home *home = homes; home != NULL; home = home->next)
        detach_from(home, owner);
}

static void forget_ended_contexts(void)
{
    struct home **place = &homes;
    while (*place != NULL) {
        struct home *home = *place;
        if (home->heap == NULL || is_alive(home)) {
            place = &home->next;
            continue;
        }
        report_home(home);
        while (home->attachments != NULL)
            detach_from(home, home->attachments->owner);
        *place = home->next;
        free(home);
    }
}

static struct home *find_or_add(const struct context *context)
{
    struct home *home = home_find(context);
    if (home != NULL)
        return home;
    forget_ended_contexts();
    home = malloc(sizeof *home);
    if (home == NULL) {
        error_report(CUDDEV_ERROR_OUT_OF_MEMORY, DEFAULT_HEAP_CALL, "out of host memory");
        return NULL;
    }
    *home = (struct home){.context = *context, .next = homes};
    homes = home;
    return home;
}

cuddev_heap *home_lend(const struct context *context)
{
    struct home *home = find_or_add(context);
    if (home == NULL || (home->heap == NULL && furnish(home) != CUDDEV_OK))
        return NULL;
    home->lent = true;
    return home->heap;
}

static bool is_attached(const struct home *home, const void *owner, const void *variable)
{
    for (const struct attachment *each = home->attachments; each != NULL; each = each->next)
        if (each->owner == owner && each->variable == variable)
            return true;
    return false;
}

static cuddev_status add_attachment(struct home *home, const void *owner, void *variable)
{
    struct attachment *added = malloc(sizeof *added);
    if (added == NULL)
        return error_report(CUDDEV_ERROR_OUT_OF_MEMORY, DEFAULT_HEAP_CALL, "out of host memory");
    *added = (struct attachment){owner, variable, home->attachments};
    home->attachments = added;
    return home->heap != NULL ? gpu_write_handle(variable, home->heap) : CUDDEV_OK;
}

void home_attach(const struct context *context, const void *owner, void *variable)
{
    struct home *home = find_or_add(context);
    if (home == NULL) {
        say("error: %s", cuddev_last_error());
        return;
    }
    cuddev_status status = CUDDEV_OK;
    if (!is_attached(home, owner, variable))
        status = add_attachment(home, owner, variable);
    if (status == CUDDEV_OK && home->heap == NULL)
        status = furnish(home);
    if (status != CUDDEV_OK)
        complain(home);
}

bool home_is_unused(const struct home *home)
{
    cuddev_heap_stats stats;
    if (home->heap == NULL)
        return true;
    if (home->lent || gpu_get_final_stats(home->heap, &stats) != CUDDEV_OK)
        return false;
    return stats.peak_bytes == 0 && stats.live_blocks == 0;
}

void home_remake(struct home *home)
{
    /* The old one goes first, so that the device need not hold both. */
    if (home->heap != NULL)
        gpu_destroy_heap(home->heap);
    home->heap = NULL;
    home->complained = false;
    if (furnish(home) == CUDDEV_OK)
        return;
    complain(home);
    (void)tell_variables(home);
}
