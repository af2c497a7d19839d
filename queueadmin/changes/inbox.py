"""The changes that wait for one person."""

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from queueadmin.accounts.models import User
from queueadmin.changes.lookup import visible_changes
from queueadmin.changes.models import EDITABLE, SUBMITTED, Change, Emergency, Schedule, State, Timing, Verdict, Version
from queueadmin.clusters.models import Role


def needs_you(user: User) -> QuerySet[Change]:
    """Those to review or consent to, those to roll out or look into, and one's own that were sent back or are stale."""

    def holds(role: Role) -> Q:
        grants = user.grants.filter(role__in=[role, Role.ADMIN])
        return Q(pk__isnull=False) if user.is_superuser else Q(cluster__in=grants.values("cluster"))

    fresh = Q(current__base__config=F("cluster__live__config"))
    unscheduled = ~Q(pk__in=Schedule.objects.filter(state=Timing.PENDING).values("change"))
    edited = Version.objects.filter(editor=user, rebase=False, change=OuterRef("pk"))
    no_hand = ~Q(Exists(edited)) & ~Q(deciders=user) & ~Q(author=user)
    unseen = ~Q(current__in=user.reviews.values("version"))
    asked = holds(Role.APPROVER) & no_hand | Q(pk__in=user.awaited_in.values("pk"))
    to_review = Q(state__in=[State.IN_REVIEW, State.HELD]) & fresh & unseen & asked
    # An undo that has lost its schedule, even to an edit, would leave its change in force unnoticed.
    undo = Q(ends__isnull=False, state__in=EDITABLE)
    ready = (Q(state=State.APPROVED) & fresh | undo) & unscheduled
    to_run = holds(Role.OPERATOR) & (ready | Q(state__in=[State.HELD, State.FAILED]))
    objected = Change.objects.filter(state=State.IN_REVIEW, current__reviews__verdict=Verdict.CHANGES_ASKED)
    stale = ~fresh & (Q(ends__isnull=True) | unscheduled)
    to_mend = Q(author=user, state__in=SUBMITTED) & ~Q(state=State.CANCELLED) & (stale | Q(pk__in=objected))
    emergencies = Emergency.objects.filter(reviewed=None).exclude(by=user).values("change")
    waiting = visible_changes(user).filter(Q(state__in=SUBMITTED) | undo | Q(pk__in=emergencies))
    return waiting.filter(to_review | to_run | to_mend | holds(Role.APPROVER) & no_hand & Q(pk__in=emergencies))
