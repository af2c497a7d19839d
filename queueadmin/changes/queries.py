"""Finding changes, for reading and for acting on."""

from collections.abc import Iterable

from django.db.models import Exists, OuterRef, QuerySet
from django.shortcuts import get_object_or_404

from queueadmin.accounts.models import User
from queueadmin.actions import set_subject
from queueadmin.changes.models import OPEN, Change, Emergency, Schedule
from queueadmin.changes.permissions import require_may_change_undo
from queueadmin.changes.standing.models import Run
from queueadmin.clusters.drift import UNSETTLED
from queueadmin.clusters.models import Cluster, Drift, Role
from queueadmin.clusters.permissions import lock_cluster, require_role, visible_clusters
from queueadmin.core.document import QueueId
from queueadmin.refusals import Outdated, Refusal

ALIVE = tuple(state for state in OPEN if state != Change.State.CANCELLED)


def visible_changes(user: User) -> QuerySet[Change]:
    changes = Change.objects.select_related("author", "current__base", "cluster__live", "cluster__verified")
    # With `cluster__in`, SQLite would sort all their changes to find the newest page.
    return changes.filter(Exists(visible_clusters(user).filter(pk=OuterRef("cluster"))))


def without_runs(changes: QuerySet[Change]) -> QuerySet[Change]:
    """In a list, a standing change stands for its runs."""
    return changes.filter(run_of=None)


def standing_changes(changes: QuerySet[Change]) -> QuerySet[Change]:
    return changes.exclude(current__repeats="")


def in_states(changes: QuerySet[Change], states: Iterable[Change.State]) -> QuerySet[Change]:
    """Newest first. If they were ordered by id alone, SQLite would read the finished ones too, to save a sort."""
    return changes.filter(state__in=states).order_by("-created", "-pk")


def needing_attention(changes: QuerySet[Change]) -> QuerySet[Change]:
    """The open ones, and emergencies that nobody has reviewed."""
    unfinished = Change.objects.filter(state__in=ALIVE).order_by().values("pk")
    unreviewed = Emergency.objects.filter(reviewed=None, change__cluster__archived=None).order_by().values("change")
    overdue = overdue_runs().order_by().values("standing")
    return changes.filter(pk__in=[row["pk"] for row in unfinished.union(unreviewed, overdue)])


def emergency_changes(changes: QuerySet[Change], *, unreviewed: bool = False) -> QuerySet[Change]:
    emergencies = Emergency.objects.filter(reviewed=None) if unreviewed else Emergency.objects.all()
    return changes.filter(pk__in=emergencies.values("change"))


def schedules_at_risk() -> QuerySet[Schedule]:
    return Schedule.objects.filter(state=Schedule.State.PENDING).exclude(outcome="")


def overdue_runs() -> QuerySet[Run]:
    return Run.objects.filter(due__isnull=False, told__isnull=False)


def find_change(user: User, change_id: int) -> Change:
    return get_object_or_404(visible_changes(user), pk=change_id)


def lock_change(change_id: int) -> Change:
    """Locks its cluster, which every action on a change or a revision does first."""
    cluster = lock_cluster(Change.objects.values_list("cluster", flat=True).get(pk=change_id))
    change = cluster.changes.select_related("current__base").get(pk=change_id)
    set_subject(cluster, change.pk)
    return change


def lock_for_editing(change_id: int, by: User, version: int | None, *, merging: bool = False) -> Change:
    """`version` is the one that the person was looking at."""
    change = lock_change(change_id)
    require_role(by, Role.EDITOR, change.cluster)
    if not change.editable:
        raise Refusal(f"This change is {change.get_state_display().lower()}, so it cannot be edited.")
    if change.run_of_id:
        raise Refusal(f"This change belongs to the standing change {change.run_of_id}, so it cannot be edited.")
    if not merging:
        require_may_change_undo(by, change)
    require_version(change, version)
    return change


def require_version(change: Change, version: int | None) -> None:
    if version not in (None, change.version.number):
        raise Outdated(
            f"{change.version.editor or 'Its rollout'} saved a new version of this change after you opened it. Reload "
            "the page to see that version.",
            version=change.version.number,
        )


def overlapping(change: Change) -> list[tuple[Change, list[str]]]:
    """Other open changes that edit some of the same queues, with those queues."""
    mine = {tuple(queue) for queue in change.version.queues}
    others = in_states(change.cluster.changes.exclude(pk=change.pk), ALIVE)
    shared = (
        (other, [path or "general settings" for partition, path in other.version.queues if (partition, path) in mine])
        for other in others.select_related("current", "author")
    )
    return [(other, queues) for other, queues in shared if queues]


def proposed_queues(cluster: Cluster) -> set[QueueId]:
    """The queues that open changes edit or add. A new queue may need its owners or rules before it can go live."""
    edited = cluster.changes.filter(state__in=OPEN).order_by().values_list("current__queues", flat=True)
    return {QueueId(partition, path) for queues in edited for partition, path in queues or () if path}


def undecided_drift() -> QuerySet[Drift]:
    """Drift that nobody has kept and that is still in the config. A proposal to undo it changes neither."""
    return Drift.objects.filter(state__in=UNSETTLED, cluster__archived=None).order_by("-found", "-pk")


def proposed_undo(drift: Drift) -> Change | None:
    """The change that was opened to undo it, while that is open and has any edit."""
    changes = Change.objects.filter(pk=drift.change_id or 0, state__in=OPEN).exclude(state=Change.State.CANCELLED)
    change = changes.select_related("current__base").first()
    return change if change and change.version.checksum != change.version.base.checksum else None
