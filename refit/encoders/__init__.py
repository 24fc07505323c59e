"""Training each sensor's localiser and encoder, with PyTorch."""
