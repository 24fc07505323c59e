/* NanoTapor: a hand's 21 joints from one MLX90640 frame. C99, single precision, no heap. */
#ifndef RBFHAND_NANO_H
#define RBFHAND_NANO_H

#include "clean.h"
#include "network.h"

/* A model has a finder and a poser, or, in the shape that TAPOR's authors released, only a poser. */
typedef struct {
    net finder, poser;
} nano_model;

extern const nano_model nano_trained; /* in nano_model.c, which `rbfhand export` writes */

typedef struct {
    int present;      /* if 0, so is all the rest */
    int side;         /* 1 right, 2 left, 0 if the model does not say */
    float confidence; /* from 0 to 1 */
    float joints[21][3]; /* of a 180 mm hand, in MediaPipe's order; x right, y down, z forward [mm] */
} nano_hand;

typedef struct {
    net_work net;
    float image[IMAGE_PIXELS], scratch[IMAGE_PIXELS];
} nano_work;

/* `frame` is in °C and the driver's order, and `lens` is 55 or 110. */
void nano_estimate(const nano_model *model, const float frame[IMAGE_PIXELS], int lens, nano_work *work, nano_hand *hand);

#endif
