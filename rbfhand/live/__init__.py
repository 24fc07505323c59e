"""Poses as frames arrive."""
