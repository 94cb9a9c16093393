/* Compiles a kernel that includes cuddev.h under NVRTC. The arguments are NVRTC's options. */
#include <nvrtc.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    static char log[1 << 20];
    nvrtcProgram program;
    nvrtcCreateProgram(
        &program,
        "#include <cuddev.h>\n"
        "__global__ void k(cuddev_heap *h) { cuddev_free(h, cuddev_malloc(h, 1)); }"
        "__device__ int c(const void *a, const void *b, void *) { return a < b; }"
        "__global__ void s(char *t) { cuddev_qsort_inline(t, cuddev_snprintf(t, 9, t), 4, c, t); }",
        "kernel.cu", 0, NULL, NULL);
    const nvrtcResult result = nvrtcCompileProgram(program, argc - 1, (const char **)argv + 1);
    nvrtcGetProgramLog(program, log);
    fputs(log, stdout);
    return result != NVRTC_SUCCESS || log[0] != '\0';
}
