"""A cluster's revisions, drift and rollouts as one list, in which a change is one row however many steps it took."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import Exists, OuterRef, Q, QuerySet, TextChoices

from queueadmin import clock
from queueadmin.audit.models import Act, Event, EventQueue
from queueadmin.changes.models import Change
from queueadmin.changes.queries import undecided_drift
from queueadmin.clusters.history.queries import revisions_within
from queueadmin.clusters.history.queue_names import Scope
from queueadmin.clusters.models import Cluster, Drift, Origin, Revision
from queueadmin.rollouts.models import Rollout
from queueadmin.schedulers.yunikorn.namespaces.part import Namespaces

Key = tuple[datetime, str, int]
"""A row's time, what kind of thing it is, and that thing's id."""

CHANGE, RELOAD, REVISION, EVENT = "change", "reload", "revision", "event"


class Show(TextChoices):
    ALL = "all", "Everything"
    ROLLOUTS = "rollouts", "Rollouts"
    OUTSIDE = "outside", "Outside edits"


@dataclass
class Row:
    at: datetime
    change: Change | None = None
    rollouts: list[Rollout] = field(default_factory=list)
    revisions: list[Revision] = field(default_factory=list)
    """Newest first, as the rollouts are."""
    drift: Drift | None = None
    undecided: bool = False
    event: Event | None = None
    """A change of namespace annotations, which makes no revision."""
    runs: int = 0
    """Of a standing change: how many of its runs have started. The row is that of its latest rollout."""

    @property
    def steps(self) -> list[Revision | Rollout]:
        """In the order in which they happened. Empty when the row says it all."""
        if len(self.revisions) < 2 and len(self.rollouts) < 2:
            return []
        timed: list[tuple[datetime, Revision | Rollout]] = [(each.created, each) for each in reversed(self.revisions)]
        if len(self.rollouts) > 1:
            timed += [(each.finished or self.at, each) for each in reversed(self.rollouts)]
        return [step for _, step in sorted(timed, key=lambda pair: pair[0])]


def timeline(cluster: Cluster, scope: Scope | None, show: str, limit: int) -> list[Key]:
    """The keys of the newest rows, newest first. A rollout that has not ended is the newest."""
    rollouts = cluster.rollouts.exclude(Exists(_same_change().filter(pk__gt=OuterRef("pk"))))
    later_run = Change.objects.filter(run_of=OuterRef("change__run_of"), pk__gt=OuterRef("change"))
    rollouts = rollouts.exclude(Exists(later_run))
    revisions = revisions_within(cluster, scope) if scope else cluster.revisions.all()
    alone = revisions.exclude(Exists(_same_change()))
    if scope:
        tried = Event.objects.filter(change=OuterRef("change"), action=Act.ROLLOUT_STARTED)
        naming = EventQueue.objects.filter(scope.matching("path"), event=OuterRef("pk"))
        rollouts = rollouts.filter(Exists(tried.filter(Exists(naming))) | Q(change__in=revisions.values("change")))
    if show == Show.OUTSIDE:
        rollouts, alone = rollouts.none(), alone.filter(origin=Origin.OUTSIDE)
    elif show == Show.ROLLOUTS:
        alone = alone.filter(origin=Origin.ROLLOUT)
    ends, now = rollouts.values_list("finished", "change", "pk"), clock.now()
    newest = [*ends.filter(finished=None), *ends.filter(finished__isnull=False).order_by("-finished", "-pk")[:limit]]
    keys = [(at or now, CHANGE, change) if change else (at or now, RELOAD, pk) for at, change, pk in newest]
    if len(keys) >= limit:  # Nothing older can be among the newest.
        alone = alone.filter(created__gte=min(keys)[0])
    keys += [(at, REVISION, pk) for at, pk in alone.order_by("-created", "-pk").values_list("created", "pk")[:limit]]
    if show != Show.ROLLOUTS and Namespaces.of(cluster.scheduler):
        events = Event.objects.filter(cluster__in=cluster.names, action=Act.NAMESPACE_CHANGED)
        if scope:
            events = events.filter(Exists(EventQueue.objects.filter(scope.matching("path"), event=OuterRef("pk"))))
        keys += [(at, EVENT, number) for at, number in events.values_list("at", "number")[:limit]]
    return sorted(keys, key=lambda key: key[0], reverse=True)[:limit]


def _same_change() -> QuerySet[Rollout]:
    return Rollout.objects.filter(change=OuterRef("change"))


def rows(cluster: Cluster, keys: Iterable[Key]) -> list[Row]:
    found = {(kind, key): Row(at) for at, kind, key in keys}
    changes, reloads, alone = ([key for of, key in found if of == kind] for kind in (CHANGE, RELOAD, REVISION))
    for change in cluster.changes.filter(pk__in=changes).select_related("author", "run_of"):
        found[CHANGE, change.pk].change = change
        if change.run_of:
            found[CHANGE, change.pk].runs = change.run_of.runs.exclude(change=None).count()
    for rollout in Rollout.objects.filter(Q(change__in=changes) | Q(pk__in=reloads)).select_related("by"):
        found[(CHANGE, rollout.change_id) if rollout.change_id else (RELOAD, rollout.pk)].rollouts.append(rollout)
    for revision in Revision.objects.filter(Q(change__in=changes) | Q(pk__in=alone)).select_related("cluster"):
        row = found.get((REVISION, revision.pk)) or found[CHANGE, revision.change_id or 0]
        row.revisions.append(revision)
    for event in Event.objects.filter(pk__in=[key for of, key in found if of == EVENT]):
        found[EVENT, event.pk].event = event
    _add_drift(cluster, [found[REVISION, pk] for pk in alone])
    return list(found.values())


def _add_drift(cluster: Cluster, found: list[Row]) -> None:
    outside = {row.revisions[0].number: row for row in found if row.revisions[0].origin == Origin.OUTSIDE}
    if not outside:
        return
    drifts = cluster.drifts.filter(before__number__lt=max(outside), after__number__gte=min(outside))
    undecided = set(undecided_drift().filter(cluster=cluster).values_list("pk", flat=True))
    for drift in drifts.select_related("before", "after"):
        for number, row in outside.items():
            if drift.before.number < number <= drift.after.number:
                row.drift, row.undecided = drift, drift.pk in undecided
