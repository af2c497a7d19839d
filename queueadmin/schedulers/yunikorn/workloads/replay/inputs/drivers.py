"""Finds the driver of an application whose pods were not recorded, from the sums that the polls saw.

A driver is one pod of another size that stays throughout. Without it, the other pods have few sizes, and round ones.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from queueadmin.core.document import QueueId
from queueadmin.core.workloads.recording import RecordedApplication, Sample, Size

MOST_SUMS = 12
"""Of one application. Further ones would cost time and add little."""


class _Sum(NamedTuple):
    pods: int
    megabytes: float
    cores: float

    def less(self, other: "_Sum", times: float = 1) -> "_Sum":
        pods = round(self.pods - times * other.pods)
        return _Sum(pods, self.megabytes - times * other.megabytes, self.cores - times * other.cores)

    def each(self) -> "_Sum":
        return _Sum(1, round(self.megabytes / self.pods, 3), round(self.cores / self.pods, 4))

    def is_round(self) -> bool:
        return self.megabytes % 1 == 0 and round(self.cores * 1000, 1) % 50 == 0


def drivers(applications: Sequence[RecordedApplication]) -> list[Size | None]:
    """Where an application's own samples do not tell, the most common driver of its queue is tried."""
    samples = [() if each.pods else each.samples for each in applications]
    found = [
        _given(application.master, own) or (_best(own, _guesses(own)) if own else None)
        for application, own in zip(applications, samples, strict=True)
    ]
    seen: dict[QueueId, Counter[_Sum]] = defaultdict(Counter)
    for application, driver in zip(applications, found, strict=True):
        if driver:
            seen[application.queue_id][driver] += 1
    usual = {queue: [(counts.most_common(1)[0][0], 0.5)] for queue, counts in seen.items()}
    for number, application in enumerate(applications):
        if samples[number] and not found[number]:
            found[number] = _best(samples[number], usual.get(application.queue_id, ()))
    return [each and _size(each, application.master) for each, application in zip(found, applications, strict=True)]


def _size(driver: _Sum, master: Size | None) -> Size:
    """Only `master` has the other resources."""
    is_given = master is not None and (master.memory_mb, master.vcores) == driver[1:]
    return Size(driver.megabytes, driver.cores, master.other if master and is_given else None)


def _given(master: Size | None, samples: Sequence[Sample]) -> _Sum | None:
    """A file may have a `master` for an application without a driver: an empty one, or just its first pod."""
    if not master or not (master.memory_mb or master.vcores):
        return None
    driver, sums = _Sum(1, master.memory_mb, master.vcores), _sums(samples)
    rests = [each.less(driver) for each in sums if each != driver]
    if not all(each.pods and min(each) >= 0 for each in rests):
        return None
    return driver if _oddness({each.each() for each in rests}) <= _oddness({each.each() for each in sums}) else None


def _sums(samples: Sequence[Sample]) -> list[_Sum]:
    found = dict.fromkeys(
        _Sum(
            each.held_containers + each.asked_containers,
            each.held_mb + each.asked_mb,
            each.held_vcores + each.asked_vcores,
        )
        for each in samples
    )
    return [each for each in found if each.pods > 0][:MOST_SUMS]


def _guesses(samples: Sequence[Sample]) -> Iterator[tuple[_Sum, float]]:
    """Each with how much simpler it must make the other pods to be believed."""
    sums = _sums(samples)
    if len(sums) > 1 and sums[0].pods == 1:
        yield sums[0], 0.5
    if both := next((each for each in samples if each.held_containers > 0 and each.asked_containers > 0), None):
        held = _Sum(both.held_containers, both.held_mb, both.held_vcores)
        asked = _Sum(both.asked_containers, both.asked_mb, both.asked_vcores)
        yield held.less(asked.each(), held.pods - 1).each(), 0.5
    for one, other in pairwise(sums):
        if one.pods != other.pods:
            yield one.less(one.less(other).each(), one.pods - 1).each(), 1.5


def _best(samples: Sequence[Sample], guesses: Iterable[tuple[_Sum, float]]) -> _Sum | None:
    sums = _sums(samples)
    best, least = None, float(_oddness({each.each() for each in sums}))
    for driver, doubt in dict.fromkeys(guesses):
        rests = [each.less(driver) for each in sums if each.each() != driver or each.pods > 1]
        if all(min(each) > 0 for each in (driver, *rests)) and rests and driver.is_round():
            sizes = {each.each() for each in rests}
            if driver not in sizes and (oddness := _oddness(sizes) + doubt) < least:
                best, least = driver, oddness
    return best


def _oddness(sizes: set[_Sum]) -> int:
    return sum(1 if size.is_round() else 3 for size in sizes)
