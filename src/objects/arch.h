/* GPU architectures, and which code can serve which. */
#ifndef CUDDEV_OBJECTS_ARCH_H
#define CUDDEV_OBJECTS_ARCH_H

#include <stdbool.h>

struct arch {
    unsigned number; /* 90 for sm_90; 0 if unknown */
    char suffix;     /* 'a', 'f' or '\0' */
};

enum code_kind { CODE_MACHINE, CODE_PTX, CODE_LTO, CODE_UNKNOWN };

struct arch_name {
    char text[32];
};

/* Reads "sm_90a", "compute_75" or "lto_80". The number is 0 for anything else. */
struct arch arch_parse(const char *text);

/* nvcc's name: sm_N for machine code, compute_N for PTX, lto_N for LTO IR. */
struct arch_name arch_name(enum code_kind kind, struct arch arch);

bool arch_equal(struct arch a, struct arch b);
bool arch_serves(enum code_kind kind, struct arch code, struct arch target);

/* The same for the nvlink of one release, such as 132. Later ones differ in a few pairs. */
bool arch_serves_in(unsigned cuda, enum code_kind kind, struct arch code, struct arch target);

#endif
