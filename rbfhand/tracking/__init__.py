"""Following hands through consecutive frames, and steadying them."""
