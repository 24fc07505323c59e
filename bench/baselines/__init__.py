"""The peers that the comparison runs."""
