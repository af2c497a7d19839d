"""Closed hours. Each is also added to longer blocks, so that any period is made of few blocks.

A block is split into shards of a few queues each, so that one queue's figures can be read without the others.
"""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import msgspec
from django.db.models import Q, QuerySet

from queueadmin.core.document import QueueId
from queueadmin.core.workloads.figures import ALL, Figures, Span
from queueadmin.core.workloads.figures.span import kept_as
from queueadmin.core.workloads.figures.sums import Sums
from queueadmin.workloads.models import Block

STEPS = (1, 6, 24, 96, 384, 1536)
"""The lengths of blocks, in hours. Each starts at a multiple of its length."""
CAUSES_IN_HOUR, CAUSES_IN_BLOCK = 6, 12
QUEUES_IN_SHARD = 32
SHARD_COUNTS = tuple(2**power for power in range(11))


class Place(NamedTuple):
    hours: int
    start: int


class Shard(msgspec.Struct, array_like=True):
    """A `Span` of some queues, whose figures are decoded only when they are needed."""

    seen: float
    samples: int
    by_label: dict[str, dict[QueueId, msgspec.Raw]]

    def of(self, label: str) -> dict[QueueId, msgspec.Raw]:
        return self.by_label.get(kept_as(label, len(self.by_label) > 1), {})


decode_figures = msgspec.msgpack.Decoder(Figures).decode
decode_sums = msgspec.msgpack.Decoder(Sums).decode
"""Of the same bytes. It skips the details."""
_decode_shard = msgspec.msgpack.Decoder(Shard).decode
_decode_span = msgspec.msgpack.Decoder(Span).decode


def cover(start: int, end: int, closed_until: int, longest: int = STEPS[-1]) -> list[Place]:
    """The fewest blocks that have exactly these hours. A block may reach past the end, if nothing there is closed."""
    places = []
    while start < min(end, closed_until):
        fits = (step for step in STEPS if start % step == 0 and (start + step <= end or end >= closed_until))
        places.append(Place(min(max(fits), longest), start))
        start += places[-1].hours
    return places


def shards(cluster_id: int, places: Iterable[Place], queue: QueueId | None = None) -> Iterator[tuple[Place, Shard]]:
    """All shards of these blocks, or those in which this queue would be."""
    found = rows_at(cluster_id, places)
    if queue is not None:
        found = found.filter(shard__in=[_shard_of(queue, count) for count in SHARD_COUNTS])
    for hours, start, packed in found.values_list("hours", "start", "packed").iterator(256):
        yield Place(hours, start), _decode_shard(zlib.decompress(packed))


def rows_at(cluster_id: int, places: Iterable[Place]) -> QuerySet[Block]:
    runs: list[list[int]] = []
    for hours, start in sorted(places):
        if runs and runs[-1][0] == hours and runs[-1][2] + hours == start:
            runs[-1][2] = start
        else:
            runs.append([hours, start, start])
    # With the cluster in each condition, SQLite looks each one up in the index.
    each = (Q(cluster=cluster_id, hours=hours, start__range=(first, last)) for hours, first, last in runs)
    return Block.objects.filter(Q(*each, _connector=Q.OR)) if runs else Block.objects.none()


def with_hours(cluster_id: int, hours: Mapping[int, Span]) -> dict[Place, list[Block]]:
    """The rows that replace those of each block to which these hours are added."""
    added: defaultdict[Place, list[Span]] = defaultdict(list)
    for hour, span in hours.items():
        span.compact(CAUSES_IN_HOUR)
        span.shorten()
        for step in STEPS:
            added[Place(step, hour - hour % step)].append(span)
    rows = {}
    for place, spans in added.items():
        whole = _load(cluster_id, place)
        for span in spans:
            whole.add(span)
        whole.compact(CAUSES_IN_BLOCK)
        rows[place] = [
            Block(cluster_id=cluster_id, hours=place.hours, start=place.start, shard=shard, packed=packed)
            for shard, packed in split(whole).items()
        ]
    return rows


def split(span: Span) -> dict[int, bytes]:
    """Every shard has the time that was seen and all labels, also one that has no queue."""
    needed = len(span.by_label[ALL]) / QUEUES_IN_SHARD
    count = next((count for count in SHARD_COUNTS if count >= needed), SHARD_COUNTS[-1])
    parts = {
        count + number: Span(span.seen, span.samples, {label: {} for label in span.by_label}) for number in range(count)
    }
    for label, queues in span.by_label.items():
        for queue, figures in queues.items():
            parts[_shard_of(queue, count)].by_label[label][queue] = figures
    return {shard: zlib.compress(msgspec.msgpack.encode(part), 3) for shard, part in parts.items()}


def _load(cluster_id: int, place: Place) -> Span:
    whole = Span()
    for packed in rows_at(cluster_id, [place]).values_list("packed", flat=True):
        part = _decode_span(zlib.decompress(packed))
        whole.seen, whole.samples = part.seen, part.samples
        for label, queues in part.by_label.items():
            whole.by_label.setdefault(label, {}).update(queues)
    return whole


def _shard_of(queue: QueueId, count: int) -> int:
    """The shards of a block that has `count` of them are numbered from `count`, so a number also tells the count."""
    return count + zlib.crc32(f"{queue.partition}/{queue.path}".encode()) % count
