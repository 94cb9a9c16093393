/* link-at-run-time SOURCE-TEXT -arch=ARCH -IFOLDER [ARCHIVE]: compiles, links, prints the PTX. */
#include <nvJitLink.h>
#include <nvrtc.h>
#include <stdio.h>
#include <string.h>

static char text[1 << 20];

static int compile(const char *source, const char *arch, const char *include)
{
    const char *options[] = {"-rdc=true", arch, include};
    nvrtcProgram program;
    if (nvrtcCreateProgram(&program, source, "kernel.cu", 0, NULL, NULL) != NVRTC_SUCCESS)
        return 1;
    if (nvrtcCompileProgram(program, 3, options) == NVRTC_SUCCESS)
        return nvrtcGetPTX(program, text) != NVRTC_SUCCESS;
    nvrtcGetProgramLog(program, text);
    return 1;
}

static int link_ptx(const char *arch, const char *archive)
{
    nvJitLinkHandle linker;
    if (nvJitLinkCreate(&linker, 1, &arch) != NVJITLINK_SUCCESS)
        return 1;
    if (!nvJitLinkAddData(linker, NVJITLINK_INPUT_PTX, text, strlen(text) + 1, "kernel") &&
        (archive == NULL || !nvJitLinkAddFile(linker, NVJITLINK_INPUT_LIBRARY, archive)) &&
        !nvJitLinkComplete(linker))
        return 0;
    nvJitLinkGetErrorLog(linker, text);
    return 1;
}

int main(int argc, char **argv)
{
    const int failed = argc < 4 || compile(argv[1], argv[2], argv[3]) || link_ptx(argv[2], argv[4]);
    fputs(text, failed ? stderr : stdout);
    return failed;
}
