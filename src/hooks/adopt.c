/* Only constructors call this, which the loader runs one at a time. */
#ifndef HOOKS_FOR_ADOPTED
#define HOOKS_FOR_ADOPTED
#endif
#include "adopt.h"

#include "../base/imports.h"

#include <dlfcn.h>
#include <string.h>

struct hook_state cuddev_hook_state;

HIDDEN extern const struct adopted_hook __start_cuddev_hooks[], __stop_cuddev_hooks[];

struct adoption {
    const struct link_map *library, *runtime;
    const char *sign;
    bool is_past_program;
};

static const struct link_map *binary_holding(const void *address)
{
    Dl_info symbol;
    struct link_map *binary = NULL;
    return dladdr1(address, &symbol, (void **)&binary, RTLD_DL_LINKMAP) != 0 ? binary : NULL;
}

/* The runtime stays open, since the hooks keep its functions. */
static bool find_real_functions(const struct link_map *runtime)
{
    void *handle = dlopen(runtime->l_name, RTLD_LAZY | RTLD_NOLOAD);
    if (handle == NULL)
        return false;
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    for (const struct adopted_hook *each = __start_cuddev_hooks; each != __stop_cuddev_hooks;
         each++) {
        void *own = dlsym(handle, each->name);
        if (own == NULL && driver != NULL)
            own = dlsym(driver, each->name);
        const void *global = dlsym(RTLD_DEFAULT, each->name);
        if (global == NULL || global == own)
            memcpy(each->real, (const void *)&own, sizeof own);
    }
    /* A name that this version lacks is no error of the caller's. */
    (void)dlerror();
    return true;
}

/* One copy of the hooks serves one runtime: the first. */
static bool serve_runtime(const struct link_map *runtime, const struct cuddev_caller *caller)
{
    if (CALLER->get_device == NULL && find_real_functions(runtime))
        *CALLER = *caller;
    return CALLER->get_device == caller->get_device;
}

static any_function hook_for(const char *name)
{
    for (const struct adopted_hook *each = __start_cuddev_hooks; each != __stop_cuddev_hooks;
         each++)
        if (strcmp(each->name, name) == 0)
            return *(const any_function *)each->real != NULL ? each->hook : NULL;
    return NULL;
}

static int consider(struct dl_phdr_info *binary, size_t size, void *context)
{
    struct adoption *adoption = context;
    (void)size;
    const bool is_user =
        !adoption->is_past_program || imports_need_library(binary, adoption->library);
    adoption->is_past_program = true;
    if (is_user && imports_need_library(binary, adoption->runtime) &&
        !imports_have_symbol(binary, adoption->sign))
        imports_replace(binary, hook_for);
    return 0;
}

void cuddev_hooks_adopt(const struct hook_state *state, const char *sign)
{
    struct adoption adoption = {.library = binary_holding(state),
                                .runtime =
                                    binary_holding(*(void *const *)&state->caller.get_device),
                                .sign = sign};
    if (adoption.library == NULL || adoption.runtime == NULL)
        return;
    const bool is_program = adoption.library->l_prev == NULL;
    const bool has_own_runtime = adoption.runtime == adoption.library;
    /* A static libcuddev would take these hooks along when its binary is closed. */
    const bool has_own_libcuddev = binary_holding(&cuddev_hook_state) == adoption.library;
    if (is_program || has_own_runtime || has_own_libcuddev ||
        !serve_runtime(adoption.runtime, &state->caller))
        return;
    if (state->services.heap != NULL)
        services()->heap = state->services.heap;
    if (state->services.followers != NULL)
        services()->followers = state->services.followers;
    (void)dl_iterate_phdr(consider, &adoption);
}
