"""Fitting the shipped weights that depend on a bank."""
