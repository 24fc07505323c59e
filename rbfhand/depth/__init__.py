"""The depth sensor: how to find a hand in a frame, describe it, and compare a hypothesis with it."""
