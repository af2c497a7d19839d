"""Polling a cluster: read it, evaluate the answer, and only then take the lock to record it."""

import logging
from datetime import timedelta

from django.conf import settings
from django.db import transaction

from queueadmin import clock
from queueadmin.audit.models import Act
from queueadmin.audit.record import record
from queueadmin.background.threads import release_connection
from queueadmin.clusters.analysis.capacity_check import check_capacity
from queueadmin.clusters.analysis.setting_faults import announce_new, as_rows
from queueadmin.clusters.drift import DriftKind
from queueadmin.clusters.history.revisions import note_loaded, note_stored
from queueadmin.clusters.inventory import connector_for
from queueadmin.clusters.models import Cluster, Observation
from queueadmin.clusters.permissions import lock_cluster
from queueadmin.clusters.polling.evaluate import Evaluation, StoredSnapshot, evaluate
from queueadmin.clusters.polling.host_files import note_copies, note_restarts
from queueadmin.clusters.polling.namespaces import note_annotations
from queueadmin.clusters.polling.read import Reading, confirmed, half_written, known_texts, users_of
from queueadmin.clusters.polling.refresh_count import LoadRecord, after_own_load
from queueadmin.clusters.polling.version import new_version, note_version
from queueadmin.connectors.base import ConnectorError, Moved, Stored
from queueadmin.core.snapshot import Snapshot

MAX_DOUBLINGS = 3
HALF_WRITTEN_WAIT = timedelta(seconds=5)
"""How long a file that looks half written is given to become whole."""
FAULT = "queueadmin had an internal error while reading it. See the server's log."

logger = logging.getLogger(__name__)


def poll(cluster_id: int) -> None:
    before = Cluster.objects.select_related("live", "verified", "observation").get(pk=cluster_id)
    reading, problem = (None, "") if before.writer_id is not None else _ask(before)
    if reading and (version := new_version(before, reading.snapshot)):
        _follow_version(before, version)
    suspect = half_written(before, reading.stored) if reading else ""
    evaluation = evaluate(before, reading) if reading and suspect in ("", before.observed.suspect) else None
    with transaction.atomic():
        cluster = lock_cluster(cluster_id)
        pause = longest_pause(cluster.observed.failures if problem else 0)
        cluster.poll_due = clock.now() + (HALF_WRITTEN_WAIT if suspect and not evaluation else pause)
        cluster.save(update_fields=["poll_due"])
        if before.writer_id is not None or _inputs(cluster) != _inputs(before):
            return  # What was read may be a rollout's own half-done work.
        if reading and suspect != cluster.observed.suspect:
            _update(cluster, suspect=suspect)
        if evaluation:
            differed = bool(cluster.observed.mismatches)
            note_evaluation(cluster, evaluation)
            if evaluation.report:
                _announce_unloaded(cluster, differed)
        if problem:
            note_failure(cluster, problem)
    if evaluation and evaluation.report:
        check_capacity(cluster, evaluation.report.snapshot)


@transaction.atomic
def _follow_version(before: Cluster, version: str) -> None:
    """First of all, so that the rest of the answer is judged by that version's rules."""
    cluster = lock_cluster(before.pk)
    if _inputs(cluster) == _inputs(before):
        note_version(cluster, version)
        before.reported_version = version


def longest_pause(failures: int = MAX_DOUBLINGS) -> timedelta:
    return timedelta(seconds=settings.POLL_SECONDS * 2 ** min(failures, MAX_DOUBLINGS))


def _inputs(cluster: Cluster) -> tuple[object, ...]:
    """Everything that the evaluation of a poll depends on."""
    observed = cluster.observed
    stored = cluster.lease, cluster.live_id, cluster.verified_id, cluster.reported_version
    return *stored, observed.at, observed.loads, observed.doubt


def _ask(cluster: Cluster) -> tuple[Reading | None, str]:
    """With no problem and no reading, the config was being written."""
    problem = ""
    try:
        connector, users = connector_for(cluster), users_of(cluster)
        known = [] if connector.keeps_text else list(known_texts(cluster))
        release_connection()
        reading = Reading(connector.read_checked(known), None, clock.now())
        try:
            reading = reading._replace(snapshot=connector.observe(users))
        except Exception as error:
            problem = _problem(cluster, error)
        return confirmed(cluster, connector, known, reading), problem
    except Moved:
        return None, problem
    except Exception as error:
        return None, _problem(cluster, error)


def _problem(cluster: Cluster, error: Exception) -> str:
    if isinstance(error, ConnectorError):
        return str(error)
    logger.error("The poll of %s failed", cluster, exc_info=error)
    return FAULT


def note_evaluation(cluster: Cluster, evaluation: Evaluation) -> None:
    """The caller holds the lock."""
    announced = bool(cluster.observed.doubt) and cluster.live == cluster.verified
    note_stored(cluster, evaluation.stored.content)
    note_copies(cluster, evaluation.odd_copies)
    if (faults := as_rows(evaluation.stored.faults)) != cluster.observed.faults:
        announce_new(cluster, evaluation.stored.faults)
        _update(cluster, faults=faults)
    if evaluation.report is None:
        return
    assert cluster.live
    note_report(cluster, evaluation.report)
    if evaluation.unverify:
        cluster.verified = None
        cluster.save(update_fields=["verified"])
    if cluster.observed.doubt and not evaluation.doubt and cluster.live == cluster.verified:
        record(Act.SEEN_LOADED, f"{cluster.live} is loaded", cluster=cluster, revision=cluster.live.number)
    if evaluation.loaded:
        note_loaded(cluster)
    note_loads(cluster, evaluation.record, evaluation.doubt)
    # Where an outside edit is still unproven, that has been announced, and says the same.
    if evaluation.doubt and cluster.live == cluster.verified and not announced:
        record(
            Act.DRIFT_FOUND,
            evaluation.doubt,
            cluster=cluster,
            kind=DriftKind.UNKNOWN_LOAD,
            revision=cluster.live.number,
        )


def note_report(cluster: Cluster, report: StoredSnapshot) -> None:
    """The caller holds the lock."""
    note_annotations(cluster, report.snapshot, report.annotated)
    taken = {name: getattr(report.packed, name) for name in ("packed", "digest", "down", "error", "failures")}
    _update(cluster, **taken, at=clock.now(), mismatches=report.mismatches)
    cluster.observed.snapshot = report.snapshot
    note_restarts(cluster, report.snapshot)


def note_own_load(cluster: Cluster, stored: Stored, snapshot: Snapshot, *, refreshed: bool) -> None:
    """A rollout has proven that what is stored is loaded. The caller holds the lock."""
    earlier, loads = LoadRecord.of(cluster.observed.loads), snapshot.loads
    note_loads(cluster, after_own_load(earlier, loads, stored.stamps, refreshed=refreshed) if loads else None, "")


def note_loads(cluster: Cluster, loads: LoadRecord | None, doubt: str) -> None:
    """The caller holds the lock."""
    _update(cluster, loads=loads and loads.as_json, doubt=doubt)


def note_failure(cluster: Cluster, problem: str) -> None:
    """The caller holds the lock."""
    _update(cluster, error=problem, failures=cluster.observed.failures + 1)


def _update(cluster: Cluster, **fields: object) -> None:
    if not Observation.objects.filter(cluster=cluster).update(**fields):
        cluster.observed = Observation.objects.create(cluster=cluster, **fields)
    vars(cluster.observed).update(fields)


def _announce_unloaded(cluster: Cluster, differed: bool) -> None:
    """Only from the second poll on: whoever stores a config is usually about to load it."""
    assert cluster.live
    observed = cluster.observed
    state = cluster.live.checksum if observed.mismatches and differed else ""
    if state == observed.announced:
        return
    _update(cluster, announced=state)
    if state:
        summary = f"{cluster.live} is stored but not loaded. {' '.join(observed.mismatches[:3])}"
        record(Act.DRIFT_FOUND, summary, cluster=cluster, kind=DriftKind.NOT_LOADED, revision=cluster.live.number)
