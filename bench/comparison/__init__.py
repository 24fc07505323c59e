"""`rbfhand bench`: every method on the same frames, and the papers' studies."""
