"""The changes that wait for one person."""

from functools import reduce
from operator import or_
from typing import Any

from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, Subquery, Value, When
from django.db.models.lookups import Exact

from queueadmin.accounts.models import User
from queueadmin.changes.models import EDITABLE, SUBMITTED, Change, Emergency, Review, Schedule, StoppedQueue, Version
from queueadmin.changes.queries import overdue_runs, schedules_at_risk, visible_changes
from queueadmin.clusters.models import Revision, Role


def inbox_of(user: User) -> QuerySet[Change]:
    """Each page counts these, so the finished changes must never be read."""
    unfinished = Change.objects.filter(state__in=[*EDITABLE, Change.State.ROLLING_OUT]).order_by().values("pk")
    left_open = (Emergency.objects.filter(reviewed=None), StoppedQueue.objects.filter(kept=False))
    overdue = overdue_runs().order_by().values("standing")
    candidates = unfinished.filter(run_of=None).union(
        overdue, *(each.order_by().values("change") for each in left_open)
    )
    # As a subquery, PostgreSQL would apply it last, after testing every change for every task.
    changes = visible_changes(user).filter(pk__in=[row["pk"] for row in candidates], cluster__archived=None)
    return changes.filter(reduce(or_, _next_actions(user).values()))


def with_next_action(user: User) -> QuerySet[Change]:
    """The same, each with the first thing that is asked of this person as `next_action`."""
    asked = (When(wanted, then=Value(next_action)) for next_action, wanted in _next_actions(user).items())
    changes: QuerySet[Change] = inbox_of(user).annotate(next_action=Case(*asked))
    return changes


def _next_actions(user: User) -> dict[str, Q]:
    def holds(role: Role) -> Q:
        grants = user.grants.filter(role__in=[role, Role.ADMIN])
        return Q(pk__isnull=False) if user.is_superuser else Q(cluster__in=grants.values("cluster"))

    def has(rows: QuerySet[Any]) -> Q:
        return Q(Exists(rows.filter(change=OuterRef("pk"))))

    operator = holds(Role.OPERATOR)
    later_edits = Revision.objects.filter(
        cluster=OuterRef("cluster"), number__gt=OuterRef("current__base__number"), change__run_of=None
    )
    fresh = Q(current__base__config=F("cluster__live__config")) | ~Q(Exists(later_edits))
    overdue = Q(Exists(overdue_runs().filter(standing=OuterRef("pk"))))
    unscheduled = ~has(Schedule.objects.filter(state=Schedule.State.PENDING))
    last_schedule = Subquery(Schedule.objects.filter(change=OuterRef("pk")).values("state")[:1])
    edited = has(Version.objects.filter(editor=user, rebase=False))
    decided = has(Change.deciders.through.objects.filter(user=user))
    reviewer = holds(Role.APPROVER) & ~edited & ~decided & ~Q(author=user)
    reviews = Review.objects.filter(version=OuterRef("current"))
    later = Review.objects.filter(version=OuterRef("version"), reviewer=OuterRef("reviewer"), pk__gt=OuterRef("pk"))
    objections = reviews.filter(~Exists(later), decision=Review.Decision.CHANGES_ASKED)
    unread = (
        Q(state__in=[Change.State.IN_REVIEW, Change.State.HELD]) & fresh & ~Q(Exists(reviews.filter(reviewer=user)))
    )
    waited_for = has(Change.awaited.through.objects.filter(user=user))
    lapsed = Q(state=Change.State.IN_REVIEW) & fresh & waited_for & ~Q(Exists(objections.filter(reviewer=user)))
    own = Q(author=user, requested=False, state__in=SUBMITTED) & ~Q(state=Change.State.CANCELLED)
    left_stopped = has(StoppedQueue.objects.filter(kept=False)) & ~Q(state=Change.State.ROLLING_OUT)
    back_in_draft = Q(state=Change.State.DRAFT) & has(Change.submissions.through.objects.all())
    drains = Change.objects.filter(pk=OuterRef("pk"), rollouts__state="draining")
    unloaded = ~Q(cluster__live=F("cluster__verified")) & ~Q(
        Exists(drains.filter(rollouts__expects=F("cluster__live")))
    )
    # A rollout keeps only the odd hosts that someone has confirmed, so one with none has confirmed none of these.
    odd_hosts = ~Q(cluster__observation__odd_copies={}) & Q(Exists(drains.filter(rollouts__odd_copies={})))
    stalled = Q(state=Change.State.ROLLING_OUT) & Q(Exists(drains)) & (unloaded | odd_hosts | ~Q(cluster__hold=""))
    return {
        "Review the emergency": reviewer & has(Emergency.objects.filter(reviewed=None).exclude(by=user)),
        "See why its run is not reversed": (operator | holds(Role.APPROVER)) & overdue,
        "See why it stopped": operator & Q(state__in=[Change.State.HELD, Change.State.FAILED]),
        "See why it cannot go on": operator & stalled,
        "Reopen its queue, or keep it stopped": operator & left_stopped,
        "Review it": (unread | lapsed) & reviewer,
        "Consent as an owner": (unread | lapsed) & waited_for,
        "See why it cannot start on time": operator & has(schedules_at_risk()),
        # An undo that has lost its schedule, even through an edit, would leave its change in effect unnoticed.
        "End the temporary change": operator & Q(ends__isnull=False, state__in=EDITABLE) & unscheduled,
        "Start it": (operator | waited_for) & Q(state=Change.State.APPROVED) & fresh & ~Q(current__repeats=""),
        "Roll it out": (operator | waited_for) & Q(state=Change.State.APPROVED) & fresh & unscheduled,
        "See why it missed its time": operator
        & Q(Exact(last_schedule, Schedule.State.MISSED), state=Change.State.APPROVED),
        "Make the changes asked for": own & Q(Exists(objections), state=Change.State.IN_REVIEW),
        "Merge it with live": own & ~fresh & (unscheduled | has(schedules_at_risk())),
        "Submit it again": back_in_draft & (Q(author=user) | Q(current__editor=user)) & holds(Role.EDITOR),
    }
