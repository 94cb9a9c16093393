/*
 * Which binaries of a process can see each other, by the rules of ld.so.
 *
 * The program and the libraries that it starts with are seen by all. Each later dlopen forms a
 * group: the opened library and all that it needs. Near to a library are the group that loaded it,
 * and what had been opened with RTLD_GLOBAL by then. It looks further only for what is not there:
 * in later groups that need it too, or that are opened with RTLD_GLOBAL.
 *
 * A module that the program adds from memory is a plugin with no file. No other module sees it, and
 * all that is near to it looks there for what it lacks.
 */
#ifndef CUDDEV_RESOLVE_SCOPE_H
#define CUDDEV_RESOLVE_SCOPE_H

#include "../base/list.h"
#include "../base/map.h"

/* A program or a shared library, with or without device code. */
struct loaded_binary {
    const char *path;
    const char *soname; /* or NULL */
    struct list needed; /* names */
    bool global;        /* opened with RTLD_GLOBAL */
    bool expected;      /* not loaded yet, but taken to be opened after all that are */
    bool from_memory;   /* a cuddev_dynamic_module */
    bool on_trial;      /* such a one that may yet be refused, so nothing else sees it */
    struct map exports; /* of the program alone: the host names that plugins can bind to */

    /* scope_assign fills in the rest. */
    size_t position;    /* 0 for the program */
    bool at_start;      /* loaded with the program */
    struct list groups; /* the opened library of each group that it is in, oldest first */
};

enum scope { SCOPE_OUTSIDE, SCOPE_FAR, SCOPE_NEAR };

/* The objects are in the order of loading, so the program is first. */
void scope_assign(struct arena *arena, struct list objects);

/* Where `user` finds `provider`. NULL stands for a library that has been closed. */
enum scope scope_between(const struct loaded_binary *user, const struct loaded_binary *provider);

/* Whether `user` looks in a module from memory, once that has passed its trial. */
bool scope_can_supply(const struct loaded_binary *module, const struct loaded_binary *user);

/* For qsort-like use: older groups come first, and within a group libraries before their users. */
int scope_compare(const struct loaded_binary *one, const struct loaded_binary *other);

#endif
