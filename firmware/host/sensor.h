/* A simulated MLX90640 behind port.h's I2C calls, which shows a film in a loop. */
#ifndef RBFHAND_HOST_SENSOR_H
#define RBFHAND_HOST_SENSOR_H

#include <signal.h>
#include <stddef.h>

/* `frames` is `count` times 768 temperatures [°C] in the driver's order. Each is shown for both subpages. */
void sensor_show(const float *frames, size_t count, int lens);

/* While it is unplugged, nothing answers, and it forgets its settings. A glitch fails one transfer. */
extern volatile sig_atomic_t sensor_unplugged, sensor_glitch;

#endif
