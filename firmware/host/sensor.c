#include "sensor.h"

#include <math.h>

#include "mlx90640.h"
#include "port.h"

enum { RAM = 0x0400, EEPROM = 0x2400, STATUS = 0x8000, CONTROL = 0x800D, AT_POWER_ON = 0x1901, NEW_DATA = 8 };

volatile sig_atomic_t sensor_unplugged, sensor_glitch;

/* At 25 °C and 3.3 V. Every pixel has an offset of -60 and a sensitivity of 2^-21, and nothing drifts. */
static uint16_t eeprom[MLX_WORDS] = {[0x11] = (uint16_t)-60, [0x20] = 0x4000, 8192, [0x30] = 6000, 12288, 336, 0x9D68,
                                     [0x38] = 0x2000, [0x3F] = 0x2880};
static uint16_t ram[MLX_WORDS] = {[0x300] = 20000, [0x30A] = 6000, [0x320] = 1500, [0x32A] = (uint16_t)-13056};
static uint16_t status, control = AT_POWER_ON;
static const float *film;
static size_t length, subpages;
static double due; /* [ms] */

void sensor_show(const float *frames, size_t count, int lens) {
    film = frames, length = count;
    eeprom[0x0A] = lens == 110 ? 3 << 2 : 2 << 2;
    for (int at = 0x40; at < MLX_WORDS; at++) eeprom[at] = 2;
}

static void measure(void) {
    const double now = port_milliseconds(), period = 2000.0 / (1 << (control >> 7 & 7));
    if (now < due) return;
    due = now - due < period ? due + period : now + period;
    const float *frame = film + subpages / 2 % length * MLX_PIXELS;
    for (int at = 0; at < MLX_PIXELS; at++) {
        double radiance = 0.95 * pow((double)frame[at] + 273.15, 4) + 0.05 * pow(290.15, 4);
        double counts = (radiance - pow(298.15, 4)) / (1 << 21) - 60;
        if ((at / MLX_COLUMNS + at) % 2 == (int)(subpages % 2))
            ram[at] = (uint16_t)(fabs(counts) < 32767 ? lrint(counts) : -32768);
    }
    status = (uint16_t)(NEW_DATA | subpages++ % 2);
}

static int fails(void) {
    if (sensor_unplugged) control = AT_POWER_ON;
    if (!sensor_glitch) return sensor_unplugged;
    sensor_glitch = 0;
    return 1;
}

int port_i2c_reset(void) { return 0; }

int port_i2c_read(uint16_t address, uint8_t *bytes, size_t count, int fast) {
    if (fails() || (address == EEPROM && fast)) return 1;
    if (address == STATUS) measure();
    const uint16_t *words = address == RAM ? ram : address == EEPROM ? eeprom : address == STATUS ? &status : &control;
    for (size_t i = 0; i < count; i++) bytes[i] = (uint8_t)(words[i / 2] >> (i % 2 ? 0 : 8));
    return 0;
}

int port_i2c_write(uint16_t address, uint16_t word) {
    if (fails()) return 1;
    if (address == CONTROL) control = word, due = 0;
    else status = (uint16_t)((status & 1) | (word & NEW_DATA));
    return 0;
}
