/* Reads an EEPROM and then subpages (RAM, control register, number) as words; writes a status and the frame for each. */
#include <stdio.h>
#include <stdlib.h>

#include "mlx90640.h"

int main(int count, char **arguments) {
    static mlx_calibration calibration;
    static uint16_t words[MLX_WORDS + 2];
    static float out[1 + MLX_PIXELS];
    if (count != 2 || fread(words, 2, MLX_WORDS, stdin) != MLX_WORDS) return 1;
    mlx_status status = mlx_calibrate(words, &calibration);
    while (fread(words, sizeof words, 1, stdin)) {
        out[0] = (float)(status ? status
                                : mlx_read_subpage(&calibration, words, words[MLX_WORDS], words[MLX_WORDS + 1],
                                                   strtof(arguments[1], NULL), out + 1));
        fwrite(out, sizeof out, 1, stdout);
    }
    return 0;
}
