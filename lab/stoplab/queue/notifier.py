"""Tells whoever waits in this process that there is news of attempts."""

import threading


class Bell:
    def __init__(self) -> None:
        self._condition = threading.Condition()
        self.rings = 0

    def ring(self) -> None:
        with self._condition:
            self.rings += 1
            self._condition.notify_all()

    def wait(self, heard: int, seconds: float) -> None:
        """`heard` is `rings` from before the caller last looked, so that no news is missed."""
        with self._condition:
            self._condition.wait_for(lambda: self.rings != heard, seconds)
