"""Simulated time."""

from collections.abc import Callable
from heapq import heappop, heappush
from typing import Any, TypeVar

T = TypeVar("T")


class Clock:
    def __init__(self) -> None:
        self.now = 0.0
        self.times: list[float] = []
        self.due: dict[float, list[tuple[Callable[[Any], None], Any]]] = {}

    def at(self, time: float, action: Callable[[T], None], subject: T) -> None:
        if time in self.due:
            self.due[time].append((action, subject))
        else:
            self.due[time] = [(action, subject)]
            heappush(self.times, time)

    def step(self) -> None:
        """Do all that is due at the next time, and whatever that makes due at once."""
        self.now = now = heappop(self.times)
        for action, subject in self.due[now]:
            action(subject)
        del self.due[now]
