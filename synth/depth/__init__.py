"""The depth simulator, and its banks' recipes."""
