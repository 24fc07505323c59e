/* The task that reads the MLX90640, and finds it again after any fault. */
#ifndef RBFHAND_READER_H
#define RBFHAND_READER_H

#include "mlx90640.h"

typedef enum { SENSOR_OK, SENSOR_MISSING, SENSOR_BUS_ERROR, SENSOR_BAD_EEPROM, SENSOR_STALLED } sensor_status;

typedef struct reading {
    sensor_status status;
    int lens;
    uint32_t number, milliseconds; /* a gap in the numbers is a frame that was not estimated */
    float celsius[MLX_PIXELS];     /* in the driver's order */
} reading;

typedef struct {
    int rate; /* subpages a second: 1, 2, 4, 8, 16, 32 or 64 */
    int lens; /* 55, 110, or 0 to ask the sensor */
    float emissivity;
} reader_settings;

/* Zero it, then fill in the settings. */
typedef struct {
    reader_settings settings;
    int connected, subpages, bad_subpages;
    uint16_t control, words[MLX_WORDS];
    mlx_calibration calibration;
    reading latest;
} reader;

/* Call it for ever. Each subpage posts a frame, in which the other subpage is the one before; a fault posts a status. */
void reader_step(reader *self);

#endif
