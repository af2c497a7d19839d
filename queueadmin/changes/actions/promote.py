from typing import Any

from django.db.models import QuerySet

from queueadmin.accounts.models import User
from queueadmin.actions import action
from queueadmin.audit.models import Act
from queueadmin.audit.record import record
from queueadmin.changes.actions.open import open_change
from queueadmin.changes.merge.rebase import merge_if_clean
from queueadmin.changes.merge.with_live import merged_documents, readable_ancestor
from queueadmin.changes.models import OPEN, Change
from queueadmin.changes.precompute import precompute_version, read_change
from queueadmin.changes.restate_edit import restate_edit
from queueadmin.changes.versions import add_version
from queueadmin.clusters.history.queries import live_revision
from queueadmin.clusters.models import Blob, Cluster, Role
from queueadmin.clusters.permissions import require_role, roles, visible_clusters
from queueadmin.clusters.precompute import precomputed_by, read_cluster
from queueadmin.clusters.uploads import refusing_bad_input
from queueadmin.core.document import Document
from queueadmin.core.parts.placement import PlacementRules
from queueadmin.core.scheduler import Scheduler
from queueadmin.refusals import Invalid, Refusal


def targets(change: Change, user: User) -> list[Cluster]:
    others: QuerySet[Cluster] = visible_clusters(user).filter(kind=change.cluster.kind).exclude(pk=change.cluster_id)
    return [cluster for cluster in others.exclude(live=None) if Role.EDITOR in roles(user, cluster)]


def _prepare(change_id: int, cluster_id: int, **_: Any) -> Cluster:
    source, cluster = read_change(change_id), read_cluster(cluster_id)
    live = cluster.document(live_revision(cluster).checksum)
    if cluster.kind == source.cluster.kind:
        start, edited = _promoted(source, cluster, live)
        cluster.remember(start)
        edited = precompute_version(cluster, edited, start.checksum)
        with refusing_bad_input():
            merged = merged_documents(cluster, cluster.document(start.checksum), edited, live, foreign=True)
        precompute_version(cluster, merged.document, live.checksum)
    return cluster


@precomputed_by(_prepare)
@action
def promote(change_id: int, cluster_id: int, *, by: User, title: str = "", reason: str = "") -> Change:
    """A draft that makes the same edit on another cluster. It is stale if that conflicts.

    Neither cluster's records name the other, since their readers differ.
    """
    source = Change.objects.select_related("cluster", "current__base").get(pk=change_id)
    require_role(by, Role.VIEWER, source.cluster)
    change = open_change(cluster_id, by=by, title=title or f"Promotion of change {source.pk}", reason=reason)
    cluster = change.cluster
    if cluster == source.cluster:
        raise Invalid(f"The change already belongs to {cluster}. Choose another cluster.")
    if cluster.kind != source.cluster.kind:
        raise Invalid(
            f"{cluster} runs {cluster.scheduler.title}, so a change for another scheduler cannot be promoted to it."
        )
    if twin := cluster.changes.filter(state__in=OPEN, promoted_from=source.version).first():
        raise Refusal(
            f"This change was already promoted to {cluster} as change {twin.pk}. Continue with that change, or "
            "withdraw it first."
        )
    live = cluster.readable(change.version.checksum)
    if live is None:
        raise Refusal(f"The live revision of {cluster}, {cluster.live}, cannot be read. Roll it back first.")
    start, edited = _promoted(source, cluster, live)
    change.promoted_from = source.version
    add_version(
        change,
        edited.data,
        by=by,
        note=f"Promoted from change {source.pk}, {source.version}",
        restart=source.version.restart,
        repeats=source.version.repeats,
        start=Blob.keep(start.data),
        act=Act.CHANGE_PROMOTED,
    )
    merge_if_clean(change, by=by)
    if not change.stale and not change.version.queues:
        raise Invalid(f"{cluster} already has all the edits of this change.")
    record(Act.CHANGE_PROMOTED, f"Promoted as change {change.pk}", by=by, cluster=source.cluster, change=source.pk)
    return change


def _promoted(source: Change, target: Cluster, live: Document) -> tuple[Document, Document]:
    with refusing_bad_input():
        return live.derived(_restated, *_sides(source, target), source.cluster.scheduler, target.scheduler)


def _restated(
    live: Document, before: Document, after: Document, source: Scheduler[Any], target: Scheduler[Any]
) -> tuple[Document, Document]:
    if source.version != target.version and (rules := PlacementRules.of(target)):
        before, after = (each.edit(rules.adopted(each, source, live)) for each in (before, after))
    return restate_edit(before, after, live)


def _sides(source: Change, target: Cluster) -> tuple[Document, Document]:
    """The source before and after, as the target's version reads them. Raises Unreadable."""
    version = source.version
    before = source.cluster.document(version.start_id) if version.start_id else None
    before = before or readable_ancestor(source.cluster, version.base)
    if before is None:
        raise Invalid(f"The change starts from {version.base}, which cannot be read, so it has no edit to promote.")
    return target.document(before.checksum), target.document(version.checksum)
