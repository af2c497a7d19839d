"""One time limit, shared by all the calls that make up an operation."""

import time


class Deadline:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.at = time.monotonic() + seconds

    @property
    def left(self) -> float:
        return max(0.0, self.at - time.monotonic())

    def within(self, seconds: float) -> "Deadline":
        """A limit for one part of the operation."""
        return Deadline(seconds) if seconds < self.left else self

    def __str__(self) -> str:
        return f"{self.seconds:g} s"
