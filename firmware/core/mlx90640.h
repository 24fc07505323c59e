/* The MLX90640's raw words as temperatures, by its datasheet's formulas. C99, single precision, no heap. */
#ifndef RBFHAND_MLX90640_H
#define RBFHAND_MLX90640_H

#include <stdint.h>

enum { MLX_ROWS = 24, MLX_COLUMNS = 32, MLX_PIXELS = 768, MLX_WORDS = 832 };

typedef enum {
    MLX_OK,
    MLX_BAD_EEPROM,  /* not what a working sensor holds: a bus that reads all zeros or all ones gives this */
    MLX_BAD_SUBPAGE, /* its supply, temperature or gain words are impossible */
    MLX_NOT_CHESS    /* the sensor reads, or was calibrated, row by row */
} mlx_status;

/* A pixel, or a subpage's compensation pixel, which is blind. */
typedef struct {
    float offset, by_temperature, by_supply;
    float sensitivity; /* 0 if the factory found the pixel faulty */
} mlx_pixel;

typedef struct {
    float supply_slope, supply_at_25, ptat_by_supply, ptat_slope, ptat_at_25, ptat_alpha;
    float gain, gradient, sensitivity_by_temperature;
    /* Sensitivity also depends on the object's temperature, linearly within each of four ranges. */
    float range_start[4], range_slope[4], range_factor[4];
    int resolution;
    mlx_pixel blind[2], pixels[MLX_PIXELS];
} mlx_calibration;

/* `eeprom` is the words from address 0x2400 on. */
mlx_status mlx_calibrate(const uint16_t eeprom[MLX_WORDS], mlx_calibration *calibration);

/* Write one subpage's pixels, in the driver's order, and leave the other's alone. A faulty pixel becomes NaN.
 * `ram` is the words from 0x0400 on, and `control` the register 0x800D. The room is taken to be 8 K colder than
 * the sensor. Nothing is written unless the result is MLX_OK. */
mlx_status mlx_read_subpage(const mlx_calibration *calibration, const uint16_t ram[MLX_WORDS], uint16_t control,
                            int subpage, float emissivity, float celsius[MLX_PIXELS]);

#endif
