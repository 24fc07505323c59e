/* Int8 networks with TFLite Micro's arithmetic, to the bit. Integers only, and no library calls. */
#ifndef RBFHAND_NETWORK_H
#define RBFHAND_NETWORK_H

#include <stdint.h>

/* The largest maps of any model: as a layer makes them, and as the next one takes them, after pooling. */
enum { NET_MOST_MADE = 6144, NET_MOST_TAKEN = 3456, NET_MOST_PIXELS = 768 };

/* A convolution; a dense layer's kernel covers its whole input. All but a network's last have a ReLU. */
typedef struct {
    uint16_t rows, columns, depth, kernel_rows, kernel_columns, stride, top, left, out_rows, out_columns;
    uint16_t channels; /* a multiple of 8 */
    uint16_t pool;     /* 1 if 2x2 max-pooling follows */
    const uint8_t *weights; /* [kernel row][kernel column][depth][channel], each 128 above its value */
    const int32_t *biases, *multipliers;
    const uint8_t *shifts; /* an output is its sum * multiplier / 2^(31 + shift) */
} net_layer;

typedef struct {
    const net_layer *layers;
    int count;
} net;

typedef struct { /* an activation that is not zero */
    uint16_t offset, value;
} net_entry;

typedef struct {
    uint8_t maps[NET_MOST_MADE]; /* [row][column][channel], each 128 above TFLite's int8 */
    net_entry entries[NET_MOST_TAKEN];
    uint16_t firsts[NET_MOST_PIXELS + 1]; /* each pixel's first entry */
    int32_t sums[NET_MOST_PIXELS + 1];    /* of all the values before that */
} net_work;

/* The input is in `work->maps`, and the output replaces it. */
void net_run(const net *network, net_work *work);

#endif
