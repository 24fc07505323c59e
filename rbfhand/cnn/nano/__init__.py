"""NanoTapor as the microcontroller runs it: int8 networks, and what feeds them."""
