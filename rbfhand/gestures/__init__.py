"""Gestures: the built-in ones, those that a user has taught, and events from a stream of them."""

GESTURES = (
    *("thumbs_up", "thumbs_down", "fist", "crossed_fingers", "victory"),
    *("ok", "raised_hand", "pointing", "pinch", "none"),
)
