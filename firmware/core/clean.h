/* From a driver's frame to an image of the scene: no bad pixels, no chess pattern, and not mirrored. */
#ifndef RBFHAND_CLEAN_H
#define RBFHAND_CLEAN_H

enum { IMAGE_ROWS = 24, IMAGE_COLUMNS = 32, IMAGE_PIXELS = 768 };

/* Returns 0, and no image, if the frame [°C] has too few readings. */
int clean_frame(const float frame[IMAGE_PIXELS], float image[IMAGE_PIXELS], float scratch[IMAGE_PIXELS]);

#endif
