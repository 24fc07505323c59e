"""The PyTorch models and their training. Nothing else in the package needs PyTorch."""
