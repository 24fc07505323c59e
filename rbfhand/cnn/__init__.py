"""Tapor and NanoTapor: inference, training and export."""
