"""Amounts of resources as single integers, because a replay adds and compares millions of them.

Each resource that the calculator looks at has its own bits. So amounts are added and subtracted with + and -, as long
as no resource goes below zero. Everything else needs the methods here.
"""

import math
from functools import lru_cache

from queueadmin.schedulers.yarn.resources import Vector

Amount = int
MANY = 1 << 40
_BITS = 64
_MASK = (1 << _BITS) - 1


class Arithmetic:
    """For DefaultResourceCalculator: an amount is its megabytes."""

    def __init__(self, total: Vector) -> None:
        """`total` is what the nodes of one label have."""
        self.total = total

    def pack(self, vector: Vector) -> Amount:
        return max(0, vector[0])

    def megabytes(self, amount: Amount) -> float:
        """The memory that is as large a part of the nodes as this amount is. Amounts are compared by it."""
        return amount

    def spread(self, megabytes: float) -> Amount:
        """The largest amount that counts as this much memory."""
        return int(megabytes)

    def how_many(self, limit: Amount, used: Amount, size: Amount) -> int:
        """How many more containers fit under a limit. It is negative if the limit has been passed."""
        return (limit - used) // size

    def lacks_only_others(self, limit: Amount, used: Amount, size: Amount) -> bool:
        """Of a container that does not fit: would its memory and cores fit?"""
        return False


class DominantArithmetic(Arithmetic):
    def __init__(self, total: Vector) -> None:
        super().__init__(total)
        self._shifts = range(0, _BITS * len(total), _BITS)
        self._scales = [(shift, total[0] / size) for shift, size in zip(self._shifts, total, strict=True) if size]
        self._megabytes = lru_cache(maxsize=1 << 16)(self._largest_part)

    def pack(self, vector: Vector) -> Amount:
        return sum(min(max(0, each), MANY << 16) << shift for each, shift in zip(vector, self._shifts, strict=True))

    def megabytes(self, amount: Amount) -> float:
        return self._megabytes(amount)

    def spread(self, megabytes: float) -> Amount:
        return self.pack(tuple([math.ceil(each * megabytes / (self.total[0] or 1)) for each in self.total]))

    def how_many(self, limit: Amount, used: Amount, size: Amount) -> int:
        fewest = MANY
        while size:
            if (needed := size & _MASK) and (count := ((limit & _MASK) - (used & _MASK)) // needed) < fewest:
                fewest = count
            limit, used, size = limit >> _BITS, used >> _BITS, size >> _BITS
        return fewest

    def lacks_only_others(self, limit: Amount, used: Amount, size: Amount) -> bool:
        return self.how_many(limit, used, size & ((1 << 2 * _BITS) - 1)) > 0

    def _largest_part(self, amount: Amount) -> float:
        return max([(amount >> shift & _MASK) * scale for shift, scale in self._scales], default=0)
