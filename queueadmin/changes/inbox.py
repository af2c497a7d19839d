"""The changes that wait for one person."""

from functools import reduce
from operator import or_

from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, Value, When

from queueadmin.accounts.models import User
from queueadmin.changes.lookup import schedules_at_risk, visible_changes
from queueadmin.changes.models import (
    EDITABLE,
    SUBMITTED,
    Change,
    Emergency,
    Review,
    Schedule,
    State,
    Timing,
    Verdict,
    Version,
)
from queueadmin.clusters.models import Role


def needs_you(user: User) -> QuerySet[Change]:
    return visible_changes(user).filter(reduce(or_, _errands(user).values()))


def with_errand(user: User) -> QuerySet[Change]:
    """The same, each with the first thing that is asked of this person as `errand`."""
    asked = (When(wanted, then=Value(errand)) for errand, wanted in _errands(user).items())
    changes: QuerySet[Change] = needs_you(user).annotate(errand=Case(*asked))
    return changes


def _errands(user: User) -> dict[str, Q]:
    def holds(role: Role) -> Q:
        grants = user.grants.filter(role__in=[role, Role.ADMIN])
        return Q(pk__isnull=False) if user.is_superuser else Q(cluster__in=grants.values("cluster"))

    fresh = Q(current__base__config=F("cluster__live__config"))
    unscheduled = ~Q(pk__in=Schedule.objects.filter(state=Timing.PENDING).values("change"))
    edited = Version.objects.filter(editor=user, rebase=False, change=OuterRef("pk"))
    decided = Change.deciders.through.objects.filter(user=user).values("change")
    reviewer = holds(Role.APPROVER) & ~Q(Exists(edited)) & ~Q(pk__in=decided) & ~Q(author=user)
    later = Review.objects.filter(version=OuterRef("version"), reviewer=OuterRef("reviewer"), pk__gt=OuterRef("pk"))
    objections = Review.objects.filter(~Exists(later), verdict=Verdict.CHANGES_ASKED)
    unread = Q(state__in=[State.IN_REVIEW, State.HELD]) & fresh & ~Q(current__in=user.reviews.values("version"))
    waited_for = Q(pk__in=user.awaited_in.values("pk"))
    objects = Q(current__in=objections.filter(reviewer=user).values("version"))
    lapsed = Q(state=State.IN_REVIEW) & fresh & waited_for & ~objects
    operator = holds(Role.OPERATOR)
    own = Q(author=user, state__in=SUBMITTED) & ~Q(state=State.CANCELLED)
    emergencies = Emergency.objects.filter(reviewed=None).exclude(by=user).values("change")
    return {
        "Review the emergency": reviewer & Q(pk__in=emergencies),
        "See why it stopped": operator & Q(state__in=[State.HELD, State.FAILED]),
        "Review it": (unread | lapsed) & reviewer,
        "Consent as an owner": (unread | lapsed) & waited_for,
        "See why it cannot start on time": operator & Q(pk__in=schedules_at_risk().values("change")),
        # An undo that has lost its schedule, even to an edit, would leave its change in force unnoticed.
        "End the temporary change": operator & Q(ends__isnull=False, state__in=EDITABLE) & unscheduled,
        "Roll it out": operator & Q(state=State.APPROVED) & fresh & unscheduled,
        "Make the changes asked for": own & Q(state=State.IN_REVIEW, current__in=objections.values("version")),
        "Merge it with live": own & ~fresh & (Q(ends__isnull=True) | unscheduled),
    }
