"""NanoTapor as the microcontroller runs it: int8 networks, what feeds them, and their exported forms."""
