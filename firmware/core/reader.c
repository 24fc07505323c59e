#include "reader.h"

#include "port.h"

enum { RAM = 0x0400, EEPROM = 0x2400, STATUS = 0x8000, CONTROL = 0x800D };
enum { NEW_DATA = 1 << 3, OVERWRITE = 0x30, CHESS_18_BITS = 0x1801, RATE_SHIFT = 7, LENS_WORD = 0x0A };
enum { SETTLING = 2, MOST_BAD_SUBPAGES = 4, RETRY_MS = 250, POLL_MS = 1 };

static int read_words(uint16_t address, uint16_t *words, int count, int fast) {
    uint8_t *bytes = (uint8_t *)words;
    if (port_i2c_read(address, bytes, 2 * (size_t)count, fast)) return 1;
    for (int i = 0; i < count; i++) words[i] = (uint16_t)(bytes[2 * i] << 8 | bytes[2 * i + 1]);
    return 0;
}

static sensor_status connect_sensor(reader *self) {
    int code = 1;
    while (code < 7 && 1 << (code - 1) < self->settings.rate) code++;
    self->control = (uint16_t)(CHESS_18_BITS | code << RATE_SHIFT);
    self->subpages = self->bad_subpages = 0;
    if (port_i2c_reset() || read_words(EEPROM, self->words, MLX_WORDS, 0)) return SENSOR_MISSING;
    if (mlx_calibrate(self->words, &self->calibration) != MLX_OK) return SENSOR_BAD_EEPROM;
    self->latest.lens = self->settings.lens ? self->settings.lens : (self->words[LENS_WORD] >> 2 & 3) == 3 ? 110 : 55;
    return port_i2c_write(CONTROL, self->control) || port_i2c_write(STATUS, OVERWRITE) ? SENSOR_BUS_ERROR : SENSOR_OK;
}

/* `subpages` has a bit for each of the two that the frame holds, and above them counts those left to settle. */
static sensor_status read_subpage(reader *self) {
    const uint32_t started = port_milliseconds(), patience = 1000 + 3000 / (uint32_t)self->settings.rate;
    uint16_t status, control;
    for (;; port_sleep(POLL_MS)) {
        if (read_words(STATUS, &status, 1, 1)) return SENSOR_BUS_ERROR;
        if (status & NEW_DATA) break;
        if (port_milliseconds() - started > patience) return SENSOR_STALLED;
    }
    if (port_i2c_write(STATUS, OVERWRITE) || read_words(RAM, self->words, MLX_WORDS, 1) ||
        read_words(CONTROL, &control, 1, 1))
        return SENSOR_BUS_ERROR;
    if (control != self->control) return SENSOR_STALLED; /* it lost power, and may be another sensor now */
    if (self->subpages >> 2 < SETTLING) {
        self->subpages += 4;
    } else if (mlx_read_subpage(&self->calibration, self->words, control, status & 1, self->settings.emissivity,
                                self->latest.celsius) == MLX_OK) {
        self->subpages |= 1 << (status & 1);
        self->bad_subpages = 0;
    } else {
        self->subpages &= ~3;
        if (++self->bad_subpages == MOST_BAD_SUBPAGES) return SENSOR_BUS_ERROR;
    }
    return SENSOR_OK;
}

void reader_step(reader *self) {
    sensor_status status = self->connected ? read_subpage(self) : connect_sensor(self);
    self->connected = status == SENSOR_OK;
    if (self->connected && (self->subpages & 3) != 3) return;
    self->latest.status = status;
    self->latest.milliseconds = port_milliseconds();
    self->latest.number += (uint32_t)self->connected;
    port_post(&self->latest);
    if (!self->connected) port_sleep(RETRY_MS);
}
