"""Thermal frames from bytes. The same parsers serve files and serial ports."""
