"""The changes that wait for one person."""

from django.db.models import F, Q, QuerySet

from queueadmin.accounts.models import User
from queueadmin.changes.lookup import visible_changes
from queueadmin.changes.models import SUBMITTED, Change, State, Verdict
from queueadmin.clusters.models import Role


def needs_you(user: User) -> QuerySet[Change]:
    """Those to review, those to roll out or look into, and one's own that were sent back or went stale."""

    def holds(role: Role) -> Q:
        grants = user.grants.filter(role__in=[role, Role.ADMIN])
        return Q(pk__isnull=False) if user.is_superuser else Q(cluster__in=grants.values("cluster"))

    fresh = Q(current__base__config=F("cluster__live__config"))
    unseen = ~Q(current__in=user.reviews.values("version")) & ~Q(versions__editor=user) & ~Q(deciders=user)
    to_review = holds(Role.APPROVER) & Q(state=State.IN_REVIEW) & fresh & unseen
    to_run = holds(Role.OPERATOR) & (Q(state=State.APPROVED) & fresh | Q(state__in=[State.HELD, State.FAILED]))
    objected = Change.objects.filter(state=State.IN_REVIEW, current__reviews__verdict=Verdict.CHANGES_ASKED)
    to_mend = Q(author=user, state__in=SUBMITTED) & ~Q(state=State.CANCELLED) & (~fresh | Q(pk__in=objected))
    return visible_changes(user).filter(to_review | to_run | to_mend)
