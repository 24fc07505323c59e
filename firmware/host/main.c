/* The firmware on a computer: a simulated sensor on one side, a pseudo-terminal on the other.
 *
 *     rbfhand-host FRAMES.npy [RATE [LENS]]
 *
 * It prints the terminal's name. SIGUSR1 unplugs the sensor or plugs it in again; SIGUSR2 is one bus error. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

#include "port.h"
#include "sensor.h"
#include "worker.h"

enum { MOST_FRAMES = 4096 };

static int terminal, posted;
static reading mailbox;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t arrived = PTHREAD_COND_INITIALIZER;

void port_serial_write(const uint8_t *bytes, size_t count) {
    if (write(terminal, bytes, count) < 0) return; /* nobody is reading */
}

size_t port_serial_read(uint8_t *bytes, size_t most) {
    ssize_t count = read(terminal, bytes, most);
    return count > 0 ? (size_t)count : 0;
}

uint32_t port_milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint32_t)(now.tv_sec * 1000 + now.tv_nsec / 1000000);
}

void port_sleep(uint32_t milliseconds) { usleep(1000 * milliseconds); }

void port_post(const reading *frame) {
    pthread_mutex_lock(&lock);
    mailbox = *frame, posted = 1;
    pthread_cond_signal(&arrived);
    pthread_mutex_unlock(&lock);
}

void port_take(reading *frame) {
    pthread_mutex_lock(&lock);
    while (!posted) pthread_cond_wait(&arrived, &lock);
    *frame = mailbox, posted = 0;
    pthread_mutex_unlock(&lock);
}

static void on_signal(int number) {
    if (number == SIGUSR1) sensor_unplugged = !sensor_unplugged;
    else sensor_glitch = 1;
}

static void *keep_reading(void *self) {
    for (;;) reader_step(self);
    return NULL;
}

static size_t load(const char *name, float *frames) {
    unsigned char start[10];
    char header[1024] = "";
    FILE *file = fopen(name, "rb");
    if (!file) return 0;
    size_t size = fread(start, sizeof start, 1, file) ? start[8] + 256u * start[9] : 0;
    int fits = size < sizeof header && fread(header, size, 1, file) && strstr(header, "'<f4'") && strstr(header, "False");
    size_t count = fits ? fread(frames, MLX_PIXELS * sizeof *frames, MOST_FRAMES, file) : 0;
    fclose(file);
    return count;
}

int main(int count, char **arguments) {
    static float frames[MOST_FRAMES * MLX_PIXELS];
    static reader sensor;
    static worker estimator;
    size_t length = count > 1 ? load(arguments[1], frames) : 0;
    sensor.settings = (reader_settings){count > 2 ? atoi(arguments[2]) : 16, 0, 0.95f};
    if (!length || sensor.settings.rate < 1) {
        fputs("usage: rbfhand-host FRAMES.npy [RATE [LENS]], with float32 frames of 24x32 temperatures\n", stderr);
        return 2;
    }
    sensor_show(frames, length, count > 3 ? atoi(arguments[3]) : 55);

    struct termios raw;
    terminal = posix_openpt(O_RDWR | O_NOCTTY);
    if (terminal < 0 || grantpt(terminal) || unlockpt(terminal) || fcntl(terminal, F_SETFL, O_NONBLOCK) ||
        tcgetattr(open(ptsname(terminal), O_RDWR | O_NOCTTY), &raw)) { /* held open, so that readers may come and go */
        perror("no pseudo-terminal");
        return 1;
    }
    cfmakeraw(&raw);
    tcsetattr(terminal, TCSANOW, &raw);
    signal(SIGUSR1, on_signal);
    signal(SIGUSR2, on_signal);
    puts(ptsname(terminal));
    fflush(stdout);

    pthread_t thread;
    if (pthread_create(&thread, NULL, keep_reading, &sensor)) return 1;
    for (;;) worker_step(&estimator);
}
