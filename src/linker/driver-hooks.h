/*
 * Hooks for the driver's functions that take a kernel's handle, or lead from one to a variable.
 *
 * A handle belongs to no context, but a late link's image has the addresses of one. The runtime's
 * hooks exchange the handle for the right link's, and these do the same. Few programs need them, so
 * they are not linked into any: once a handle has been given out, the imports of every binary are
 * pointed here.
 */
#ifndef CUDDEV_LINKER_DRIVER_HOOKS_H
#define CUDDEV_LINKER_DRIVER_HOOKS_H

/* Both call the loader, so hold no lock and no answer. */

void driver_hooks_start(void);

/* For the binaries that have been loaded since, if they have been started. */
void driver_hooks_extend(void);

#endif
