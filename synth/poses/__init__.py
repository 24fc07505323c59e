"""Articulations and rotations to simulate, and their order."""
