/* Opens the files named by PLUGINS in order, and then runs entry() in each that has it. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#ifndef PLUGINS
#define PLUGINS ""
#endif

int main(void)
{
    char names[] = PLUGINS;
    void *handles[8];
    int count = 0, status = 0;
    for (char *name = strtok(names, " "); name != NULL; name = strtok(NULL, " ")) {
        handles[count] = dlopen(name, RTLD_NOW);
        if (handles[count++] == NULL) {
            puts(dlerror());
            return 1;
        }
    }
    for (int index = 0; index < count && status == 0; index++) {
        int (*entry)(void);
        *(void **)&entry = dlsym(handles[index], "entry");
        status = entry != NULL ? entry() : 0;
    }
    return status;
}
