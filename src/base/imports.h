/* The imports of a binary that is loaded, as the loader has laid them out in memory. */
#ifndef CUDDEV_BASE_IMPORTS_H
#define CUDDEV_BASE_IMPORTS_H

#include <link.h>
#include <stdbool.h>

/* Whether the binary names the library as a dependency of its own. */
bool imports_need(const struct dl_phdr_info *binary, const char *soname);
bool imports_need_library(const struct dl_phdr_info *binary, const struct link_map *library);

bool imports_have_symbol(const struct dl_phdr_info *binary, const char *name);

/* Has the binary's calls of each function go to its replacement, if that gives one. */
typedef void (*any_function)(void);
void imports_replace(const struct dl_phdr_info *binary,
                     any_function (*replacement_of)(const char *name));

#endif
