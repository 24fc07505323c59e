#include "mlx90640.h"

#include <math.h>

#define KELVIN 273.15f

enum { /* EEPROM words */
    OPTIONS = 0x0A, OFFSETS = 0x10, SENSITIVITIES = 0x20, GAIN = 0x30, PTAT_AT_25, PTAT_SLOPES, SUPPLY, BY_SUPPLY,
    BY_TEMPERATURE = 0x36, SCALES = 0x38, BLIND_SENSITIVITY, BLIND_OFFSET, BLIND_SLOPES, GRADIENT, RANGE_SLOPES,
    RANGES = 0x3F, FIRST_PIXEL
};
enum { RAM_VBE = 0x300, RAM_BLIND = 0x308, RAM_GAIN = 0x30A, RAM_PTAT = 0x320, RAM_SUPPLY = 0x32A };
enum { MOST_FAULTY = 16 }; /* the datasheet allows four */

static int bits(uint16_t word, int first, int count) { return (word >> first) & ((1 << count) - 1); }

static float signed_bits(uint16_t word, int first, int count) {
    int value = bits(word, first, count);
    return (float)(value >= 1 << (count - 1) ? value - (1 << count) : value);
}

static float signed_word(uint16_t word) { return signed_bits(word, 0, 16); }

static float fourth_power(float x) { return x * x * (x * x); }

static float fourth_root(float x) { return sqrtf(sqrtf(x)); }

/* Offsets and sensitivities are each a mean, plus a row's, a column's and the pixel's own part. */
static float deviation(const uint16_t *table, int row, int column, float own) {
    return ldexpf(signed_bits(table[2 + row / 4], 4 * (row % 4), 4), bits(table[0], 8, 4)) +
           ldexpf(signed_bits(table[8 + column / 4], 4 * (column % 4), 4), bits(table[0], 4, 4)) +
           ldexpf(own, bits(table[0], 0, 4));
}

static int calibrate_pixels(const uint16_t *ee, mlx_calibration *c) {
    int temperature_scale = -8 - bits(ee[SCALES], 4, 4), supply_scale = -bits(ee[SCALES], 8, 4);
    int sensitivity_scale = -30 - bits(ee[SENSITIVITIES], 12, 4), faulty = 0;
    for (int at = 0; at < MLX_PIXELS; at++) {
        int row = at / MLX_COLUMNS, column = at % MLX_COLUMNS;
        uint16_t word = ee[FIRST_PIXEL + at];
        mlx_pixel *pixel = &c->pixels[at];
        float shared = signed_bits(ee[BY_TEMPERATURE + column % 2], 8 - 8 * (row % 2), 8);
        float sensitivity = ee[SENSITIVITIES + 1] + deviation(ee + SENSITIVITIES, row, column, signed_bits(word, 4, 6));
        int is_faulty = word == 0 || bits(word, 0, 1) || sensitivity <= 0;
        pixel->offset = signed_word(ee[OFFSETS + 1]) + deviation(ee + OFFSETS, row, column, signed_bits(word, 10, 6));
        pixel->by_temperature =
            ldexpf(shared + ldexpf(signed_bits(word, 1, 3), bits(ee[SCALES], 0, 4)), temperature_scale);
        pixel->by_supply = ldexpf(signed_bits(ee[BY_SUPPLY], 12 - 4 * (row % 2) - 8 * (column % 2), 4), supply_scale);
        pixel->sensitivity = is_faulty ? 0 : ldexpf(sensitivity, sensitivity_scale);
        faulty += is_faulty;
    }
    c->blind[0].offset = signed_bits(ee[BLIND_OFFSET], 0, 10);
    c->blind[0].by_temperature = ldexpf(signed_bits(ee[BLIND_SLOPES], 0, 8), temperature_scale);
    c->blind[0].by_supply = ldexpf(signed_bits(ee[BLIND_SLOPES], 8, 8), supply_scale);
    c->blind[0].sensitivity = ldexpf(signed_bits(ee[BLIND_SENSITIVITY], 0, 10), sensitivity_scale + 3);
    c->blind[1] = c->blind[0];
    c->blind[1].offset += signed_bits(ee[BLIND_OFFSET], 10, 6);
    c->blind[1].sensitivity *= 1 + signed_bits(ee[BLIND_SENSITIVITY], 10, 6) / 128;
    return faulty;
}

static void calibrate_ranges(const uint16_t *ee, mlx_calibration *c) {
    int step = 10 * bits(ee[RANGES], 12, 2), scale = -8 - bits(ee[RANGES], 0, 4);
    c->range_start[0] = -40;
    c->range_start[1] = 0;
    c->range_start[2] = (float)(step * bits(ee[RANGES], 4, 4));
    c->range_start[3] = c->range_start[2] + (float)(step * bits(ee[RANGES], 8, 4));
    for (int k = 0; k < 4; k++) c->range_slope[k] = ldexpf(signed_bits(ee[RANGE_SLOPES + k / 2], 8 * (k % 2), 8), scale);
    c->range_factor[0] = 1 / (1 + 40 * c->range_slope[0]);
    c->range_factor[1] = 1;
    for (int k = 1; k < 3; k++)
        c->range_factor[k + 1] = c->range_factor[k] * (1 + c->range_slope[k] * (c->range_start[k + 1] - c->range_start[k]));
}

mlx_status mlx_calibrate(const uint16_t ee[MLX_WORDS], mlx_calibration *c) {
    c->supply_slope = 32 * signed_bits(ee[SUPPLY], 8, 8);
    c->supply_at_25 = (float)(32 * (bits(ee[SUPPLY], 0, 8) - 256) - 8192);
    c->ptat_by_supply = signed_bits(ee[PTAT_SLOPES], 10, 6) / 4096;
    c->ptat_slope = signed_bits(ee[PTAT_SLOPES], 0, 10) / 8;
    c->ptat_at_25 = signed_word(ee[PTAT_AT_25]);
    c->ptat_alpha = (float)bits(ee[OFFSETS], 12, 4) / 4 + 8;
    c->gain = signed_word(ee[GAIN]);
    c->gradient = signed_bits(ee[GRADIENT], 0, 8) / 32;
    c->sensitivity_by_temperature = signed_bits(ee[GRADIENT], 8, 8) / 8192;
    c->resolution = bits(ee[SCALES], 12, 2);
    calibrate_ranges(ee, c);
    if (calibrate_pixels(ee, c) > MOST_FAULTY || c->supply_slope == 0 || c->ptat_slope == 0 || c->gain <= 0)
        return MLX_BAD_EEPROM;
    return bits(ee[OPTIONS], 11, 1) ? MLX_NOT_CHESS : MLX_OK;
}

/* What a pixel received. `warmer` and `higher` are the sensor's temperature less 25 °C and its supply less 3.3 V. */
static float signal_of(const mlx_pixel *pixel, uint16_t word, float gain, float warmer, float higher) {
    return signed_word(word) * gain -
           pixel->offset * (1 + pixel->by_temperature * warmer) * (1 + pixel->by_supply * higher);
}

/* `ratio` is signal over sensitivity, and `surround` what the sensor and the room add to it [K^4]. */
static float object_temperature(const mlx_calibration *c, float ratio, float surround) {
    float rough = fourth_root(ratio + surround) - KELVIN;
    float nearly = fourth_root(ratio / (1 + c->range_slope[1] * rough) + surround) - KELVIN;
    int k = (nearly >= c->range_start[1]) + (nearly >= c->range_start[2]) + (nearly >= c->range_start[3]);
    float factor = c->range_factor[k] * (1 + c->range_slope[k] * (nearly - c->range_start[k]));
    return fourth_root(ratio / factor + surround) - KELVIN;
}

mlx_status mlx_read_subpage(const mlx_calibration *c, const uint16_t ram[MLX_WORDS], uint16_t control, int subpage,
                            float emissivity, float celsius[MLX_PIXELS]) {
    float supply = ldexpf(signed_word(ram[RAM_SUPPLY]), c->resolution - bits(control, 10, 2));
    float higher = (supply - c->supply_at_25) / c->supply_slope;
    float ptat = signed_word(ram[RAM_PTAT]), gain = c->gain / signed_word(ram[RAM_GAIN]);
    float artificial = ldexpf(ptat / (ptat * c->ptat_alpha + signed_word(ram[RAM_VBE])), 18);
    float warmer = (artificial / (1 + c->ptat_by_supply * higher) - c->ptat_at_25) / c->ptat_slope;
    if (!bits(control, 12, 1)) return MLX_NOT_CHESS;
    if (!(fabsf(higher) < 1 && fabsf(warmer) < 110 && gain > 0 && isfinite(gain)) || (subpage & ~1))
        return MLX_BAD_SUBPAGE;

    const mlx_pixel *blind = &c->blind[subpage];
    float stray = c->gradient * signal_of(blind, ram[RAM_BLIND + 32 * subpage], gain, warmer, higher);
    float sensor = fourth_power(warmer + 25 + KELVIN), room = fourth_power(warmer + 17 + KELVIN);
    float surround = room - (room - sensor) / emissivity;
    float efficiency = emissivity * (1 + c->sensitivity_by_temperature * warmer);
    for (int row = 0; row < MLX_ROWS; row++) {
        for (int at = row * MLX_COLUMNS + (row + subpage) % 2; at < (row + 1) * MLX_COLUMNS; at += 2) {
            const mlx_pixel *pixel = &c->pixels[at];
            float sensitivity = (pixel->sensitivity - c->gradient * blind->sensitivity) * efficiency;
            float ratio = (signal_of(pixel, ram[at], gain, warmer, higher) - stray) / sensitivity;
            celsius[at] = pixel->sensitivity > 0 ? object_temperature(c, ratio, surround) : NAN;
        }
    }
    return MLX_OK;
}
