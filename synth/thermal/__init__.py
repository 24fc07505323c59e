"""The thermal simulator, and its bank's recipe."""
