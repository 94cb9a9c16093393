/* What the readers of each format share. Nothing outside this folder needs it. */
#ifndef CUDDEV_OBJECTS_READERS_H
#define CUDDEV_OBJECTS_READERS_H

#include "fatbin.h"
#include "names.h"

#include <gelf.h>

struct module *module_add(struct unit *unit, enum module_state state);
struct image *image_add(struct module *module, enum code_kind kind, struct span stored);
void module_free(void *module);

/* image_code, but an error does not name the file. */
const struct device_code *image_decode(struct image *image, GError **error);

struct device_code *code_new(void);
void code_free(struct device_code *code);

/* Takes the name. Of two symbols with one name, code_find gives the first. */
struct device_symbol *code_add_symbol(struct device_code *code, char *name, enum symbol_kind kind);

/* Maps a file for as long as the binary lives. */
bool binary_map(struct binary *binary, const char *path, struct span *bytes, GError **error);

/* Recognises the bytes, and adds a unit for them. `member` is NULL outside archives. */
bool unit_read(struct binary *binary, const char *member, struct span bytes, GError **error);

bool archive_read(struct binary *binary, struct span bytes, GError **error);
bool host_read(struct unit *unit, GError **error);
void host_symbols_free(struct host_symbols *symbols);

/* Adds a module for each container in the bytes. */
bool fatbin_read(struct unit *unit, struct span bytes, enum module_state state, GError **error);
struct device_code *cubin_read(struct span bytes, GError **error);
struct device_code *ptx_read(struct span bytes, GError **error);
bool ptx_recognise(struct span bytes);

struct section {
    Elf_Scn *handle;
    GElf_Shdr header;
    const char *name;
    struct span bytes; /* empty if it takes no room in the file */
};

/* Opens a 64-bit little-endian ELF file whose sections all lie inside the bytes. */
Elf *elf_open(struct span bytes, GElf_Ehdr *header, GError **error);

/* False if there is no such section. */
bool section_at(Elf *elf, size_t index, struct section *section);

/* Start with a zeroed section. */
bool section_next(Elf *elf, struct section *section);

/* Reads entry `index` of a REL or RELA section. False past the end. */
bool section_relocation(const struct section *section, int index, GElf_Rela *relocation);

#endif
