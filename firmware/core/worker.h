/* The task that turns readings into packets, while the reader waits for the next one. */
#ifndef RBFHAND_WORKER_H
#define RBFHAND_WORKER_H

#include "protocol.h"

typedef struct { /* starts as zeros */
    int send_frames;
    uint8_t window[COMMAND_SIZE], packet[PACKET_MOST];
    reading frame;
    nano_work work;
} worker;

/* Call it for ever. */
void worker_step(worker *self);

#endif
