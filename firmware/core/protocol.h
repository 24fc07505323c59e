/* The serial protocol, version 1. docs/firmware.md has the layout. */
#ifndef RBFHAND_PROTOCOL_H
#define RBFHAND_PROTOCOL_H

#include <stddef.h>

#include "nano.h"
#include "reader.h"

enum { PACKET_POSE = 1, PACKET_STATUS, PACKET_SEND_FRAMES };
enum { PACKET_MOST = 6 + 138 + 2 * MLX_PIXELS + 4, COMMAND_SIZE = 6 + 1 + 4 };

/* Each returns the packet's size. */
size_t protocol_pose(const reading *frame, const nano_hand *hand, int with_frame, uint8_t packet[PACKET_MOST]);
size_t protocol_status(sensor_status status, uint8_t packet[PACKET_MOST]);

/* Take one byte from the computer into a window of the last ones. If that completes a command, it sets `send_frames`. */
void protocol_receive(uint8_t byte, uint8_t window[COMMAND_SIZE], int *send_frames);

#endif
