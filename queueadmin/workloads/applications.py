"""The recorded applications of any period. The caller checks the reader's role."""

from collections.abc import Iterator

from django.conf import settings
from django.db.models import QuerySet

from queueadmin.clusters.models import Cluster
from queueadmin.core.document import QueueId
from queueadmin.core.paths import is_within
from queueadmin.core.workloads.recording import Period, RecordedApplication, Recording
from queueadmin.core.workloads.tracking.chunks import Packed, unpack
from queueadmin.workloads.models import Chunk
from queueadmin.workloads.now import recorder_of
from queueadmin.workloads.queries import gaps
from queueadmin.workloads.retention import applications_from
from queueadmin.workloads.storage.current import TRACKER

CHUNKS_AT_ONCE = 16


def recording(cluster: Cluster, period: Period, under: QueueId | None = None) -> Recording:
    found = outline(cluster, period)
    found.applications = sorted(stream(cluster, period, under), key=lambda each: (each.submitted, each.id))
    return found


def outline(cluster: Cluster, period: Period) -> Recording:
    """A recording with everything but its applications."""
    recorder = recorder_of(cluster)
    return Recording(
        applications=[],
        period=period,
        poll_seconds=max(1, settings.POLL_SECONDS),
        gaps=gaps(cluster, period, kept_from=applications_from(recorder)),
        cannot_show=tuple(recorder.cannot_show),
    )


def stream(cluster: Cluster, period: Period, under: QueueId | None = None) -> Iterator[RecordedApplication]:
    """Each application that was unfinished at some time in the period, whole. Their order is not fixed."""
    start = max(period.start, applications_from(recorder_of(cluster)))
    for packed in _candidates(cluster, Period(start, period.end)):
        each = packed.application
        if each.submitted >= period.end or (each.finished is not None and each.finished < start):
            continue
        if under is None or (each.partition == under.partition and is_within(each.queue, under.path)):
            yield packed.whole()


def chunks_of(cluster: Cluster, period: Period) -> QuerySet[Chunk]:
    return Chunk.objects.filter(cluster=cluster, last_finished__gte=period.start, first_submitted__lt=period.end)


def listed(cluster: Cluster, period: Period) -> tuple[list[int], list[Packed]]:
    """The ids of the period's chunks, and the applications that are in no chunk yet."""
    chunks = chunks_of(cluster, period)
    while True:  # A poll may move applications from the tracker to a chunk meanwhile.
        ids = list(chunks.order_by("last_finished").values_list("pk", flat=True))
        tracker = TRACKER.load(cluster.pk)
        if chunks.count() == len(ids):
            return ids, [*tracker.ended, *(followed.packed() for followed in tracker.running)]


def read_chunks(ids: list[int]) -> Iterator[bytes]:
    """No cursor stays open, because a download can be slow."""
    for first in range(0, len(ids), CHUNKS_AT_ONCE):
        rows = Chunk.objects.filter(pk__in=ids[first : first + CHUNKS_AT_ONCE]).order_by("last_finished")
        yield from map(bytes, rows.values_list("packed", flat=True))


def _candidates(cluster: Cluster, period: Period) -> Iterator[Packed]:
    ids, unpacked = listed(cluster, period)
    for packed in read_chunks(ids):
        yield from unpack(packed)
    yield from unpacked
