#include "registry.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_BUCKETS = 1024 };

struct remembered {
    uint64_t context;
    unsigned long epoch;
    struct answer *answer;
    struct remembered *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct registered_binary *binaries;
static unsigned long latest_serial, newest_binary;
_Atomic unsigned long registry_epoch;

/* Symbols by host address. */
static struct registered_symbol *first_buckets[FIRST_BUCKETS];
static struct registered_symbol **buckets = first_buckets;
static size_t bucket_count = FIRST_BUCKETS, symbol_count;

/* The handle of a binary for which there was no memory. Its kernels then stay unknown. */
static struct registered_binary lost = {.mark = &lost};

void registry_lock(void)
{
    pthread_mutex_lock(&lock);
}

void registry_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

struct registered_binary *registry_all(void)
{
    return binaries;
}

unsigned long registry_serial(void)
{
    return newest_binary;
}

unsigned long registry_unused_serial(void)
{
    registry_lock();
    const unsigned long serial = ++latest_serial;
    registry_unlock();
    return serial;
}

struct registered_binary *registry_find_binary(unsigned long serial)
{
    struct registered_binary *binary = binaries;
    while (binary != NULL && (binary->serial != serial || binary->closed))
        binary = binary->next;
    return binary;
}

static struct registered_symbol **bucket_of(const void *host)
{
    return &buckets[((uint64_t)(uintptr_t)host * 0x9e3779b97f4a7c15U >> 32) & (bucket_count - 1)];
}

static void put_in_bucket(struct registered_symbol *symbol)
{
    symbol->next_in_bucket = *bucket_of(symbol->host);
    *bucket_of(symbol->host) = symbol;
}

/* Without memory the chains just grow longer. */
static void double_buckets(void)
{
    struct registered_symbol **old = buckets;
    struct registered_symbol **larger =
        (struct registered_symbol **)calloc(bucket_count * 2, sizeof *larger);
    if (larger == NULL)
        return;
    buckets = larger;
    bucket_count *= 2;
    for (size_t index = 0; index < bucket_count / 2; index++) {
        for (struct registered_symbol *symbol = old[index], *next; symbol != NULL; symbol = next) {
            next = symbol->next_in_bucket;
            put_in_bucket(symbol);
        }
    }
    if (old != first_buckets)
        free((void *)old);
}

/* Least for the binary that holds the address. It wraps round for one that lies above it. */
static uintptr_t distance_to(const struct registered_symbol *symbol)
{
    return (uintptr_t)symbol->host - (uintptr_t)symbol->binary->runtime.binary;
}

struct registered_symbol *registry_find(const void *host, const struct cuddev_runtime *caller)
{
    struct registered_symbol *holders = NULL;
    for (struct registered_symbol *symbol = *bucket_of(host); symbol != NULL;
         symbol = symbol->next_in_bucket) {
        if (symbol->host != host)
            continue;
        if (symbol->kind == CUDDEV_HOST_VARIABLE && symbol->binary->caller == caller)
            return symbol;
        if (holders == NULL || distance_to(symbol) < distance_to(holders))
            holders = symbol;
    }
    return holders;
}

struct answer *registry_answer(const struct registered_symbol *symbol, uint64_t context,
                               unsigned long epoch)
{
    for (const struct remembered *each = symbol->answers; each != NULL; each = each->next)
        if (each->context == context && each->epoch == epoch)
            return each->answer;
    return NULL;
}

void registry_remember(struct registered_symbol *symbol, uint64_t context, unsigned long epoch,
                       struct answer *answer)
{
    struct remembered *slot = symbol->answers;
    while (slot != NULL && slot->epoch == epoch && slot->context != context)
        slot = slot->next;
    if (slot == NULL) {
        slot = ARENA_NEW(&symbol->binary->arena, struct remembered);
        if (slot == NULL)
            return;
        slot->next = symbol->answers;
        symbol->answers = slot;
    }
    *slot = (struct remembered){context, epoch, answer, slot->next};
}

struct registered_binary *registry_add_binary(const struct cuddev_runtime *runtime,
                                              const struct cuddev_module *modules,
                                              const struct module_identity *identity)
{
    struct registered_binary *binary = calloc(1, sizeof *binary);
    if (binary == NULL)
        return &lost;
    *binary = (struct registered_binary){.mark = &lost, .caller = runtime, .modules = modules};
    binary->runtime = *runtime;
    binary->identity = identity;
    binary->on_trial = identity != NULL;
    registry_lock();
    binary->serial = newest_binary = ++latest_serial;
    binary->next = binaries;
    binaries = binary;
    registry_epoch++;
    registry_unlock();
    return binary;
}

void registry_accept(struct registered_binary *binary, struct registered_binary *replaced)
{
    registry_lock();
    binary->on_trial = false;
    newest_binary = ++latest_serial;
    registry_epoch++;
    if (replaced != NULL)
        registry_close(replaced);
    registry_unlock();
}

/* The runtime's handle points to a pointer to the fatbin. */
bool cuddev_dynamic_owns_handle(void **handle)
{
    return handle != NULL && *handle == &lost;
}

static void add_symbol(struct registered_symbol *symbol)
{
    struct registered_binary *binary = symbol->binary;
    if (symbol->kind == CUDDEV_HOST_MANAGED) {
        /* Another binary's link reads this one, perhaps while its own is being closed. */
        symbol->name = arena_string(&binary->arena, symbol->name);
        list_add(&binary->arena, &binary->managed, symbol);
    } else if (list_add(&binary->arena, &binary->symbols, symbol)) {
        if (++symbol_count > bucket_count)
            double_buckets();
        put_in_bucket(symbol);
    }
}

void cuddev_dynamic_add_symbol(void **handle, enum cuddev_host_kind kind, void *host,
                               const char *name, size_t bytes)
{
    struct registered_binary *binary = (struct registered_binary *)handle;
    (void)bytes;
    if (binary == &lost)
        return;
    registry_lock();
    struct registered_symbol *symbol = ARENA_NEW(&binary->arena, struct registered_symbol);
    if (symbol != NULL) {
        *symbol =
            (struct registered_symbol){.binary = binary, .kind = kind, .host = host, .name = name};
        add_symbol(symbol);
    }
    registry_unlock();
}

void registry_add_handle(const struct registered_symbol *kernel, void *handle)
{
    registry_lock();
    struct registered_symbol *alias =
        registry_find(handle, NULL) == NULL && !kernel->binary->closed
            ? ARENA_NEW(&kernel->binary->arena, struct registered_symbol)
            : NULL;
    if (alias != NULL) {
        *alias = (struct registered_symbol){
            .binary = kernel->binary, .kind = kernel->kind, .host = handle, .name = kernel->name};
        add_symbol(alias);
    }
    registry_unlock();
}

struct list registry_managed_of(const struct registered_binary *binary)
{
    registry_lock();
    const struct list managed = binary != NULL ? binary->managed : (struct list){0};
    registry_unlock();
    return managed;
}

bool cuddev_dynamic_owns_symbol(const void *host)
{
    registry_lock();
    const bool owned = registry_find(host, NULL) != NULL;
    registry_unlock();
    return owned;
}

void registry_close(struct registered_binary *binary)
{
    binary->closed = true;
    registry_epoch++;
    FOR_EACH (struct registered_symbol, symbol, binary->symbols) {
        struct registered_symbol **place = bucket_of(symbol->host);
        while (*place != symbol)
            place = &(*place)->next_in_bucket;
        *place = symbol->next_in_bucket;
        symbol_count--;
    }
}

struct registered_binary *registry_take_closed(void)
{
    struct registered_binary **place = &binaries;
    while (*place != NULL && (!(*place)->closed || (*place)->holders != 0))
        place = &(*place)->next;
    struct registered_binary *closed = *place;
    if (closed != NULL)
        *place = closed->next;
    return closed;
}

void registered_binary_free(struct registered_binary *binary)
{
    arena_free(&binary->arena);
    free(binary);
}
