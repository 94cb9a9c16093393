/* ./opener PLUGIN PLUGIN: plain C that passes blocks between two builds of part.cu. */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

struct part {
    void *library;
    void *(*make)(void);
    void (*unmake)(void *made);
    void (*expect_live)(size_t blocks);
    bool (*has_gpu)(void);
};

static struct part open_part(const char *path)
{
    struct part part = {.library = dlopen(path, RTLD_NOW | RTLD_LOCAL)};
    if (part.library == NULL) {
        puts(dlerror());
        exit(1);
    }
    *(void **)&part.make = dlsym(part.library, "part_make");
    *(void **)&part.unmake = dlsym(part.library, "part_unmake");
    *(void **)&part.expect_live = dlsym(part.library, "part_expect_live");
    *(void **)&part.has_gpu = dlsym(part.library, "part_has_gpu");
    return part;
}

static void unload(struct part part, const char *path)
{
    dlclose(part.library);
    if (dlopen(path, RTLD_NOW | RTLD_NOLOAD) != NULL) {
        printf("%s is still loaded\n", path);
        exit(1);
    }
}

int main(int count, char **paths)
{
    if (count != 3)
        return 2;
    struct part first = open_part(paths[1]);
    if (!first.has_gpu()) {
        unload(first, paths[1]);
        puts("no GPU");
        return 77;
    }
    /* The heap and its blocks outlive the only binary that uses them. */
    void *survivor = first.make();
    unload(first, paths[1]);

    const struct part second = open_part(paths[2]);
    second.expect_live(1);
    for (int round = 0; round < 3; round++) {
        first = open_part(paths[1]);
        first.unmake(second.make());
        second.unmake(first.make());
        unload(first, paths[1]);
    }
    second.unmake(survivor);
    second.expect_live(0);
    return 0;
}
