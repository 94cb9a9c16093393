/*
 * Not for sources to include. It has a file register its device code before static objects are
 * made.
 *
 * No kernel of a device link can be launched until each of the link's files has run the constructor
 * that nvcc wrote for it. Those run in the order of the link line, each beside its file's own
 * static objects. So without this, a static object could launch a kernel only from the very last
 * file.
 */
#ifndef __sti____cudaRegisterAll
#define __sti____cudaRegisterAll(none)                                                             \
    __attribute__((constructor(101))) __sti____cudaRegisterAll(none)
#endif
