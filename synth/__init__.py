"""Synthetic data: pose priors, KKZ ordering, renderers and sensor simulation."""
