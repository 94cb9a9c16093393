/* An image as a row of Zstandard frames, each with a checksum, which several cores can expand. */
#ifndef CUDDEV_CACHE_FRAMES_H
#define CUDDEV_CACHE_FRAMES_H

#include "../base/arena.h"
#include "../base/span.h"

#define LARGEST_IMAGE ((uint64_t)1 << 32)

bool frames_pack(struct arena *arena, struct span image, struct span *frames, struct error *error);

/* False if they are damaged or cut short, which leaves the arena as it was. */
bool frames_unpack(struct arena *arena, struct span frames, struct span *image);

#endif
