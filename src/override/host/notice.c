#include "notice.h"

#include "../../heap/ledger.h"
#include "../../heap/mailbox.h"
#include "print.h"
#include "settings.h"

#include <inttypes.h>

#define MEND_THE_MIX                                                                               \
    "Build all code that allocates or frees with the flags of libcuddev-malloc: `cuddev doctor "   \
    "PROGRAM` names what lacks them."

struct refusal_words {
    const char *size_is, *cause, *remedy;
};

static struct refusal_words words_for(uint64_t obstacle)
{
    if (obstacle == AT_MAXIMUM)
        return (struct refusal_words){"can grow to", "", "Set CUDDEV_MALLOC_SIZE to more"};
    if (obstacle == DEVICE_FULL)
        return (struct refusal_words){"could grow to", ", but the device is full",
                                      "Leave more device memory free"};
    if (obstacle == NO_ANSWER)
        return (struct refusal_words){
            "could grow to",
            ", but the host did not map memory in time, as under compute-sanitizer",
            "Raise cudaLimitMallocHeapSize, where the heap starts"};
    return (struct refusal_words){"has", "",
                                  settings_get()->heap_bytes != 0
                                      ? "Raise CUDDEV_MALLOC_SIZE"
                                      : "Raise cudaLimitMallocHeapSize"};
}

static void print_refusal(const struct notice *notice)
{
    const char *mix = "";
    if (notice->beside_cudas_heap)
        mix =
            "CUDA's own heap is in use too, so the likely cause is that blocks of this one went to "
            "CUDA's free, which loses them. " MEND_THE_MIX " Otherwise: ";
    const struct refusal_words words = words_for(notice->obstacle);
    print_line("error: malloc returned NULL for %" PRIu64 " bytes on device %d, whose heap %s %.0f "
               "MiB%s. %s%s, or look for leaks with CUDDEV_MALLOC_CHECK=1. If the program "
               "expects NULL, set CUDDEV_MALLOC_QUIET=1.",
               notice->value, notice->device, words.size_is, (double)notice->heap_bytes / (1 << 20),
               words.cause, mix, words.remedy);
}

static void print_foreign_pointer(const struct notice *notice)
{
    print_line("error: free or realloc was given %#" PRIx64
               " on device %d, which is no block of its "
               "heap. %s",
               notice->value, notice->device,
               notice->beside_cudas_heap
                   ? "CUDA's own heap is in use too, so free hands such blocks back to CUDA, which "
                     "slows each launch. " MEND_THE_MIX
                   : "It was left alone. Free only what malloc or new returned: "
                     "CUDDEV_MALLOC_CHECK=1 names the thread.");
}

static void print_misuse(const struct notice *notice, const char *what)
{
    print_line("error: the block at %#" PRIx64 " on device %d was %s. %s", notice->value,
               notice->device, what,
               settings_get()->checked ? "The report at exit names the thread of the first fault."
                                       : "Run with CUDDEV_MALLOC_CHECK=1, which names the thread.");
}

void notice_print(const struct notice *notice)
{
    if (notice->kind == REFUSAL)
        print_refusal(notice);
    else if (notice->kind == FOREIGN_POINTER)
        print_foreign_pointer(notice);
    else
        print_misuse(notice, notice->kind == DOUBLE_FREE ? "freed twice" : "written past its end");
}
