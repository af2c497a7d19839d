"""Asking a cluster what it stores and what it runs."""

from collections.abc import Iterator
from datetime import timedelta

from django.conf import settings
from django.db import transaction

from queueadmin import clock
from queueadmin.clusters.access import lock_cluster
from queueadmin.clusters.inventory import connector_for
from queueadmin.clusters.judging import disproved, judge
from queueadmin.clusters.models import Blob, Cluster, Observation, Revision
from queueadmin.clusters.revisions import note_stored
from queueadmin.clusters.usage import take_sample
from queueadmin.connectors.base import ConnectorError
from queueadmin.core.diff import diff
from queueadmin.core.findings import Severity, Unreadable, of_severity
from queueadmin.core.snapshot import Snapshot


def poll(cluster_id: int) -> None:
    before = Cluster.objects.select_related("live").get(pk=cluster_id)
    stored, snapshot, problem = None, None, ""
    if before.writer is None:
        try:
            stored = connector_for(before).read_as(known_texts(before))
            snapshot = observe(before)
        except ConnectorError as error:
            problem = str(error)
    with transaction.atomic():
        cluster = lock_cluster(cluster_id)
        cluster.poll_due = clock.now() + timedelta(seconds=settings.POLL_SECONDS)
        cluster.save(update_fields=["poll_due"])
        if before.writer is not None or (cluster.lease, cluster.live_id) != (before.lease, before.live_id):
            return  # What was read may be a rollout's own half-done work.
        if stored:
            note_stored(cluster, stored.content)
        if snapshot:
            weigh_snapshot(cluster, snapshot)
            take_sample(cluster, snapshot, clock.now())
        else:
            Observation.objects.update_or_create(cluster=cluster, defaults={"error": problem})


def known_texts(cluster: Cluster, *checksums: str | None) -> Iterator[bytes]:
    """What the stored config is likely to be: one of these, or the live or the verified revision."""
    revisions = (each.checksum for each in (cluster.live, cluster.verified) if each)
    return (Blob.read(each) for each in dict.fromkeys([*checksums, *revisions]) if each)


def observe(cluster: Cluster) -> Snapshot:
    users: frozenset[str] = frozenset()
    if cluster.live and (document := cluster.readable(cluster.live.checksum)):
        users = cluster.scheduler.principals(document).users
    return connector_for(cluster).observe(users)


def note_snapshot(cluster: Cluster, snapshot: Snapshot) -> None:
    """Keep the snapshot, and where it differs from the live revision. The caller holds the lock."""
    assert cluster.live
    observation, _ = Observation.objects.get_or_create(cluster=cluster)
    observation.take(snapshot)
    observation.mismatches = mismatches(cluster, cluster.live, snapshot)
    observation.save()
    cluster.observed = observation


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
        cluster.verified = cluster.live
        cluster.save(update_fields=["verified"])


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
