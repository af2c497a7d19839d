"""Gathering what a replay needs: the part of the period that can be replayed, its configs, and its applications."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from queueadmin import clock
from queueadmin.audit.models import Act, Event
from queueadmin.clusters.history.queries import in_force
from queueadmin.clusters.models import Blob, Cluster, Origin
from queueadmin.core.workloads.recording import Period
from queueadmin.core.workloads.replay.wording import duration
from queueadmin.core.workloads.tracking.chunks import CHUNK_APPLICATIONS
from queueadmin.refusals import Refusal
from queueadmin.workloads.applications import chunks_of, listed, outline, read_chunks
from queueadmin.workloads.now import recorder_of
from queueadmin.workloads.record import as_time
from queueadmin.workloads.replays.child import Task
from queueadmin.workloads.replays.questions import Question, Window
from queueadmin.workloads.retention import applications_from

NEARLY_ALL = 0.97


class Inputs(NamedTuple):
    task: Task
    chunks: Iterator[bytes]
    shortened: str


def gather(cluster: Cluster, question: Question[Any], window: Window, most: int) -> Inputs:
    """With about `most` applications at most. Raises Refusal if there is nothing to replay."""
    if any(checksum in cluster.hidden for checksum in question.configs()):
        raise Refusal("The text of a config that it needs is hidden.")
    period, shortened = _recorded(cluster, window.at(clock.now().timestamp()))
    period, cut = _small_enough(cluster, period, most)
    ran = configs_run(cluster, period)
    if hidden := [place for place, (_, checksum) in enumerate(ran) if checksum in cluster.hidden]:
        ran, cut = ran[hidden[-1] + 1 :], "It begins later, because the text of an earlier config is hidden."
        period = Period(ran[0][0], period.end) if ran else period
    if not ran:
        raise Refusal("The config that ran in this period is not known.")
    ids, unpacked = listed(cluster, period)
    files = {checksum: Blob.read(checksum) for checksum in {*question.configs(), *(each for _, each in ran)}}
    scheduler, head = cluster.scheduler, outline(cluster, period)
    task = Task(question, scheduler.kind, scheduler.version, cluster.environment, files, ran, head, unpacked, len(ids))
    return Inputs(task, read_chunks(ids), cut or shortened)


def configs_run(cluster: Cluster, period: Period) -> list[tuple[float, str]]:
    """Each checksum with the time from which it was loaded. The first also stands for the time before it."""
    seen = Event.objects.filter(cluster__in=cluster.names, action=Act.SEEN_LOADED, at__lt=as_time(period.end))
    loaded = dict(seen.order_by("-number").values_list("details__revision", "at"))
    rows = {row[0]: row[1:] for row in cluster.revisions.values_list("pk", "number", "config", "origin", "readable")}
    ran: list[tuple[float, str]] = []
    for pk, created in in_force(cluster):
        number, checksum, origin, readable = rows.get(pk) or (0, "", "", False)
        # An outside edit is a revision as soon as it is stored, and the scheduler may never load it.
        since = loaded.get(number) if origin == Origin.OUTSIDE else created
        if not (since and readable) or (ran and (since.timestamp() >= period.end or checksum == ran[-1][1])):
            continue
        if since.timestamp() <= period.start:
            ran.clear()
        ran.append((max(period.start, since.timestamp()) if ran else period.start, checksum))
    return ran


def _recorded(cluster: Cluster, asked: Period) -> tuple[Period, str]:
    recorder = recorder_of(cluster)
    if recorder.began and recorder.at:
        start = max(asked.start, recorder.began.timestamp(), applications_from(recorder))
        if start < (end := min(asked.end, recorder.at.timestamp())):
            whole = end - start >= NEARLY_ALL * (min(asked.end, clock.now().timestamp()) - asked.start)
            return Period(
                start, end
            ), "" if whole else f"The recording has only {duration(end - start)} of this period."
    raise Refusal("No applications are on record for this period.")


def _small_enough(cluster: Cluster, period: Period, most: int) -> tuple[Period, str]:
    ends = list(chunks_of(cluster, period).order_by("-last_finished").values_list("last_finished", flat=True))
    if len(ends) <= (fit := most // CHUNK_APPLICATIONS) or not period.start < ends[fit] < period.end:
        return period, ""
    count = float(f"{len(ends) * CHUNK_APPLICATIONS:.2g}")
    return Period(ends[fit], period.end), (
        f"This period has about {count:,.0f} applications, which is too many for a replay's limits. So only its last "
        f"{duration(period.end - ends[fit])} were replayed."
    )
