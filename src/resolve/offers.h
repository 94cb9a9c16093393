/* Which definition a name gets. */
#ifndef CUDDEV_RESOLVE_OFFERS_H
#define CUDDEV_RESOLVE_OFFERS_H

#include "binaries.h"

/* A definition, and a binary that holds it. A module that several hold has an offer from each. */
struct offer {
    struct device_reference *reference;
    const struct linked_binary *binary;
};

struct offers {
    struct arena *arena;
    struct map by_name;
};

/* Those of every binary that is open or expected. */
struct offers offers_gather(const struct process *process, struct arena *arena);

/* NULL if there is none in its scope. Sets *rival if a second strong definition is as near. */
const struct offer *offers_choose(const struct offers *offers, const struct device_reference *user,
                                  const struct offer **rival);

/* What an expected plugin would give a name that is missing, if it came into scope. Or NULL. */
const struct offer *offers_foresee(const struct offers *offers,
                                   const struct device_reference *user);

/* Whether the user has a weak definition of its own, and the other's is not the same code. */
bool offers_differ(const struct offers *offers, const struct device_reference *user,
                   const struct device_reference *other);

#endif
