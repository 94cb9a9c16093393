/* Pieces of fixes that several rules give. */
#ifndef CUDDEV_DOCTOR_FIXES_H
#define CUDDEV_DOCTOR_FIXES_H

#include "link.h"

/* nvcc's flags for the link's architectures, or else for those that its modules have. */
GPtrArray *arch_flags(const struct link *link);
GPtrArray *arch_flags_of(struct doctor *doctor, const struct module *module);

/* Appends the command again, unchanged or with `words` (may be NULL) standing for the place. */
void fix_rerun(const struct link *link, struct finding *finding);
void fix_edit(const struct link *link, struct finding *finding, struct place place,
              const GPtrArray *words);

/* Compiles the unit's source with these flags, and puts it back into its archive. */
void fix_recompile(const struct link *link, struct finding *finding, struct unit *unit,
                   const GPtrArray *flags);

/* Device-links all the inputs once, and links with that in place of any device-link object. */
void fix_device_link(const struct link *link, struct finding *finding);

/* The flags that add one of the toolkit's libraries to the command. */
GPtrArray *toolkit_library_flags(const struct link *link, const char *name);

/* set_target_properties, for the target that makes the file. */
void fix_cmake_property(const struct link *link, struct finding *finding, const char *path,
                        const char *setting);

/* Where a further input can go: after the last object. */
struct place place_for_input(const struct link *link);

#endif
