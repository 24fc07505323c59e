"""Errors against labels, and pictures."""
