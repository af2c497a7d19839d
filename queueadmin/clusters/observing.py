"""Asking a cluster what it stores and what it runs."""

import logging
from collections.abc import Iterator
from datetime import timedelta

from django.conf import settings
from django.db import connection, transaction

from queueadmin import clock
from queueadmin.audit.models import Act
from queueadmin.audit.record import record
from queueadmin.clusters.access import lock_cluster
from queueadmin.clusters.copies import note_copies, note_restarts, without_stand_in
from queueadmin.clusters.fit import note_fit
from queueadmin.clusters.inventory import connector_for
from queueadmin.clusters.judging import disproved, judge
from queueadmin.clusters.models import Blob, Cluster, Observation, Revision
from queueadmin.clusters.revisions import note_loaded, note_stored
from queueadmin.clusters.usage import take_sample
from queueadmin.connectors.base import ConnectorError, Stored
from queueadmin.core.diff import diff
from queueadmin.core.findings import Severity, Unreadable, of_severity
from queueadmin.core.snapshot import Snapshot

MAX_DOUBLINGS = 3

logger = logging.getLogger(__name__)


def poll(cluster_id: int) -> None:
    before = Cluster.objects.select_related("live").get(pk=cluster_id)
    stored, snapshot, problem = (None, None, "") if before.writer is not None else _ask(before)
    with transaction.atomic():
        cluster = lock_cluster(cluster_id)
        pause = settings.POLL_SECONDS * 2 ** min(cluster.observed.failures if problem else 0, MAX_DOUBLINGS)
        cluster.poll_due = clock.now() + timedelta(seconds=pause)
        cluster.save(update_fields=["poll_due"])
        if before.writer is not None or (cluster.lease, cluster.live_id) != (before.lease, before.live_id):
            return  # What was read may be a rollout's own half-done work.
        if stored:
            stored = without_stand_in(cluster, stored, snapshot)
            note_stored(cluster, stored.content)
            note_copies(cluster, stored)
        if snapshot:
            differed = bool(cluster.observed.mismatches)
            weigh_snapshot(cluster, snapshot)
            take_sample(cluster, snapshot, clock.now())
            _announce_unloaded(cluster, differed)
            note_fit(cluster, snapshot)
        else:
            note_failure(cluster, problem)


def _ask(cluster: Cluster) -> tuple[Stored | None, Snapshot | None, str]:
    stored = None
    try:
        connector, users = connector_for(cluster), _users(cluster)
        known = [] if connector.keeps_text else list(known_texts(cluster))
        if not connection.in_atomic_block:
            connection.close()  # Or clusters that hang would use up the database's connections.
        stored = connector.read_as(known)
        return stored, connector.observe(users), ""
    except ConnectorError as error:
        return stored, None, str(error)
    except Exception:
        logger.exception("The poll of %s broke off", cluster)
        return stored, None, "queueadmin itself failed while reading it; the server's log has the details."


def _announce_unloaded(cluster: Cluster, differed: bool) -> None:
    """Only from the second poll on: whoever stores a config is usually about to load it."""
    assert cluster.live
    observed = cluster.observed
    state = cluster.live.checksum if observed.mismatches and differed else ""
    if state == observed.announced:
        return
    observed.announced = state
    observed.save(update_fields=["announced"])
    if state:
        summary = f"{cluster.live} is stored but not loaded. {' '.join(observed.mismatches[:3])}"
        record(Act.DRIFT_FOUND, summary, cluster=cluster, kind="not_loaded", revision=cluster.live.number)


def known_texts(cluster: Cluster, *checksums: str | None) -> Iterator[bytes]:
    """What the stored config is likely to be: one of these, or the live or the verified revision."""
    revisions = (each.checksum for each in (cluster.live, cluster.verified) if each)
    return (Blob.read(each) for each in dict.fromkeys([*checksums, *revisions]) if each)


def observe(cluster: Cluster) -> Snapshot:
    return connector_for(cluster).observe(_users(cluster))


def _users(cluster: Cluster) -> frozenset[str]:
    document = cluster.readable(cluster.live.checksum) if cluster.live else None
    return cluster.scheduler.principals(document).users if document else frozenset()


def note_snapshot(cluster: Cluster, snapshot: Snapshot) -> None:
    """Keep the snapshot, and where it differs from the live revision. The caller holds the lock."""
    assert cluster.live
    observation, _ = Observation.objects.get_or_create(cluster=cluster)
    observation.take(snapshot)
    observation.mismatches = mismatches(cluster, cluster.live, snapshot)
    observation.save()
    cluster.observed = observation
    note_restarts(cluster, snapshot)


def note_failure(cluster: Cluster, problem: str) -> None:
    """The caller holds the lock."""
    failed = {"error": problem, "failures": cluster.observed.failures + 1}
    Observation.objects.update_or_create(cluster=cluster, defaults=failed)


def weigh_snapshot(cluster: Cluster, snapshot: Snapshot) -> None:
    """Also call an outside edit verified, if this proves that it was loaded. Never after a load of ours has failed."""
    assert cluster.live
    earlier = cluster.observed
    note_snapshot(cluster, snapshot)
    if cluster.verified_id == cluster.live_id or cluster.observed.mismatches:
        return
    restarted = bool(earlier.snapshot and earlier.snapshot.started != snapshot.started)
    started_on_it = restarted and earlier.at is not None and cluster.live.created <= earlier.at
    if started_on_it or snapshot.checksum or _shows_in_tree(cluster, snapshot):
        note_loaded(cluster)


def mismatches(cluster: Cluster, revision: Revision, snapshot: Snapshot) -> list[str]:
    try:
        return list(cluster.scheduler.read_back(cluster.document(revision.checksum), snapshot).mismatches)
    except Unreadable as error:
        return [f"{revision} cannot be read: {error}"]


def _shows_in_tree(cluster: Cluster, snapshot: Snapshot) -> bool:
    """A match proves a load only if the last verified revision would not match too, or means the same."""
    assert cluster.live
    if cluster.verified is None:
        return True
    old, new = (judge(cluster, revision.checksum) for revision in (cluster.verified, cluster.live))
    errors = {error.fingerprint for error in of_severity(new.verdict.findings, Severity.ERROR)}
    if not errors <= disproved(cluster):
        return False  # A refused refresh can leave its queues in place, and so look like a load.
    return bool(mismatches(cluster, cluster.verified, snapshot)) or not diff(old.document, new.document)
