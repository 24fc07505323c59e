/* Three quarters of the activations are zero, so a layer lists the others and multiplies only those. Weights are
 * unsigned because Xtensa has no signed byte load. */
#include "network.h"

#if defined(__XTENSA__) && !defined(__clang__)
#pragma GCC optimize("no-schedule-insns") /* it would load all weights first, and run out of registers */
#endif

#if defined(__GNUC__) /* by itself, such a function needs no more registers than Xtensa has */
#define APART __attribute__((noinline))
#define UNROLLED _Pragma("GCC unroll 8")
#else
#define APART
#define UNROLLED
#endif

enum { BLOCK = 8, MOST_RUNS = 4, MOST_CHANNELS = 336 }; /* sums that stay in registers; rows of a kernel */

typedef struct { /* the entries under one row of a kernel, and what to add to their offsets to reach the weights */
    const net_entry *first, *end;
    int32_t base;
} run;

APART static void list_entries(const net_layer *layer, net_work *work) {
    const uint8_t *value = work->maps;
    const unsigned step = layer->channels, depth = layer->depth;
    net_entry *entry = work->entries;
    int32_t sum = 0;
    int pixel = 0;
    for (int row = 0; row < layer->rows; row++) {
        unsigned offset = 0;
        for (int column = 0; column < layer->columns; column++, pixel++) {
            work->firsts[pixel] = (uint16_t)(entry - work->entries);
            work->sums[pixel] = sum;
            const uint8_t *end = value + depth;
            for (; end - value >= BLOCK; value += BLOCK, offset += BLOCK * step) {
                UNROLLED for (unsigned i = 0; i < BLOCK; i++) {
                    const uint8_t one = value[i];
                    if (one) sum += one, entry->value = one, entry++->offset = (uint16_t)(offset + i * step);
                }
            }
            for (; value != end; value++, offset += step) {
                const uint8_t one = *value;
                if (one) sum += one, entry->value = one, entry++->offset = (uint16_t)offset;
            }
        }
    }
    work->firsts[pixel] = (uint16_t)(entry - work->entries);
    work->sums[pixel] = sum;
}

/* (a * b + 2^30 - down) >> 31 for a and b below 2^31, without a 64-bit product. */
static inline uint32_t high_half(uint32_t a, uint32_t b, uint32_t down) {
    uint32_t a0 = a & 0xFFFF, a1 = a >> 16, b0 = b & 0xFFFF, b1 = b >> 16;
    uint32_t middle = a0 * b1 + a1 * b0 + ((a0 * b0 + 0x10000 - down) >> 16) + 0x3FFF;
    return 2 * a1 * b1 + (middle >> 15);
}

static inline uint32_t rescaled(uint32_t size, uint32_t negative, const net_layer *layer, int channel) {
    unsigned shift = layer->shifts[channel];
    uint32_t high = high_half(size, (uint32_t)layer->multipliers[channel], negative);
    return ((high >> (shift - 1)) + 1) >> 1;
}

APART static void rescale_positive(const net_layer *layer, const int32_t *sums, int32_t excess, uint8_t *out) {
    const int32_t *biases = layer->biases;
    for (int block = 0, channels = layer->channels; block < channels; block += BLOCK) {
        UNROLLED for (int i = 0; i < BLOCK; i++) {
            const int32_t sum = sums[i] + biases[i];
            uint32_t value = 0;
            if (sum > excess) {
                value = rescaled((uint32_t)(sum - excess), 0, layer, block + i);
                value = value < 255 ? value : 255;
            }
            out[i] = (uint8_t)value;
        }
        sums += BLOCK, biases += BLOCK, out += BLOCK;
    }
}

APART static void rescale_signed(const net_layer *layer, const int32_t *sums, int32_t excess, uint8_t *out) {
    for (int i = 0; i < layer->channels; i++) {
        const int32_t sum = sums[i] + layer->biases[i] - excess;
        const uint32_t size = rescaled((uint32_t)(sum < 0 ? -sum : sum), sum < 0, layer, i);
        out[i] = (uint8_t)(sum < 0 ? (size < 128 ? 128 - size : 0) : (size < 127 ? 128 + size : 255));
    }
}

APART static void accumulate(const run *runs, const run *last, const uint8_t *weights, int channels, int32_t *sums) {
    for (const int32_t *stop = sums + channels; sums != stop; sums += BLOCK, weights += BLOCK) {
        int32_t s0 = 0, s1 = 0, s2 = 0, s3 = 0, s4 = 0, s5 = 0, s6 = 0, s7 = 0;
        for (const run *one = runs; one != last; one++) {
            const net_entry *entry = one->first, *end = one->end;
            const uintptr_t base = (uintptr_t)weights + (uintptr_t)(intptr_t)one->base; /* may lie before them */
            do {
                const uint8_t *w = (const uint8_t *)(base + entry->offset);
                const int32_t value = entry->value;
                s0 += w[0] * value, s1 += w[1] * value, s2 += w[2] * value, s3 += w[3] * value;
                s4 += w[4] * value, s5 += w[5] * value, s6 += w[6] * value, s7 += w[7] * value;
            } while (++entry != end);
        }
        sums[0] = s0, sums[1] = s1, sums[2] = s2, sums[3] = s3, sums[4] = s4, sums[5] = s5, sums[6] = s6, sums[7] = s7;
    }
}

/* The outputs of the kernel whose corner is at a row and column of the input. */
static void convolve(const net_layer *layer, int last, int row, int column, const net_work *work, uint8_t *out) {
    const int begin = column < 0 ? 0 : column;
    const int end = column + layer->kernel_columns < layer->columns ? column + layer->kernel_columns : layer->columns;
    run runs[MOST_RUNS], *next = runs;
    int32_t excess = 0, sums[MOST_CHANNELS];
    for (int k = row < 0 ? -row : 0; k < layer->kernel_rows && row + k < layer->rows; k++) {
        const int pixel = (row + k) * layer->columns;
        next->first = work->entries + work->firsts[pixel + begin];
        next->end = work->entries + work->firsts[pixel + end];
        next->base = (k * layer->kernel_columns - column) * layer->depth * layer->channels;
        excess += 128 * (work->sums[pixel + end] - work->sums[pixel + begin]);
        next += next->first != next->end;
    }
    accumulate(runs, next, layer->weights, layer->channels, sums);
    (last ? rescale_signed : rescale_positive)(layer, sums, excess, out);
}

static void pool(const net_layer *layer, uint8_t *maps) {
    const int across = layer->channels, down = layer->out_columns * across;
    uint8_t *out = maps;
    for (const uint8_t *row = maps; row != maps + layer->out_rows * down; row += 2 * down) {
        for (const uint8_t *pixel = row; pixel != row + down; pixel += 2 * across) {
            for (const uint8_t *in = pixel; in != pixel + across; in++) {
                uint8_t upper = in[0] > in[across] ? in[0] : in[across];
                uint8_t lower = in[down] > in[down + across] ? in[down] : in[down + across];
                *out++ = upper > lower ? upper : lower;
            }
        }
    }
}

void net_run(const net *network, net_work *work) {
    for (int k = 0; k < network->count; k++) {
        const net_layer *layer = &network->layers[k];
        uint8_t *out = work->maps;
        list_entries(layer, work);
        for (int row = 0; row < layer->out_rows; row++) {
            for (int column = 0; column < layer->out_columns; column++, out += layer->channels)
                convolve(layer, k + 1 == network->count, row * layer->stride - layer->top,
                         column * layer->stride - layer->left, work, out);
        }
        if (layer->pool) pool(layer, work->maps);
    }
}
