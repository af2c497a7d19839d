"""Deleting what is older than the settings keep."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import QuerySet

from queueadmin import clock
from queueadmin.core.workloads.figures.hours import HOUR, hour_of
from queueadmin.core.workloads.tracking.tracker import Tracker
from queueadmin.workloads.models import Block, Chunk, Gap, Recorder
from queueadmin.workloads.storage.blocks import STEPS
from queueadmin.workloads.storage.current import OPEN_HOURS, TRACKER, WAITING
from queueadmin.workloads.storage.writing import Write

DAY = 24 * HOUR
LONGEST_STEP = timedelta(days=1)
"""Data ages by at most this much in one run, so that a clock that is years ahead for a while deletes little."""
ROWS_AT_ONCE = 100


def applications_from(recorder: Recorder) -> float:
    """Applications that ended before this time are deleted, or soon will be."""
    return float(recorder.aged_until.timestamp() - settings.APPLICATION_DAYS * DAY)


def expire(cluster_id: int) -> None:
    recorder = Recorder.objects.get(pk=cluster_id)
    recorder.aged_until = min(clock.now(), recorder.aged_until + LONGEST_STEP)
    first_hour = hour_of(recorder.aged_until.timestamp() - settings.USAGE_DAYS * DAY)
    # A longer setting brings back no deleted hour. But a clock that was far ahead must not stop the recording.
    first_hour = min(max(first_hour, recorder.first_hour), hour_of(clock.now().timestamp() - DAY))
    write = Write(recorder)
    write.fields |= {"aged_until": recorder.aged_until, "first_hour": first_hour}
    _expire_current(write, first_hour)
    if not write.store():
        return
    for step in STEPS:
        _delete(Block.objects.filter(cluster=cluster_id, hours=step, start__lt=first_hour))
    _delete(Chunk.objects.filter(cluster=cluster_id, last_finished__lt=applications_from(recorder)))
    _delete(Gap.objects.filter(cluster=cluster_id, end__lt=min(first_hour * HOUR, applications_from(recorder))))


def _expire_current(write: Write, first_hour: int) -> None:
    """Of a cluster that is no longer polled."""
    recorder = write.recorder
    if recorder.at is None:
        return
    at = recorder.at.timestamp()
    if at < applications_from(recorder):
        write.current += [TRACKER.row(recorder.pk, Tracker(forgotten_until=at)), WAITING.row(recorder.pk, {})]
        write.fields |= {"waiting": 0, "waiting_since": None}
    if hour_of(at) < first_hour:
        write.current.append(OPEN_HOURS.row(recorder.pk, {}))


def _delete(rows: QuerySet[Any]) -> None:
    """A few at a time, so that no other write waits long."""
    while ids := list(rows.values_list("pk", flat=True)[:ROWS_AT_ONCE]):
        rows.model.objects.filter(pk__in=ids).delete()
