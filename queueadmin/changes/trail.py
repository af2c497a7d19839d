"""What an auditor asks of changes: who asked, who approved, why, and how it ended."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Max, Q, QuerySet

from queueadmin import clock
from queueadmin.audit.models import Act, Event
from queueadmin.changes.models import Change, Review, Verdict
from queueadmin.clusters.models import Origin, Revision

MILESTONES = (Act.CHANGE_SUBMITTED, Act.GLASS_BROKEN, Act.ROLLOUT_STARTED, Act.ROLLED_OUT)


@dataclass(frozen=True)
class Entry:
    at: datetime
    cluster: str
    requester: str
    title: str
    change: int | None = None
    revision: int | None = None
    approvers: tuple[str, ...] = ()
    ticket: str = ""
    result: str = Origin.OUTSIDE
    outcome: str = Origin.OUTSIDE.label
    emergency: bool = False


def milestones(events: QuerySet[Event], *, emergencies: bool = False) -> QuerySet[Event]:
    """Of these events, each outside edit, and one for each change that was submitted: its latest step."""
    steps = events.filter(action__in=[Act.GLASS_BROKEN] if emergencies else MILESTONES).exclude(change=None)
    latest = Q(number__in=steps.order_by().values("change").annotate(last=Max("number")).values("last"))
    return events.filter(latest if emergencies else latest | Q(action=Act.OUTSIDE_EDIT))


def entry_of(event: Event) -> Entry:
    if event.change is None:
        return Entry(event.at, event.cluster, event.actor, event.summary, revision=event.details["revision"])
    return _entry(event.change, event.at, Revision.objects.filter(change=event.change).first())


def entry_for(revision: Revision) -> Entry:
    if revision.change is not None:
        return _entry(revision.change, revision.created, revision, revision.created)
    return Entry(
        revision.created,
        revision.cluster.name,
        revision.author,
        revision.reason,
        revision=revision.number,
        result=revision.origin,
        outcome=revision.get_origin_display(),
    )


def _entry(change_id: int, at: datetime, revision: Revision | None, as_of: datetime | None = None) -> Entry:
    change = Change.objects.select_related("author", "cluster").get(pk=change_id)
    return Entry(
        at=at,
        cluster=change.cluster.name,
        requester=change.author.username,
        title=str(change),
        change=change_id,
        revision=revision.number if revision else None,
        approvers=_approvers(change, as_of or clock.now()),
        ticket=change.reason,
        result=change.state,
        outcome=change.get_state_display(),
        emergency=Event.objects.filter(change=change_id, action=Act.GLASS_BROKEN).exists(),
    )


def _approvers(change: Change, as_of: datetime) -> tuple[str, ...]:
    """Those whose last word on the version of that time was yes. Approvals that an edit voided are left out."""
    version = change.versions.filter(created__lte=as_of).first()
    reviews = Review.objects.filter(version=version, created__lte=as_of)
    last = dict(reviews.values_list("reviewer__username", "verdict"))
    return tuple(name for name, verdict in last.items() if verdict == Verdict.APPROVED)
