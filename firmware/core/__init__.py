"""The C sources of the firmware core, which `rbfhand export` hands out."""
