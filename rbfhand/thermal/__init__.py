"""Thermal frames: how to find a hand in one, describe it, and compare a hypothesis with it."""
