/* Reads frames as floats; writes each one's cleaned image and hand. With no lens, it prints the memory that is used. */
#include <stdio.h>
#include <stdlib.h>

#include "worker.h"

int main(int count, char **arguments) {
    static nano_work work;
    static float frame[IMAGE_PIXELS];
    nano_hand hand;
    if (count < 2) return printf("%zu\n", sizeof(reader) + sizeof(worker) + sizeof(reading)) < 0;
    while (fread(frame, sizeof frame, 1, stdin)) {
        nano_estimate(&nano_trained, frame, atoi(arguments[1]), &work, &hand);
        float about[] = {(float)hand.present, (float)hand.side, hand.confidence};
        fwrite(about, sizeof about, 1, stdout);
        fwrite(hand.joints, sizeof hand.joints, 1, stdout);
        fwrite(work.image, sizeof work.image, 1, stdout);
    }
    return 0;
}
