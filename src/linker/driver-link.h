/* The driver's linker. These come after driver_enter. */
#ifndef CUDDEV_LINKER_DRIVER_LINK_H
#define CUDDEV_LINKER_DRIVER_LINK_H

#include "../resolve/inputs.h"

bool driver_has_linker(void);

/* Hold no lock: it waits for the loader's. */
void driver_load_linker(void);

/* The image, a finished cubin, lives in the arena. `inputs` are those of plan_inputs. */
bool driver_link(struct arena *arena, const struct plan *plan, struct list inputs,
                 struct span *image, struct error *error);

/* Has the driver read the inputs, and compile those that are PTX. Hold no lock. */
bool driver_check_inputs(struct list inputs, struct error *error);

#endif
