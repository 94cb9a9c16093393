/*
 * Reads one right-hand side from each line, such as "-y" or "cos(t) * y", and gives it to a solver
 * that is compiled already. A line with a mistake leaves the one before in place.
 */
#include "solver.h"

#include <cuddev/dynamic.h>
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const options[] = {"-rdc=true"};

/* The PTX, or else the log, for free. */
static char *compile(const char *expression, size_t *ptx_bytes)
{
    char source[512];
    nvrtcProgram program;
    size_t log_bytes = 0;
    snprintf(source, sizeof source,
             "extern \"C\" __device__ double rhs(double t, double y) { return %s; }", expression);
    if (nvrtcCreateProgram(&program, source, "rhs.cu", 0, NULL, NULL) != NVRTC_SUCCESS)
        exit(EXIT_FAILURE);
    if (nvrtcCompileProgram(program, 1, options) == NVRTC_SUCCESS)
        nvrtcGetPTXSize(program, ptx_bytes);
    nvrtcGetProgramLogSize(program, &log_bytes);
    char *text = malloc(*ptx_bytes + log_bytes);
    if (text == NULL)
        exit(EXIT_FAILURE);
    (*ptx_bytes != 0 ? nvrtcGetPTX : nvrtcGetProgramLog)(program, text);
    nvrtcDestroyProgram(&program);
    return text;
}

/* NULL if it has not taken the place of `before`. */
static cuddev_dynamic_module *load(const char *expression, cuddev_dynamic_module *before)
{
    size_t bytes = 0;
    char *text = compile(expression, &bytes);
    cuddev_dynamic_module *module = NULL;
    if (bytes == 0 || cuddev_dynamic_module_create(&module, expression) ||
        cuddev_dynamic_module_add_code(module, text, bytes, 1, options) ||
        cuddev_dynamic_module_load(module, before)) {
        fprintf(stderr, "%s\n", bytes == 0 ? text : cuddev_dynamic_last_error());
        cuddev_dynamic_module_destroy(module);
        module = NULL;
    }
    free(text);
    return module;
}

int main(void)
{
    cuddev_dynamic_module *current = NULL;
    for (char line[256]; fgets(line, sizeof line, stdin) != NULL;) {
        line[strcspn(line, "\n")] = '\0';
        cuddev_dynamic_module *next = load(line, current);
        if (next == NULL)
            continue;
        cuddev_dynamic_module_destroy(current);
        current = next;

        double y[] = {1, 2};
        if (solve(y, 2) != 0)
            return EXIT_FAILURE;
        printf("y' = %s takes 1 to %.6f, and 2 to %.6f\n", line, y[0], y[1]);
    }
    cuddev_dynamic_module_destroy(current);
    return EXIT_SUCCESS;
}
