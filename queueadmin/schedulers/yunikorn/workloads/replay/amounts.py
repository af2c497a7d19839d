"""Amounts of several resources in one integer, so that one subtraction tells whether a pod fits.

Each resource has its own range of bits. What is left of a limit is kept with the top bit of each range set.
Taking more than is left clears that bit, and borrows nothing from the next resource.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from queueadmin.core.snapshot import Resources
from queueadmin.core.units import MB, MEMORY, VCORE
from queueadmin.core.workloads.recording import Size
from queueadmin.schedulers.yunikorn.quantities import LARGEST
from queueadmin.schedulers.yunikorn.resource_names import PODS

WIDTH = 90
RANGE = (1 << WIDTH) - 1
TOP = 1 << (WIDTH - 1)
UNLIMITED = TOP >> 1


@dataclass(frozen=True, slots=True, eq=False)
class Request:
    """What one pod asks for. It fits in `room` if `(room - packed) & mask == mask`."""

    packed: int
    mask: int
    amounts: tuple[int, ...]


def requested(size: Size) -> dict[str, int]:
    found = {**(size.other or {}), MEMORY: round(size.memory_mb * MB), VCORE: round(size.vcores * 1000), PODS: 1}
    return {name: min(amount, LARGEST) for name, amount in found.items() if amount > 0}


class Packing:
    """For the resources that the pods of a replay ask for. No other resource can hold a pod back."""

    def __init__(self, others: Iterable[str]) -> None:
        self.names = tuple(dict.fromkeys((MEMORY, VCORE, PODS, *sorted(others))))
        self.shifts = range(0, WIDTH * len(self.names), WIDTH)
        self._requests: dict[object, Request] = {}

    def request(self, size: Size) -> Request:
        key = (size.memory_mb, size.vcores, *size.other.items()) if size.other else (size.memory_mb, size.vcores)
        if (found := self._requests.get(key)) is None:
            wanted = requested(size)
            amounts = tuple(wanted.get(name, 0) for name in self.names)
            mask = self._pack(TOP if amount else 0 for amount in amounts)
            found = self._requests[key] = Request(self._pack(amounts), mask, amounts)
        return found

    def room(self, most: Resources) -> int:
        """A resource that is not named has no limit."""
        return self._pack(TOP + min(most.get(name, UNLIMITED), UNLIMITED) for name in self.names)

    def unpack(self, packed: int) -> list[int]:
        return [packed >> shift & RANGE for shift in self.shifts]

    def left(self, room: int) -> list[int]:
        return [amount - TOP for amount in self.unpack(room)]

    def size(self, packed: int) -> Size:
        memory, vcore, _, *others = self.unpack(packed)
        named = {name: amount for name, amount in zip(self.names[3:], others, strict=True) if amount}
        return Size(memory / MB, vcore / 1000, named or None)

    def _pack(self, amounts: Iterable[int]) -> int:
        return sum(amount << shift for amount, shift in zip(amounts, self.shifts, strict=True))
