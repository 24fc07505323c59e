/* What the application needs of a board. esp32/ and host/ each provide it. */
#ifndef RBFHAND_PORT_H
#define RBFHAND_PORT_H

#include <stddef.h>
#include <stdint.h>

/* These return 0 on success. `fast` allows a clock above 400 kHz, at which the EEPROM cannot be read. */
int port_i2c_reset(void);
int port_i2c_read(uint16_t address, uint8_t *bytes, size_t count, int fast);
int port_i2c_write(uint16_t address, uint16_t word);

/* Neither waits for long: a packet that nobody takes is dropped. Reading returns the count. */
void port_serial_write(const uint8_t *bytes, size_t count);
size_t port_serial_read(uint8_t *bytes, size_t most);

uint32_t port_milliseconds(void);
void port_sleep(uint32_t milliseconds);

/* A mailbox between the two tasks, in which a new reading replaces one that has not been taken. Taking waits. */
struct reading;
void port_post(const struct reading *reading);
void port_take(struct reading *reading);

#endif
