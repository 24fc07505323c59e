#include "protocol.h"

#include <math.h>
#include <string.h>

enum { HEADER = 6, VERSION = 1, NO_VALUE = -32768 };

static uint8_t *put(uint8_t *at, uint32_t value, int size) {
    for (int i = 0; i < size; i++) *at++ = (uint8_t)(value >> 8 * i);
    return at;
}

static uint8_t *put_scaled(uint8_t *at, float value) {
    return put(at, (uint32_t)(fabsf(value) < 32767 ? lrintf(value) : NO_VALUE), 2);
}

/* Adds the header and zlib's CRC-32 to the payload that ends at `end`. */
static size_t seal(uint8_t *packet, int type, uint8_t *end) {
    uint32_t crc = 0xFFFFFFFF;
    packet[0] = 0xA7, packet[1] = 0x68, packet[2] = VERSION, packet[3] = (uint8_t)type;
    put(packet + 4, (uint32_t)(end - packet - HEADER), 2);
    for (const uint8_t *at = packet; at != end; at++) {
        crc ^= *at;
        for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320 : 0);
    }
    return (size_t)(put(end, ~crc, 4) - packet);
}

size_t protocol_pose(const reading *frame, const nano_hand *hand, int with_frame, uint8_t packet[PACKET_MOST]) {
    uint8_t *at = put(put(packet + HEADER, frame->number, 4), frame->milliseconds, 4);
    *at++ = (uint8_t)frame->lens;
    *at++ = (uint8_t)hand->present;
    *at++ = (uint8_t)hand->side;
    *at++ = (uint8_t)(255 * hand->confidence + 0.5f);
    for (int k = 0; k < 63; k++) at = put_scaled(at, 10 * hand->joints[k / 3][k % 3]);
    for (int k = 0; with_frame && k < MLX_PIXELS; k++) at = put_scaled(at, 100 * frame->celsius[k]);
    return seal(packet, PACKET_POSE, at);
}

size_t protocol_status(sensor_status status, uint8_t packet[PACKET_MOST]) {
    return seal(packet, PACKET_STATUS, put(packet + HEADER, status, 1));
}

void protocol_receive(uint8_t byte, uint8_t window[COMMAND_SIZE], int *send_frames) {
    uint8_t expected[COMMAND_SIZE];
    memmove(window, window + 1, COMMAND_SIZE - 1);
    window[COMMAND_SIZE - 1] = byte;
    seal(expected, PACKET_SEND_FRAMES, put(expected + HEADER, window[HEADER], 1));
    if (!memcmp(window, expected, COMMAND_SIZE)) *send_frames = window[HEADER] != 0;
}
