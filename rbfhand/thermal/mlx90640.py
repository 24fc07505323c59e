"""The MLX90640's pixels and its two lenses.

The datasheet gives only their fields of view, and Melexis does not publish the designs. The narrow one is taken
for a pinhole. The wide one is a fisheye: 110°×75° fit on 32×24 square pixels only if the outer pixels see more
than the inner ones. The projection chosen meets both angles with pixels that are square to within 6%.
"""

from rbfhand.geometry.lens import Lens

ROWS, COLUMNS = SHAPE = 24, 32
PIXELS = ROWS * COLUMNS
LENSES = {55: Lens.spanning(55, 35, SHAPE), 110: Lens.spanning(110, 75, SHAPE, bulge=4.0)}
