"""Asking a cluster what it stores and what it runs."""

from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.db import transaction

from queueadmin import clock
from queueadmin.clusters.access import lock_cluster
from queueadmin.clusters.inventory import connector_for
from queueadmin.clusters.models import Cluster, Observation, Revision
from queueadmin.clusters.revisions import note_stored
from queueadmin.clusters.usage import take_sample
from queueadmin.connectors.base import ConnectorError
from queueadmin.core.diff import diff
from queueadmin.core.findings import Unreadable
from queueadmin.core.snapshot import Snapshot


def poll(cluster_id: int) -> None:
    before = Cluster.objects.select_related("live").get(pk=cluster_id)
    stored, snapshot, problem = None, None, ""
    if before.writer is None:
        try:
            stored = connector_for(before).read()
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
            note_snapshot(cluster, snapshot)
            take_sample(cluster, snapshot, clock.now())
        else:
            Observation.objects.update_or_create(cluster=cluster, defaults={"error": problem})


def observe(cluster: Cluster) -> Snapshot:
    users: frozenset[str] = frozenset()
    if cluster.live and (document := cluster.readable(cluster.live.checksum)):
        users = cluster.scheduler.principals(document).users
    return connector_for(cluster).observe(users)


def note_snapshot(cluster: Cluster, snapshot: Snapshot) -> None:
    """Keep the snapshot, and work out whether the live revision is the loaded one. The caller holds the lock."""
    assert cluster.live
    observation, _ = Observation.objects.get_or_create(cluster=cluster)
    observation.take(snapshot)
    observation.mismatches = mismatches(cluster, cluster.live, snapshot)
    observation.save()
    cluster.observed = observation
    if cluster.verified_id != cluster.live_id and not observation.mismatches and _shows_in_tree(cluster, snapshot):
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
    if cluster.verified is None or mismatches(cluster, cluster.verified, snapshot):
        return True
    with suppress(Unreadable):
        return not diff(cluster.document(cluster.verified.checksum), cluster.document(cluster.live.checksum))
    return False
