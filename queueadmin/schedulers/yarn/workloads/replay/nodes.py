"""The nodes of one label. They count as one pool, except for containers so large that they leave gaps."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from queueadmin.core.workloads.recording import Size
from queueadmin.schedulers.yarn.resources import Vector
from queueadmin.schedulers.yarn.workloads.replay.arithmetic import Amount, Arithmetic

_WELL_FILLED = 0.85


class Container(NamedTuple):
    vector: Vector
    amount: Amount
    megabytes: float
    """As `Arithmetic.megabytes`."""
    places: int
    """How many the empty nodes can hold."""
    leaves_gaps: bool


class Nodes:
    def __init__(self, sizes: Iterable[Vector], arithmetic: Arithmetic, types: tuple[str, ...]) -> None:
        self.arithmetic = arithmetic
        self.total = arithmetic.pack(arithmetic.total)
        self.taken = 0.0
        """The part of their places that the containers which leave gaps have, from 0 to 1."""
        self._sizes = Counter(map(arithmetic.pack, sizes))
        self._others = types[2:]
        self._containers: dict[object, Container] = {}

    def container(self, size: Size) -> Container:
        key = (size.memory_mb, size.vcores, size.other and tuple(size.other.items()))
        if not (found := self._containers.get(key)):
            found = self._containers[key] = self._measure(size)
        return found

    def places_left(self, container: Container) -> int:
        return math.floor((1 - self.taken) * container.places + 1e-6)

    def _measure(self, size: Size) -> Container:
        others = ((size.other or {}).get(name, 0) for name in self._others)
        vector = (max(1, round(size.memory_mb)), max(1, round(size.vcores)), *others)
        arithmetic = self.arithmetic
        amount = arithmetic.pack(vector)
        places = sum(count * arithmetic.how_many(node, 0, amount) for node, count in self._sizes.items())
        leaves_gaps = places < _WELL_FILLED * arithmetic.how_many(self.total, 0, amount)
        return Container(vector, amount, arithmetic.megabytes(amount), places, leaves_gaps)
