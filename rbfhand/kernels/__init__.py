"""The unsafe layer: numba's settings and cache, SIMD types that check no bounds, and others' private APIs."""
