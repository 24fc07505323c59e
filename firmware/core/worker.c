#include "worker.h"

#include "port.h"

void worker_step(worker *self) {
    uint8_t received[64];
    nano_hand hand;
    port_take(&self->frame);
    for (size_t i = 0, count = port_serial_read(received, sizeof received); i < count; i++)
        protocol_receive(received[i], self->window, &self->send_frames);
    if (self->frame.status != SENSOR_OK) {
        port_serial_write(self->packet, protocol_status(self->frame.status, self->packet));
        return;
    }
    nano_estimate(&nano_trained, self->frame.celsius, self->frame.lens, &self->work, &hand);
    port_serial_write(self->packet, protocol_pose(&self->frame, &hand, self->send_frames, self->packet));
}
