"""Radial basis function networks: the regressor, its trained and packed forms, and the projection of their inputs."""
