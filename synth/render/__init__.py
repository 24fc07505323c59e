"""Depth images of capsules: hands, and things that are none."""
