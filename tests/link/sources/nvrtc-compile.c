/* Compiles a kernel that includes cuddev.h under NVRTC. The arguments are NVRTC's options. */
#include <nvrtc.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    static char log[1 << 20];
    nvrtcProgram program;
    nvrtcCreateProgram(&program,
                       "#include <cuddev.h>\n"
                       "__global__ void k(cuddev_heap *h) { cuddev_free(h, cuddev_malloc(h, 1)); }",
                       "kernel.cu", 0, NULL, NULL);
    const nvrtcResult result = nvrtcCompileProgram(program, argc - 1, (const char **)argv + 1);
    nvrtcGetProgramLog(program, log);
    fputs(log, stdout);
    return result != NVRTC_SUCCESS || log[0] != '\0';
}
