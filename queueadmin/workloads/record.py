"""One poll of a cluster's applications. It needs neither the cluster's lock nor the write lease."""

import logging
from datetime import UTC, datetime, timedelta

from django.conf import settings

from queueadmin import clock
from queueadmin.background.threads import release_connection
from queueadmin.clusters.analysis.checks import check_config, loaded_checksum
from queueadmin.clusters.inventory import connector_for
from queueadmin.clusters.models import Cluster
from queueadmin.clusters.polling.poll import longest_pause
from queueadmin.connectors.base import ConnectorError
from queueadmin.core import garbage_collection
from queueadmin.core.comparison import CheckedConfig
from queueadmin.core.parts.waiting import WaitingCauses
from queueadmin.core.workloads.causes import Moment, Wait
from queueadmin.core.workloads.figures.classify import waits_at
from queueadmin.core.workloads.figures.hours import HOUR, Accumulator, hour_of
from queueadmin.core.workloads.recording import Period, WorkloadReport
from queueadmin.core.workloads.tracking.chunks import CHUNK_APPLICATIONS
from queueadmin.core.workloads.tracking.tracker import LONGEST_SPREAD, Tracker
from queueadmin.core.workloads.waiting_now import queue_waits
from queueadmin.workloads.models import Recorder, longest_interval
from queueadmin.workloads.storage.blocks import CAUSES_IN_BLOCK
from queueadmin.workloads.storage.current import OPEN_HOURS, TRACKER, WAITING
from queueadmin.workloads.storage.writing import Write

FAULT = "queueadmin had an internal error while recording its applications. See the server's log."
NO_CAUSES = "Why applications wait could not be worked out, because of an internal error. See the server's log."
BEFORE_FIRST_POLL = 24 * HOUR
"""The first poll counts what the scheduler still lists of this time. That time is a gap all the same."""
OPEN_SECONDS = 300
"""An hour stays open for this long after its end, because a scheduler can report an end late."""
UNPACKED_SECONDS = 6 * HOUR
"""After this time, ended applications go into a chunk even if they do not fill it."""

logger = logging.getLogger(__name__)


def record(cluster_id: int) -> None:
    """A failure is shown on the recorder, and leaves a gap."""
    cluster = Cluster.objects.select_related("live", "verified", "observation").get(pk=cluster_id)
    if cluster.offline or cluster.archived:
        return
    recorder = Recorder.objects.filter(pk=cluster_id).first()
    try:
        tracker = TRACKER.load(cluster_id) if recorder else Tracker()
        connector = connector_for(cluster)
        release_connection()
        if report := connector.workload(tracker.cursor):
            with garbage_collection.paused():
                _store(cluster, recorder or _new_recorder(cluster), tracker, report)
        elif recorder and recorder.problem:
            Recorder.objects.filter(pk=cluster_id).update(problem="")
    except Exception as error:
        if not isinstance(error, ConnectorError):
            logger.exception("The applications of %s could not be recorded", cluster)
        unchanged = Recorder.objects.filter(pk=cluster_id, serial=(recorder or _new_recorder(cluster)).serial)
        unchanged.update(
            problem=str(error) if isinstance(error, ConnectorError) else FAULT, due=clock.now() + longest_pause()
        )


def loaded_config(cluster: Cluster) -> CheckedConfig | None:
    if cluster.live is None or not cluster.readable(checksum := loaded_checksum(cluster)):
        return None
    return check_config(cluster, checksum)


def as_time(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def _new_recorder(cluster: Cluster) -> Recorder:
    """If another worker has made and used it meanwhile, this one's serial is outdated, as its cursor is."""
    recorder, _ = Recorder.objects.get_or_create(cluster=cluster)
    recorder.serial = 0
    return recorder


def _store(cluster: Cluster, recorder: Recorder, tracker: Tracker, report: WorkloadReport) -> None:
    at, last = report.at, recorder.at and recorder.at.timestamp()
    write = Write(recorder)
    if last and at < last - clock.SKEW.total_seconds():
        tracker.set_back(at)
        write.gaps_end, last = at, None
    elif last and at <= last:
        return  # Another worker, whose clock is a little ahead, has just polled.
    unbroken = bool(last and recorder.unbroken_since and not recorder.problem and at - last <= longest_interval())
    seen_since = recorder.unbroken_since.timestamp() if unbroken and recorder.unbroken_since else None
    began = min(at, recorder.began.timestamp()) if recorder.began else at
    config = loaded_config(cluster)
    hours = Accumulator(
        config.verdict.shares if config else {},
        Period(max(began - BEFORE_FIRST_POLL, at - LONGEST_SPREAD), at),
        OPEN_HOURS.load(cluster.pk),
    )
    moment = tracker.take(report, hours, seen_since)
    waits, unknown = _waits(cluster, moment, config)
    if last and unbroken:
        hours.observe(Period(last, at), moment, waits)
    elif last:
        write.add_gaps([Period(last, at)])
    write.add_gaps(report.missed)
    spans = hours.finish()
    still_open = range(hour_of(at - OPEN_SECONDS), hour_of(at) + 1)
    write.close_hours({hour: spans.pop(hour) for hour in list(spans) if hour not in still_open})
    for span in spans.values():
        span.compact(CAUSES_IN_BLOCK)
    _pack_ended(write, tracker, at)
    _note_waiting(write, tracker, moment, waits, unbroken)
    write.current += [TRACKER.row(cluster.pk, tracker), OPEN_HOURS.row(cluster.pk, spans)]
    write.fields |= {
        "at": as_time(at),
        "began": as_time(began),
        "unbroken_since": as_time(seen_since or at),
        "problem": "",
        "cannot_show": [*report.cannot_show, *unknown],
        "due": clock.now() + timedelta(seconds=1.5 * settings.POLL_SECONDS + 10),
    }
    write.store()


def _waits(cluster: Cluster, moment: Moment, config: CheckedConfig | None) -> tuple[list[Wait], tuple[str, ...]]:
    """With the causes that cannot be found. A fault in finding them must not lose the applications too."""
    try:
        part = config and WaitingCauses.of(config.scheduler)
        unknown = part.cannot_show(config.document, config.environment) if config and part else ()
        return waits_at(moment, config), unknown
    except Exception:
        logger.exception("The causes of waiting on %s could not be worked out", cluster)
        return waits_at(moment, None), (NO_CAUSES,)


def _pack_ended(write: Write, tracker: Tracker, at: float) -> None:
    ended = tracker.ended
    overdue = any(abs(at - (each.application.finished or 0)) > UNPACKED_SECONDS for each in ended)
    count = len(ended) if overdue else len(ended) - len(ended) % CHUNK_APPLICATIONS
    write.add_ended(ended[:count])
    tracker.ended = ended[count:]


def _note_waiting(write: Write, tracker: Tracker, moment: Moment, waits: list[Wait], unbroken: bool) -> None:
    recorder = write.recorder
    since = {
        (each.application.partition, each.application.id): each.waiting_since
        for each in tracker.running
        if each.waiting_since is not None
    }
    queues = queue_waits(moment, waits, since, WAITING.load(recorder.pk) if unbroken and recorder.waiting else {})
    if queues or recorder.waiting:
        write.current.append(WAITING.row(recorder.pk, queues))
    roots = [wait for queue, wait in queues.items() if "." not in queue.path]
    write.fields |= {
        "waiting": sum(root.applications for root in roots),
        "waiting_since": as_time(min(root.since for root in roots)) if roots else None,
    }
