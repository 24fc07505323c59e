/* The ESP32-S3's port: the sensor on I2C, packets on the built-in USB serial port, and a task on each core. */
#include "driver/i2c_master.h"
#include "driver/usb_serial_jtag.h"
#include "esp_err.h"
#include "esp_timer.h"
#include "freertos/FreeRTOS.h"
#include "freertos/idf_additions.h"
#include "freertos/queue.h"
#include "freertos/task.h"
#include "port.h"
#include "sdkconfig.h"
#include "worker.h"

#if CONFIG_RBFHAND_LENS != 0 && CONFIG_RBFHAND_LENS != 55 && CONFIG_RBFHAND_LENS != 110
#error "The lens is 0, 55 or 110"
#endif
#if CONFIG_RBFHAND_RATE & (CONFIG_RBFHAND_RATE - 1)
#error "The rate is a power of two"
#endif

enum { SENSOR_ADDRESS = 0x33, I2C_TIMEOUT_MS = 500, USB_TIMEOUT_MS = 20, PRIORITY = 5 };

static i2c_master_bus_handle_t bus;
static i2c_master_dev_handle_t devices[2]; /* the one sensor, at the safe clock and at the fast one */
static QueueHandle_t mailbox;

int port_i2c_reset(void) { return i2c_master_bus_reset(bus) != ESP_OK; }

int port_i2c_read(uint16_t address, uint8_t *bytes, size_t count, int fast) {
    const uint8_t request[] = {(uint8_t)(address >> 8), (uint8_t)address};
    return i2c_master_transmit_receive(devices[fast], request, sizeof request, bytes, count, I2C_TIMEOUT_MS) != ESP_OK;
}

int port_i2c_write(uint16_t address, uint16_t word) {
    const uint8_t request[] = {(uint8_t)(address >> 8), (uint8_t)address, (uint8_t)(word >> 8), (uint8_t)word};
    return i2c_master_transmit(devices[0], request, sizeof request, I2C_TIMEOUT_MS) != ESP_OK;
}

void port_serial_write(const uint8_t *bytes, size_t count) {
    usb_serial_jtag_write_bytes(bytes, count, pdMS_TO_TICKS(USB_TIMEOUT_MS));
}

size_t port_serial_read(uint8_t *bytes, size_t most) {
    int count = usb_serial_jtag_read_bytes(bytes, (uint32_t)most, 0);
    return count > 0 ? (size_t)count : 0;
}

uint32_t port_milliseconds(void) { return (uint32_t)(esp_timer_get_time() / 1000); }

void port_sleep(uint32_t milliseconds) { vTaskDelay(pdMS_TO_TICKS(milliseconds) ? pdMS_TO_TICKS(milliseconds) : 1); }

void port_post(const reading *frame) { xQueueOverwrite(mailbox, frame); }

void port_take(reading *frame) {
    while (xQueueReceive(mailbox, frame, portMAX_DELAY) != pdTRUE) {
    }
}

static void keep_reading(void *self) {
    for (;;) reader_step(self);
}

static void keep_working(void *self) {
    for (;;) worker_step(self);
}

void app_main(void) {
    static reader sensor;
    static worker estimator;
    static StaticQueue_t queue;
    static uint8_t slot[sizeof(reading)];
    static StaticTask_t tasks[2];
    static StackType_t reading_stack[3072], working_stack[5120]; /* a StackType_t is a byte */

    const i2c_master_bus_config_t wiring = {
        .i2c_port = -1,
        .sda_io_num = CONFIG_RBFHAND_SDA,
        .scl_io_num = CONFIG_RBFHAND_SCL,
        .clk_source = I2C_CLK_SRC_DEFAULT,
        .glitch_ignore_cnt = 7,
        .flags.enable_internal_pullup = 1,
    };
    ESP_ERROR_CHECK(i2c_new_master_bus(&wiring, &bus));
    for (int fast = 0; fast < 2; fast++) {
        const i2c_device_config_t device = {
            .dev_addr_length = I2C_ADDR_BIT_LEN_7,
            .device_address = SENSOR_ADDRESS,
            .scl_speed_hz = 1000 * (fast || CONFIG_RBFHAND_I2C_KHZ < 400 ? CONFIG_RBFHAND_I2C_KHZ : 400),
        };
        ESP_ERROR_CHECK(i2c_master_bus_add_device(bus, &device, &devices[fast]));
    }
    usb_serial_jtag_driver_config_t usb = {.tx_buffer_size = 2048, .rx_buffer_size = 256};
    ESP_ERROR_CHECK(usb_serial_jtag_driver_install(&usb));

    sensor.settings = (reader_settings){CONFIG_RBFHAND_RATE, CONFIG_RBFHAND_LENS, 0.95f};
    mailbox = xQueueCreateStatic(1, sizeof slot, slot, &queue);
    xTaskCreateStaticPinnedToCore(keep_reading, "reader", sizeof reading_stack, &sensor, PRIORITY, reading_stack,
                                  &tasks[0], 0);
    xTaskCreateStaticPinnedToCore(keep_working, "worker", sizeof working_stack, &estimator, PRIORITY, working_stack,
                                  &tasks[1], 1);
}
