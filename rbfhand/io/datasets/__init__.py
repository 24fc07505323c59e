"""Labelled sets, in their native layouts."""
