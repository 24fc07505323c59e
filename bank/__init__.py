"""Building, storing and caching banks and their networks."""
