"""The search that every sensor shares: find places, start, refine, fit, judge, drop duplicates."""
