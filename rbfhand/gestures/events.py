"""From each frame's gesture to the one that is being held."""

_HOLD, _FRAMES = 0.15, 2  # how long a new gesture has to last [s], and in how many frames at least


class Debouncer:
    def __init__(self) -> None:
        self.held = self._latest = "none"
        self._since, self._frames = 0.0, 0

    def __call__(self, gesture: str, time: float) -> str | None:
        """Take one frame's gesture. Returns the event, which is the held gesture if that has just changed."""
        if gesture != self._latest:
            self._latest, self._since, self._frames = gesture, time, 0
        self._frames += 1
        if gesture == self.held or self._frames < _FRAMES or time - self._since < _HOLD:
            return None
        self.held = gesture
        return gesture
