"""Reading frames, cameras and labelled sets; writing results."""
