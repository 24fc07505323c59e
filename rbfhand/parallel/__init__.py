"""Sharing work out to threads, processes and clusters."""
