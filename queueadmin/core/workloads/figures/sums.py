"""The figures of one queue. They are sums and peaks, so that any spans of time can be put together."""

import math
from array import array
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

import msgspec

from queueadmin.core.units import MEMORY
from queueadmin.core.workloads.causes import CauseCode, Tally
from queueadmin.core.workloads.figures.histogram import Histogram

K = TypeVar("K")


class Amounts(msgspec.Struct, array_like=True, gc=False):
    """One resource, as the polls saw it. All but the peaks are multiplied by the seconds for which they held."""

    used: float = 0
    pending: float = 0
    guaranteed: float = 0
    borrowed: float = 0
    unused: float = 0
    ceiling: float = 0
    guarantee_known: float = 0
    """For how many seconds the guarantee was known and enforced. It can be known to be zero."""
    ceiling_known: float = 0
    """For how many seconds it had a ceiling."""
    peak: float = 0
    pending_peak: float = 0

    def add(self, other: "Amounts", times: float = 1) -> None:
        self.used += other.used * times
        self.pending += other.pending * times
        self.guaranteed += other.guaranteed * times
        self.borrowed += other.borrowed * times
        self.unused += other.unused * times
        self.ceiling += other.ceiling * times
        self.guarantee_known += other.guarantee_known * times
        self.ceiling_known += other.ceiling_known * times
        if other.peak > self.peak:
            self.peak = other.peak
        if other.pending_peak > self.pending_peak:
            self.pending_peak = other.pending_peak


class Use(NamedTuple):
    """One resource, over the time that was seen. All but the peaks are means. None means unknown, or no ceiling."""

    mean: float | None = None
    peak: float | None = None
    pending: float | None = None
    pending_peak: float | None = None
    guarantee: float | None = None
    ceiling: float | None = None
    borrowed: float | None = None
    unused: float | None = None


class Sums(msgspec.Struct, array_like=True, gc=False):
    """Figures without their details. Those of a parent include all queues below it."""

    seen: float = 0
    """The seconds that polls covered, and one for each of `samples`. With none, this is a gap."""
    samples: int = 0
    """Single samples, which have only the memory that was used and guaranteed."""
    resources: dict[str, Amounts] = {}
    consumption: dict[str, float] = {}
    """Resource-seconds, from the scheduler's own totals. A gap can have some too."""
    submitted: int = 0
    finished: int = 0
    """Those that ended in any way, except by rejection."""
    rejected: int = 0
    preempted: int = 0
    """Containers or pods."""
    waits: Histogram = msgspec.field(default_factory=Histogram)
    """From submission to start, of those that started in this span."""
    totals: Histogram = msgspec.field(default_factory=Histogram)
    """From submission to end, of those that were seen to end in this span."""
    waiting: float = 0
    """The seconds that applications lost, each by its `lost_share`."""
    waited: float = 0
    """The seconds in which any application waited."""
    by_code: dict[CauseCode, float] = {}

    def add_sums(self, other: "Sums", times: float = 1) -> None:
        self.seen += other.seen * times
        self.samples += other.samples
        for name, amounts in other.resources.items():
            if (mine := self.resources.get(name)) is None:
                mine = self.resources[name] = Amounts()
            mine.add(amounts, times)
        if other.consumption:
            add_each(self.consumption, other.consumption)
        self.submitted += other.submitted
        self.finished += other.finished
        self.rejected += other.rejected
        self.preempted += other.preempted
        if other.waits.buckets:
            self.waits.add(other.waits)
        if other.totals.buckets:
            self.totals.add(other.totals)
        if other.waiting:
            self.waiting += other.waiting * times
            self.waited += other.waited * times
            add_each(self.by_code, other.by_code, times)

    def use(self, resource: str) -> Use:
        polled = self.seen - self.samples
        seconds = self.seen if resource == MEMORY else polled
        if seconds <= 0:
            return Use()
        sums = self.resources.get(resource) or Amounts()
        known = sums.guarantee_known > 0
        return Use(
            mean=sums.used / seconds,
            peak=sums.peak if polled > 0 else None,
            pending=sums.pending / polled if polled > 0 else None,
            pending_peak=sums.pending_peak if polled > 0 else None,
            guarantee=sums.guaranteed / seconds if known else None,
            ceiling=sums.ceiling / sums.ceiling_known if sums.ceiling_known else None,
            borrowed=sums.borrowed / seconds if known else None,
            unused=sums.unused / seconds if known else None,
        )

    def consumed(self, resource: str) -> float:
        return self.consumption.get(resource, 0)


class Figures(Sums, array_like=True, gc=False):
    """These fields are the details. They are stored only with the queue that the applications were in."""

    causes: Tally = {}
    """This and `by_code` each add up to `waiting`."""
    users: dict[str, dict[str, float]] = {}
    """Each user's part of `consumption`."""
    user_waiting: dict[str, float] = {}
    user_submitted: dict[str, int] = {}

    def add(self, other: "Figures", times: float = 1) -> None:
        """With `times`, `other` has what one poll saw in one second, and stands for that many."""
        self.add_sums(other, times)
        self.add_details(other, times)

    def add_details(self, other: "Figures", times: float = 1) -> None:
        for user, consumed in other.users.items():
            if user in self.users:
                add_each(self.users[user], consumed)
            else:
                self.users[user] = consumed.copy()
        for user, count in other.user_submitted.items():
            self.user_submitted[user] = self.user_submitted.get(user, 0) + count
        if other.causes:
            add_each(self.causes, other.causes, times)
            add_each(self.user_waiting, other.user_waiting, times)

    def shorten(self) -> None:
        for name, amounts in self.resources.items():
            short = self.resources[name] = Amounts(*array("f", msgspec.structs.astuple(amounts)))
            short.peak, short.pending_peak = amounts.peak, amounts.pending_peak
        parts: tuple[dict[Any, float], ...] = (self.by_code, self.causes, self.user_waiting, *self.users.values())
        for part in parts:
            part.update(zip(part, array("f", part.values()), strict=True))

    @property
    def has_all_details(self) -> bool:
        """False where some belong to queues below it."""
        users = sum(sum(each.values()) for each in self.users.values())
        return (
            sum(self.user_submitted.values()) == self.submitted
            and math.isclose(users, sum(self.consumption.values()), rel_tol=1e-6)
            and math.isclose(sum(self.causes.values()), self.waiting, rel_tol=1e-6)
        )


def add_each(into: dict[K, float], more: Mapping[K, float], times: float = 1) -> None:
    for key, amount in more.items():
        into[key] = into.get(key, 0) + amount * times
