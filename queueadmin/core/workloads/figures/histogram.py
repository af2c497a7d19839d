"""Durations, counted so that the percentiles of any number of hours and queues can be found."""

import math

import msgspec

GROWTH = 1.1
"""Each bucket is this much wider than the one before, so a percentile is at most 5% off."""


class Histogram(msgspec.Struct, array_like=True, gc=False):
    buckets: dict[int, int] = {}
    """Bucket 0 has all that took less than half a second."""
    seconds: float = 0
    longest: float = 0

    def note(self, seconds: float) -> None:
        seconds = max(0, seconds)
        bucket = 0 if seconds < 0.5 else 1 + int(math.log(2 * seconds, GROWTH))
        self.buckets[bucket] = self.buckets.get(bucket, 0) + 1
        self.seconds += seconds
        self.longest = max(self.longest, seconds)

    def add(self, other: "Histogram") -> None:
        buckets = self.buckets
        for bucket, count in other.buckets.items():
            buckets[bucket] = buckets.get(bucket, 0) + count
        self.seconds += other.seconds
        self.longest = max(self.longest, other.longest)

    @property
    def count(self) -> int:
        return sum(self.buckets.values())

    @property
    def mean(self) -> float | None:
        return self.seconds / self.count if self.buckets else None

    def percentile(self, fraction: float) -> float | None:
        """The shortest duration that this fraction, from 0 to 1, did not exceed."""
        left = round(fraction * self.count, 6)
        for bucket in sorted(self.buckets):
            left -= self.buckets[bucket]
            if left <= 0:
                return min(self.longest, GROWTH ** (bucket - 0.5) / 2) if bucket else 0
        return None
