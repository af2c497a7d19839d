"""The figures of any period, which is widened to whole hours. The caller checks the reader's role."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from threading import Lock
from typing import NamedTuple, TypeVar

from cachetools import LRUCache, cached
from django.db.models import Subquery

from queueadmin import clock
from queueadmin.clusters.models import Cluster
from queueadmin.core.document import QueueId
from queueadmin.core.workloads.figures import ALL, Figures, Span
from queueadmin.core.workloads.figures.hours import HOUR, hour_of
from queueadmin.core.workloads.figures.places import with_ancestors
from queueadmin.core.workloads.gaps import joined
from queueadmin.core.workloads.recording import Period
from queueadmin.workloads.models import Block, Gap, Recorder
from queueadmin.workloads.now import recorder_of
from queueadmin.workloads.storage import blocks
from queueadmin.workloads.storage.blocks import STEPS, Place
from queueadmin.workloads.storage.current import OPEN_HOURS

__all__ = ["STEPS", "Point", "first_recorded", "gaps", "labels", "last", "series", "step_for", "total", "totals"]

CACHED_FIGURES = 20_000

T = TypeVar("T")


class Point(NamedTuple):
    start: float
    end: float
    figures: Figures


class _Closed(NamedTuple):
    """Some blocks of one cluster, as they are in one edition."""

    cluster_id: int
    edition: str
    places: tuple[Place, ...]


def last(seconds: float) -> Period:
    now = clock.now().timestamp()
    return Period(now - seconds, now)


def totals(cluster: Cluster, period: Period, label: str = ALL, *, details: bool = True) -> dict[QueueId, Figures]:
    """Every queue that existed or had applications in the period, parents too. Without details it is much quicker."""

    def read(recorder: Recorder) -> dict[QueueId, Figures]:
        parts = _parts(recorder, _hours(period), label, details=details)
        found: defaultdict[QueueId, Figures] = defaultdict(Figures)
        for part in parts:
            for queue, figures in part.of(ALL).items():
                found[queue].add_sums(figures)
                for each in with_ancestors(queue) if details else ():
                    found[each].add_details(figures)
        seen, samples = sum(part.seen for part in parts), sum(part.samples for part in parts)
        for figures in found.values():
            figures.seen, figures.samples = seen, samples
        return dict(found)

    return _of_one_edition(cluster, read)


def total(cluster: Cluster, queue: QueueId, period: Period, label: str = ALL) -> Figures:
    """With its details."""
    hours = _hours(period)

    def read(recorder: Recorder) -> Figures:
        found = _points(recorder, queue, label, [hours.start, hours.stop], STEPS[-1])[0].figures
        for part in () if found.has_all_details else _parts(recorder, hours, label, details=True):
            for below, figures in part.of(ALL).items():
                if queue in with_ancestors(below)[1:]:
                    found.add_details(figures)
        return found

    return _of_one_edition(cluster, read)


def series(cluster: Cluster, queue: QueueId, period: Period, label: str = ALL, hours: int = 1) -> list[Point]:
    """A point for each step of so many hours, one of `STEPS`, also in gaps. The first and the last can be shorter.

    The points of a parent do not have the details of the queues below it.
    """
    whole = _hours(period)
    inner = range(whole.start - whole.start % hours + hours, whole.stop, hours)
    edges = [whole.start, *inner, whole.stop]
    return _of_one_edition(cluster, lambda recorder: _points(recorder, queue, label, edges, hours))


def step_for(period: Period, points: int = 400) -> int:
    """The shortest of `STEPS` that gives about so many points at most."""
    return next((step for step in STEPS if len(_hours(period)) <= step * points), STEPS[-1])


def labels(cluster: Cluster, period: Period) -> list[str]:
    """The node labels that have figures. With any, the empty label is among them."""
    recorder, hours = recorder_of(cluster), _hours(period)
    closed = blocks.shards(cluster.pk, _closed(recorder, hours).places, QueueId("", ""))
    found = {label for _, shard in closed for label in shard.by_label}
    found = found.union(*(span.by_label for _, span in _open(recorder, hours))) - {ALL, ""}
    return ["", *sorted(found)] if found else []


def first_recorded(cluster: Cluster) -> float | None:
    """Figures can be older than the first poll: an earlier release kept samples."""
    oldest = Block.objects.filter(cluster=cluster, hours=1).order_by("start").values("start")[:1]
    began, hour = Recorder.objects.filter(pk=cluster.pk).values_list("began", Subquery(oldest)).first() or (None, None)
    return min(filter(None, (began and began.timestamp(), hour and hour * HOUR)), default=None)


def gaps(cluster: Cluster, period: Period, *, kept_from: float = 0) -> tuple[Period, ...]:
    """This includes the time before the first poll, the time of deleted figures, and that since an overdue poll."""
    recorder = recorder_of(cluster)
    past = Period(period.start, min(period.end, clock.now().timestamp()))
    if recorder.began is None or recorder.at is None:
        return joined([past], past)
    rows = Gap.objects.filter(cluster=cluster, end__gt=past.start, start__lt=past.end).values_list("start", "end")
    found = [Period(*row) for row in rows]
    found.append(Period(past.start, max(recorder.began.timestamp(), recorder.first_hour * HOUR, kept_from)))
    if recorder.overdue:
        found.append(Period(recorder.at.timestamp(), past.end))
    return joined(found, past)


def _hours(period: Period) -> range:
    start = hour_of(period.start)
    return range(start, max(start + 1, math.ceil(period.end / HOUR)))


def _closed(recorder: Recorder, hours: range) -> _Closed:
    places = blocks.cover(max(hours.start, recorder.first_hour), hours.stop, recorder.closed_until)
    return _Closed(recorder.pk, recorder.edition, tuple(places))


def _open(recorder: Recorder, hours: range) -> list[tuple[int, Span]]:
    """The open hours are that of the last poll, and perhaps the one before."""
    spans = _open_hours(recorder.pk, recorder.version) if recorder.at else {}
    return [(hour, span) for hour, span in spans.items() if hour in hours and hour >= recorder.first_hour]


@lru_cache(maxsize=4)
def _open_hours(cluster_id: int, _version: object) -> dict[int, Span]:
    return OPEN_HOURS.load(cluster_id)


def _parts(recorder: Recorder, hours: range, label: str, *, details: bool) -> list[Span]:
    """The closed hours together, and each open one. The label's figures are kept as those of `ALL`."""
    spans = (Span(span.seen, span.samples, {ALL: span.of(label)}) for _, span in _open(recorder, hours))
    return [_closed_totals(_closed(recorder, hours), label, details=details), *spans]


def _of_one_edition(cluster: Cluster, read: Callable[[Recorder], T]) -> T:
    """If an hour is closed between two queries, it would be counted twice or not at all."""
    recorder = recorder_of(cluster)
    while True:
        found, edition = read(recorder), recorder.edition
        if (recorder := recorder_of(cluster)).edition == edition:
            return found


@cached(LRUCache(CACHED_FIGURES, lambda span: 1 + len(span.of(ALL))), lock=Lock())
def _closed_totals(closed: _Closed, label: str, *, details: bool) -> Span:
    found: dict[QueueId, Figures] = {}
    coverage = {}
    for place, shard in blocks.shards(closed.cluster_id, closed.places):
        coverage[place] = shard.seen, shard.samples
        for queue, raw in shard.of(label).items():
            if queue not in found:
                found[queue] = Figures()
            if details:
                found[queue].add(blocks.decode_figures(raw))
            else:
                found[queue].add_sums(blocks.decode_sums(raw))
    seen, samples = sum(each[0] for each in coverage.values()), sum(each[1] for each in coverage.values())
    return Span(seen, samples, {ALL: found})


@cached(LRUCache(CACHED_FIGURES, lambda found: 1 + len(found)), lock=Lock())
def _closed_figures(closed: _Closed, queue: QueueId, label: str) -> list[tuple[int, float, int, bytes | None]]:
    """For each block: its start, the time seen, its samples, and the queue's figures."""
    return [
        (place.start, shard.seen, shard.samples, bytes(raw) if (raw := shard.of(label).get(queue)) else None)
        for place, shard in blocks.shards(closed.cluster_id, closed.places, queue)
    ]


def _points(recorder: Recorder, queue: QueueId, label: str, edges: list[int], longest: int) -> list[Point]:
    places = blocks.cover(max(edges[0], recorder.first_hour), edges[-1], recorder.closed_until, longest)
    closed = _closed_figures(_Closed(recorder.pk, recorder.edition, tuple(places)), queue, label)
    parts = [
        (start, seen, samples, blocks.decode_figures(raw) if raw else Figures()) for start, seen, samples, raw in closed
    ]
    for hour, span in _open(recorder, range(edges[0], edges[-1])):
        copy = Figures()
        copy.add(span.of(label).get(queue) or Figures())
        parts.append((hour, span.seen, span.samples, copy))
    found: dict[int, Figures] = {}
    for start, seen, samples, figures in parts:
        figures.seen, figures.samples = seen, samples
        if (first := found.setdefault(bisect_right(edges, start), figures)) is not figures:
            first.add(figures)
    return [
        Point(start * HOUR, end * HOUR, found.get(number) or Figures())
        for number, (start, end) in enumerate(pairwise(edges), 1)
    ]
