/*
 * Does what each argument says with modules from memory, whose names are single letters.
 *
 *     load:A:INPUT...        an INPUT is a file of code, a library, or an option for what follows
 *     replace:B:A:INPUT...   destroy:A   device:NUMBER   reset
 *     launch:A:KERNEL:VALUE  prepared:... and handle:... launch through the driver
 *     node:A:KERNEL:VALUE    captured:... makes a graph too.  again launches that graph or handle
 *     set:A:VARIABLE:VALUE   get:A:VARIABLE
 *     call:LIBRARY:FUNCTION:VALUE
 *     churn:COUNT:KERNEL:INPUT...   replaces and launches COUNT times, twice, and prints the cost
 *     threads:COUNT:KERNEL:INPUT... does so once in each of several threads
 *
 * A step must give what follows its "=", or else 0. One that fails gives "refused".
 */
#include <cuda_runtime_api.h>
#include <cuddev/dynamic.h>
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REFUSED = -1, THREADS = 4, MOST_WORDS = 12, MOST_BYTES = 16 << 20 };

static cuddev_dynamic_module *modules['Z' + 1];
static int *out, value;
static void *arguments[] = {(void *)&out, &value};
static const dim3 one = {1, 1, 1};
static cudaGraphExec_t held_graph;
static void *held_handle;

static int number(const char *text)
{
    return (int)strtol(text, NULL, 10);
}

static bool is_ok(cuddev_status status)
{
    if (status != CUDDEV_OK)
        printf("status %d: %s\n", status, cuddev_dynamic_last_error());
    return status == CUDDEV_OK;
}

static bool add_file(cuddev_dynamic_module *module, const char *path, const char *option)
{
    char *bytes = malloc(MOST_BYTES);
    FILE *file = fopen(path, "rb");
    if (bytes == NULL || file == NULL)
        abort();
    const size_t size = fread(bytes, 1, MOST_BYTES, file);
    fclose(file);
    const cuddev_status status =
        cuddev_dynamic_module_add_code(module, bytes, size, option != NULL, &option);
    free(bytes);
    return is_ok(status);
}

static int load(const char *name, cuddev_dynamic_module *replaced, char **inputs)
{
    cuddev_dynamic_module *module = NULL;
    const char *option = NULL;
    bool ok = is_ok(cuddev_dynamic_module_create(&module, name));
    for (; ok && **inputs != '\0'; inputs++) {
        if (**inputs == '-')
            option = *inputs;
        else if (strstr(*inputs, ".so") != NULL)
            ok = is_ok(cuddev_dynamic_module_add_library(module, *inputs));
        else
            ok = add_file(module, *inputs, option);
    }
    if (ok && is_ok(cuddev_dynamic_module_load(module, replaced))) {
        modules[(int)*name] = module;
        return 0;
    }
    cuddev_dynamic_module_destroy(module);
    return REFUSED;
}

static int read_number(bool has_run, const void *address)
{
    int result = 0;
    return has_run && cudaMemcpy(&result, address, sizeof result, cudaMemcpyDefault) == cudaSuccess
               ? result
               : REFUSED;
}

/* As a framework does, where no hook sees it. */
static bool launch_by_driver(void *handle)
{
    int (*launch)(void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                  void *, void **, void **);
    *(void **)&launch = dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "cuLaunchKernel");
    return launch(handle, 1, 1, 1, 1, 1, 1, 0, NULL, arguments, NULL) == 0;
}

static int launch_held(void)
{
    return read_number(held_handle != NULL ? launch_by_driver(held_handle)
                                           : cudaGraphLaunch(held_graph, NULL) == cudaSuccess,
                       out);
}

static bool hold_in_graph(const void *kernel, bool is_captured)
{
    cudaGraph_t graph = NULL;
    cudaGraphNode_t node;
    cudaStream_t stream;
    const struct cudaKernelNodeParams launch = {(void *)kernel, one, one, 0, arguments, NULL};
    const bool failed =
        is_captured
            ? cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) ||
                  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) ||
                  cudaLaunchKernel(kernel, one, one, arguments, 0, stream) ||
                  cudaStreamEndCapture(stream, &graph)
            : cudaGraphCreate(&graph, 0) || cudaGraphAddKernelNode(&node, graph, NULL, 0, &launch);
    held_handle = NULL;
    return !failed && cudaGraphInstantiate(&held_graph, graph, 0) == cudaSuccess;
}

static int launch(const char *how, cuddev_dynamic_module *module, const char *name)
{
    const void *kernel = NULL;
    void *handle = NULL;
    if (!is_ok(cuddev_dynamic_module_get_kernel(module, name, &kernel)))
        return REFUSED;
    if (strcmp(how, "launch") == 0)
        return read_number(cudaLaunchKernel(kernel, one, one, arguments, 0, NULL) == 0, out);
    if (strcmp(how, "prepared") == 0)
        return read_number(
            is_ok(cuddev_dynamic_module_prepare_launch(module, kernel, NULL, 1, &handle, NULL)) &&
                launch_by_driver(handle),
            out);
    const bool is_held = strcmp(how, "handle") == 0
                             ? is_ok(cuddev_dynamic_module_get_handle(module, kernel, &held_handle))
                             : hold_in_graph(kernel, strcmp(how, "captured") == 0);
    return is_held ? launch_held() : REFUSED;
}

static int set(cuddev_dynamic_module *module, const char *name)
{
    const void *symbol = NULL;
    return is_ok(cuddev_dynamic_module_get_variable(module, name, &symbol)) &&
                   cudaMemcpyToSymbol(symbol, &value, sizeof value, 0, cudaMemcpyDefault) == 0
               ? 0
               : REFUSED;
}

static int get(cuddev_dynamic_module *module, const char *name)
{
    void *address = NULL;
    size_t bytes = 0;
    const bool found = is_ok(cuddev_dynamic_module_get_address(module, name, &address, &bytes));
    return read_number(found && bytes == sizeof(int), address);
}

static int call(const char *library, const char *name)
{
    int (*function)(int);
    *(void **)&function = dlsym(dlopen(library, RTLD_LAZY), name);
    return function(value);
}

static long kibibytes_in_use(void)
{
    const struct mallinfo2 memory = mallinfo2();
    return (long)((memory.uordblks + memory.hblkhd) >> 10);
}

struct churn {
    char name[2];
    int count;
    char **words; /* the kernel, and then the inputs */
    bool has_failed;
};

static void *churn(void *argument)
{
    struct churn *job = argument;
    cuddev_dynamic_module **module = &modules[(int)*job->name];
    job->has_failed |= cudaSetDevice(0) != cudaSuccess;
    for (int round = 0; round < job->count && !job->has_failed; round++) {
        cuddev_dynamic_module *before = *module;
        job->has_failed = load(job->name, before, job->words + 1) == REFUSED ||
                          launch("launch", *module, job->words[0]) == REFUSED;
        cuddev_dynamic_module_destroy(before);
    }
    return NULL;
}

static int measure_churn(int count, char **words)
{
    struct churn job = {"Z", count, words, false};
    churn(&job);
    const long halfway = kibibytes_in_use();
    churn(&job);
    printf("the second half has cost %ld KiB\n", kibibytes_in_use() - halfway);
    return job.has_failed ? REFUSED : 0;
}

static int churn_in_threads(int count, char **words)
{
    struct churn jobs[THREADS];
    pthread_t threads[THREADS];
    bool has_failed = false;
    for (int index = 0; index < THREADS; index++) {
        jobs[index] = (struct churn){{(char)('Y' - index)}, count, words, false};
        if (pthread_create(&threads[index], NULL, churn, &jobs[index]) != 0)
            abort();
    }
    for (int index = 0; index < THREADS; index++)
        has_failed |= pthread_join(threads[index], NULL) != 0 || jobs[index].has_failed;
    return has_failed ? REFUSED : 0;
}

static int use_device(int device)
{
    return cudaSetDevice(device) || cudaMalloc((void **)&out, sizeof *out) ? REFUSED : 0;
}

static int take_step(char **words)
{
    const char *verb = words[0];
    if (strcmp(verb, "again") == 0)
        return launch_held();
    if (strcmp(verb, "reset") == 0)
        return cudaDeviceReset() == cudaSuccess ? use_device(0) : REFUSED;
    if (strcmp(verb, "device") == 0)
        return use_device(number(words[1]));
    if (strcmp(verb, "churn") == 0)
        return measure_churn(number(words[1]), words + 2);
    if (strcmp(verb, "threads") == 0)
        return churn_in_threads(number(words[1]), words + 2);
    if (strcmp(verb, "load") == 0)
        return load(words[1], NULL, words + 2);
    if (strcmp(verb, "replace") == 0)
        return load(words[1], modules[(int)*words[2]], words + 3);
    value = number(words[3]);
    if (strcmp(verb, "call") == 0)
        return call(words[1], words[2]);
    cuddev_dynamic_module *module = modules[(int)*words[1]];
    if (strcmp(verb, "destroy") == 0) {
        cuddev_dynamic_module_destroy(module);
        return 0;
    }
    if (strcmp(verb, "set") == 0)
        return set(module, words[2]);
    return strcmp(verb, "get") == 0 ? get(module, words[2]) : launch(verb, module, words[2]);
}

int main(int count, char **steps)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    (void)use_device(0);
    for (int index = 1; index < count; index++) {
        printf("step %s\n", steps[index]);
        char *words[MOST_WORDS + 1], *wanted = steps[index];
        char *rest = strsep(&wanted, "=");
        for (size_t next = 0; next <= MOST_WORDS; next++) {
            char *word = next < MOST_WORDS ? strsep(&rest, ":") : NULL;
            words[next] = word != NULL ? word : (char *)"";
        }
        const bool is_refused = wanted != NULL && strcmp(wanted, "refused") == 0;
        const int expected = wanted != NULL ? number(wanted) : 0, result = take_step(words);
        /* The stand-in runs no kernel, so there any value will do. */
        if (is_refused != (result == REFUSED) ||
            (!is_refused && result != expected && getenv("LD_PRELOAD") == NULL)) {
            printf("it gave %d\n", result);
            return 1;
        }
    }
    return 0;
}
