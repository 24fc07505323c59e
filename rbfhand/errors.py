"""The one exception that stands for a problem the user can fix."""


class InputError(ValueError):
    """Bad input, a damaged bank or a missing extra. The message is one line that names the cause."""
