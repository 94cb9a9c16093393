/* The memory of a heap's mailbox, which the device reaches through the current context. */
#ifndef CUDDEV_HOST_MAILBOX_H
#define CUDDEV_HOST_MAILBOX_H

#include "../heap/mailbox.h"
#include "error.h"

cuddev_status mailbox_open(struct heap_mailbox **mailbox, struct heap_mailbox **on_device,
                           const char *call);

/* Whether the context that it was opened in has ended. This one needs no context. */
bool mailbox_is_orphaned(const struct heap_mailbox *mailbox);

void mailbox_close(struct heap_mailbox *mailbox);

#endif
