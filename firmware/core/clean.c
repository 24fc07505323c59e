/* rbfhand/thermal/clean.py explains each step, and a test holds the two together. */
#include "clean.h"

#include <math.h>
#include <string.h>

#define EACH_PIXEL for (int row = 0, at = 0; row < IMAGE_ROWS; row++) for (int column = 0; column < IMAGE_COLUMNS; column++, at++)

enum { FEWEST_READINGS = 320 };

static int reflected(int index, int size) { return index < 0 ? 1 : index == size ? size - 2 : index; }

static float get(const float *image, int row, int column) {
    return image[reflected(row, IMAGE_ROWS) * IMAGE_COLUMNS + reflected(column, IMAGE_COLUMNS)];
}

static void fill(float *image, float *before) {
    for (int left = 1; left;) {
        left = 0;
        memcpy(before, image, IMAGE_PIXELS * sizeof *image);
        EACH_PIXEL {
            float value = 0, weights = 0;
            if (!isnan(before[at])) continue;
            for (int down = 0; down < 2; down++) {
                float a = get(before, row - down, column - !down), b = get(before, row + down, column + !down);
                a = isnan(a) ? b : a;
                b = isnan(b) ? a : b;
                if (isnan(a)) continue;
                float weight = 1 / (1 + fabsf(a - b));
                value += weight * (a + b);
                weights += 2 * weight;
            }
            if (weights > 0) image[at] = value / weights;
            else left = 1;
        }
    }
}

static void drop_spikes(float *image, const float *before) {
    EACH_PIXEL {
        float low = INFINITY, high = -INFINITY;
        if (fabsf(before[at] - get(before, row, column + 1)) <= 6) continue;
        for (int k = 0; k < 9; k++) {
            float value = get(before, row + k / 3 - 1, column + k % 3 - 1);
            if (k != 4) low = fminf(low, value), high = fmaxf(high, value);
        }
        if (fabsf(before[at] - (high + low) / 2) > 6 + (high - low) / 2) image[at] = NAN;
    }
}

static float bend(const float *image, int row, int column, int down) {
    return get(image, row - down, column - !down) + get(image, row + down, column + !down) - 2 * get(image, row, column);
}

static void smooth(float *image, float *even) {
    float noise = 0, low = INFINITY, high = -INFINITY;
    EACH_PIXEL even[at] = bend(image, row, column, 0);
    EACH_PIXEL {
        float chess = bend(even, row, column, 1) / 16;
        image[at] -= chess;
        noise += fabsf(chess);
        low = image[at] < low ? image[at] : low;
        high = image[at] > high ? image[at] : high;
    }
    float blur = fminf(fmaxf(9 / (high - low + 1e-3f) - 1, 0), 1) * fminf(noise / (IMAGE_PIXELS * 0.12f), 1) / 6;
    if (blur == 0) return;
    memcpy(even, image, IMAGE_PIXELS * sizeof *image);
    EACH_PIXEL image[at] += blur * (bend(even, row, column, 0) + bend(even, row, column, 1));
}

int clean_frame(const float frame[IMAGE_PIXELS], float image[IMAGE_PIXELS], float scratch[IMAGE_PIXELS]) {
    int blanks = 0, readings = 0;
    for (int at = 0; at < IMAGE_PIXELS; at++) blanks += frame[at] == 0;
    EACH_PIXEL {
        float value = frame[row * IMAGE_COLUMNS + IMAGE_COLUMNS - 1 - column];
        int good = value >= -40 && value <= 300 && (value != 0 || blanks < FEWEST_READINGS);
        image[at] = good ? value : NAN;
        readings += good;
    }
    if (readings < FEWEST_READINGS) return 0;
    fill(image, scratch);
    memcpy(scratch, image, IMAGE_PIXELS * sizeof *image);
    drop_spikes(image, scratch);
    fill(image, scratch);
    smooth(image, scratch);
    return 1;
}
