#include "registry.h"

#include <pthread.h>
#include <stdlib.h>

struct entry {
    struct heap_record record;
    struct entry *next;
};

static pthread_mutex_t entries_lock = PTHREAD_MUTEX_INITIALIZER;
static struct entry *entries;

/* The link to the heap's entry, or the NULL link that ends the list. */
static struct entry **link_to(const cuddev_heap *heap)
{
    struct entry **link = &entries;
    while (*link != NULL && (*link)->record.geometry.handle != heap)
        link = &(*link)->next;
    return link;
}

bool registry_add(const struct heap_record *record)
{
    pthread_mutex_lock(&entries_lock);
    struct entry **link = link_to(record->geometry.handle);
    if (*link == NULL)
        *link = calloc(1, sizeof **link);
    const bool added = *link != NULL;
    if (added)
        (*link)->record = *record;
    pthread_mutex_unlock(&entries_lock);
    return added;
}

void registry_note_growth(struct heap_geometry geometry, uint32_t capacity)
{
    pthread_mutex_lock(&entries_lock);
    struct entry *entry = *link_to(geometry.handle);
    if (entry != NULL) {
        entry->record.geometry = geometry;
        if (capacity > entry->record.greatest_capacity)
            entry->record.greatest_capacity = capacity;
    }
    pthread_mutex_unlock(&entries_lock);
}

bool registry_find(const cuddev_heap *heap, struct heap_record *record)
{
    pthread_mutex_lock(&entries_lock);
    const struct entry *entry = *link_to(heap);
    if (entry != NULL)
        *record = entry->record;
    pthread_mutex_unlock(&entries_lock);
    return entry != NULL;
}

bool registry_remove(const cuddev_heap *heap, struct heap_record *record)
{
    pthread_mutex_lock(&entries_lock);
    struct entry **link = link_to(heap);
    struct entry *entry = *link;
    const bool found = entry != NULL;
    if (found) {
        *record = entry->record;
        *link = entry->next;
        free(entry);
    }
    pthread_mutex_unlock(&entries_lock);
    return found;
}
