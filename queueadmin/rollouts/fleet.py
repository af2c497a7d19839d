"""Every cluster's state and open work, in one query."""

from collections.abc import Iterable
from typing import Any

from django.db.models import F, Func, IntegerField, OuterRef, QuerySet, Subquery

from queueadmin import clock
from queueadmin.accounts.models import User
from queueadmin.changes.drift import undecided_drift
from queueadmin.changes.lookup import emergency_changes, schedules_at_risk
from queueadmin.changes.models import Change, Freeze, State
from queueadmin.clusters.access import visible_clusters
from queueadmin.clusters.models import Cluster
from queueadmin.rollouts.models import UNFINISHED, Rollout


def fleet(user: User) -> QuerySet[Cluster]:
    now = clock.now()
    freezes = Freeze.objects.filter(cluster=OuterRef("pk"), lifted=None, starts__lte=now, ends__gt=now)
    clusters = visible_clusters(user).select_related("live", "verified", "observation", "policy")
    counted: QuerySet[Cluster] = clusters.defer("observation__packed").annotate(
        frozen_until=Subquery(freezes.order_by("-ends").values("ends")[:1]),
        open_drift=_count(undecided_drift()),
        in_review=_count(_changes([State.IN_REVIEW])),
        approved=_count(_changes([State.APPROVED]).filter(current__base__config=F("cluster__live__config"))),
        stuck=_count(_changes([State.HELD, State.FAILED])),
        at_risk=_count(Change.objects.filter(pk__in=schedules_at_risk().values("change"))),
        unreviewed=_count(emergency_changes(Change.objects.all(), unreviewed=True)),
    )
    return counted.order_by("name")


def running(clusters: Iterable[Cluster]) -> dict[int, list[Rollout]]:
    """The unfinished rollouts, by cluster."""
    found: dict[int, list[Rollout]] = {}
    rollouts = Rollout.objects.filter(cluster__in=[each.pk for each in clusters], state__in=UNFINISHED)
    for rollout in rollouts.select_related("cluster", "by"):
        found.setdefault(rollout.cluster_id, []).append(rollout)
    return found


def _changes(states: list[State]) -> QuerySet[Change]:
    return Change.objects.filter(state__in=states)


def _count(rows: QuerySet[Any]) -> Subquery:
    # Django's Count would group by every row.
    total = Func("pk", function="COUNT", output_field=IntegerField())
    return Subquery(rows.filter(cluster=OuterRef("pk")).order_by().annotate(total=total).values("total"))
