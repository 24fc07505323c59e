"""Cameras, lenses and rotations."""
