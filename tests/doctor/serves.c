/* Reads lines such as "sm_80 86", and appends whether that code serves that target. The argument
 * is the release of CUDA, such as 132. */
#include "../../src/objects/arch.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    const unsigned cuda = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 0;
    char code[32], number[16], target[32];
    while (scanf("%31s %15s", code, number) == 2) {
        snprintf(target, sizeof target, "sm_%s", number);
        const enum code_kind kind = code[0] == 's' ? CODE_MACHINE : CODE_PTX;
        const bool serves = arch_serves_in(cuda, kind, arch_parse(code), arch_parse(target));
        printf("%s %s %s\n", code, number, serves ? "yes" : "no");
    }
    return 0;
}
