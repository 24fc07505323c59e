"""What is fitted to one user: the hand's shape, and a correction towards their labels."""
