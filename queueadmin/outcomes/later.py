"""What else happened to a cluster's config after a change went live."""

from datetime import datetime

from queueadmin.clusters.drift import edits
from queueadmin.clusters.models import Cluster, Revision
from queueadmin.core.diff import DiffStatus, QueueDiff
from queueadmin.core.document import Document
from queueadmin.core.workloads.recording import Period
from queueadmin.outcomes.models import Outcome
from queueadmin.workloads.record import as_time
from queueadmin.workloads.replays.inputs import configs_run

MOST_READ = 20
"""Of the later revisions that edit the same queues."""


def edited_by(cluster: Cluster, outcome: Outcome) -> list[QueueDiff]:
    old, new = (cluster.readable(each or "") for each in (outcome.old_id, outcome.new_id))
    return edits(old, new) if old and new else []


def is_undone_in(cluster: Cluster, outcome: Outcome, checksum: str) -> bool:
    """Is everything that the change edited as it was before?"""
    if checksum in (outcome.old_id, outcome.new_id):
        return checksum == outcome.old_id
    old, now, edited = cluster.readable(outcome.old_id or ""), cluster.readable(checksum), edited_by(cluster, outcome)
    return bool(old and now and edited and all(_is_back(entry, old, now) for entry in edited))


def later_configs(cluster: Cluster, outcome: Outcome, period: Period) -> tuple[list[Revision], datetime | None]:
    """The other revisions that ran in the period before the change was undone, and when that was."""
    assert outcome.since
    revisions = cluster.revisions.filter(created__range=(outcome.since, as_time(period.end))).exclude(change=outcome.pk)
    paths = [entry.queue.path for entry in edited_by(cluster, outcome)[:500]]
    touching = revisions.filter(touches__queue__in=paths).distinct().order_by("number")
    suspects = {outcome.old_id, *touching.values_list("config", flat=True)[:MOST_READ]}
    by_config = {each.checksum: each for each in revisions}
    found: list[Revision] = []
    for since, checksum in configs_run(cluster, period):
        if checksum in suspects and is_undone_in(cluster, outcome, checksum):
            return found, as_time(since)
        if checksum != outcome.new_id and checksum in by_config:
            found.append(by_config.pop(checksum))
    return found, None


def _is_back(entry: QueueDiff, old: Document, now: Document) -> bool:
    if entry.status != DiffStatus.CHANGED:
        return (entry.queue in old.queues) == (entry.queue in now.queues)
    return all(old.meaning(each.address) == now.meaning(each.address) for each in entry.settings)
