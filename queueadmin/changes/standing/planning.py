"""Planning the next run of a standing change, and stopping its runs. The caller holds the cluster's lock."""

from datetime import timedelta

from django.db.models import Q

from queueadmin import clock
from queueadmin.accounts.models import User
from queueadmin.audit.models import Act
from queueadmin.changes.models import MAX_DELAY, STARTED, Change
from queueadmin.changes.standing.models import UNREVERSED, Run
from queueadmin.changes.standing.obstacles import coming
from queueadmin.changes.versions import record_event
from queueadmin.clusters.models import Cluster

LOOK_EVERY = timedelta(minutes=10)
"""No run's `due` is further off than this, unless the clock was set back."""


def plan_next(standing: Change, by: User) -> Run | None:
    """A time that has had a run never gets another, so a clock that is set back repeats nothing."""
    version, now = standing.version, clock.now()
    assert version.recurrence
    planned = standing.runs.filter(state=Run.State.PLANNED)
    had = set(standing.runs.filter(starts__gte=now - 2 * MAX_DELAY).exclude(pk__in=planned).values_list("starts"))
    spans = [span for span in coming(version.recurrence) if (span.starts,) not in had]
    if standing.state == Change.State.PAUSED:
        spans = [span for span in spans if span.starts > now]
    if not spans:
        planned.delete()
        end_if_over(standing)
        return None
    starts, ends = spans[0]
    terms = {"version": version, "by": by, "starts": starts, "ends": ends, "due": min(starts, now + LOOK_EVERY)}
    return standing.runs.update_or_create(state=Run.State.PLANNED, defaults=terms)[0]


def end_if_over(standing: Change) -> None:
    if standing.state in STARTED and not standing.runs.filter(due__isnull=False).exists():
        standing.state = Change.State.ENDED
        standing.save()
        summary = f"“{standing}” has reached its last day, and no run is in force. To go on, propose a new one."
        record_event(Act.STANDING_ENDED, standing, summary, by=None)


def cut_short(standing: Change) -> bool:
    """Have the run that is in force reversed now. False if there is none."""
    now, runs = clock.now(), standing.runs.filter(state__in=UNREVERSED)
    runs.filter(ends__gt=now).update(ends=now)
    return bool(runs.update(due=now))


def stop_runs(standing: Change) -> bool:
    standing.runs.filter(state=Run.State.PLANNED).delete()
    return cut_short(standing)


def forget_runs(cluster: Cluster, why: str) -> None:
    """The entry points at another cluster, for which nothing was approved and on which nothing is in force."""
    for standing in cluster.changes.filter(Q(state__in=STARTED) | Q(runs__state__in=UNREVERSED)).distinct():
        outcome = f"{why}. Reverse the run on the previous cluster by hand."
        left = standing.runs.filter(state__in=UNREVERSED).update(state=Run.State.DONE, due=None, outcome=outcome)
        stop_runs(standing)
        standing.state = Change.State.ENDED
        standing.save()
        record_event(Act.STANDING_ENDED, standing, outcome if left else f"{why}.", by=None)
