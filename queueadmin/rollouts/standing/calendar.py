"""Everything that is planned for a cluster: runs of standing changes, schedules, change windows and freezes."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Literal

from queueadmin import clock
from queueadmin.changes.models import STARTED, UNDER_REVIEW, Change, Freeze, Schedule
from queueadmin.changes.policy import policy_of
from queueadmin.changes.queries import in_states, standing_changes
from queueadmin.changes.standing.models import Run
from queueadmin.changes.standing.obstacles import coming
from queueadmin.changes.timing.windows import HORIZON, frozen_by, window_spans
from queueadmin.clusters.models import Cluster
from queueadmin.refusals import Invalid

MAX_DAYS = 92
NOT_RUNNING: dict[str, str] = {
    Change.State.PAUSED: "Paused",
    Change.State.IN_REVIEW: "In review",
    Change.State.APPROVED: "Approved, not started",
}


@dataclass(frozen=True)
class CalendarEntry:
    kind: Literal["standing", "schedule", "window", "freeze"]
    title: str
    starts: datetime
    ends: datetime | None = None
    change: int | None = None
    problem: str = ""
    """Why it did not happen, or will not as things stand."""


def require_days(first: date, last: date) -> None:
    if not 0 <= (last - first).days < MAX_DAYS or abs(first - clock.now().date()) > HORIZON:
        raise Invalid(f"Choose 1 to {MAX_DAYS} days, within three years of today.")


def calendar(cluster: Cluster, first: date, last: date) -> list[CalendarEntry]:
    """For these days in the cluster's time zone, by start."""
    require_days(first, last)
    policy = policy_of(cluster)
    since, until = (datetime.combine(day, time(), policy.zone) for day in (first, last + timedelta(1)))
    freezes = list(cluster.freezes.filter(ends__gt=since))
    days = (first + timedelta(number) for number in range(-1, (last - first).days + 1))
    entries = [
        *(CalendarEntry("freeze", each.reason, each.starts, each.lifted or each.ends) for each in freezes),
        *(CalendarEntry("window", "Change window", *span) for day in days for span in window_spans(policy, day)),
        *_schedules(cluster, since, until),
        *_coming_undos(cluster, since, until),
        *_past_runs(cluster, since, until),
        *_coming_runs(cluster, until, [each for each in freezes if not each.lifted]),
    ]
    shown = (each for each in entries if each.ends is None or each.ends > max(since, each.starts))
    return sorted((each for each in shown if each.starts < until), key=lambda each: each.starts)


def _schedules(cluster: Cluster, since: datetime, until: datetime) -> Iterator[CalendarEntry]:
    """Found by their time, as the runs are. A filter by cluster would make SQLite read all of its changes."""
    found = Schedule.objects.filter(at__gte=since, at__lt=until).exclude(state=Schedule.State.CANCELLED).order_by("at")
    for each in (each for each in found.select_related("change") if each.change.cluster_id == cluster.pk):
        yield CalendarEntry("schedule", str(each.change), each.at, None, each.change_id, each.outcome)


def _coming_undos(cluster: Cluster, since: datetime, until: datetime) -> Iterator[CalendarEntry]:
    """The undo of a temporary change gets its own schedule only once that change is live."""
    pending = Schedule.objects.filter(change__cluster=cluster, state=Schedule.State.PENDING)
    for each in pending.select_related("change__current"):
        if (end := each.change.version.until) and since <= end < until:
            yield CalendarEntry("schedule", f"Undo of “{each.change}”", end, None, each.change_id)


def _past_runs(cluster: Cluster, since: datetime, until: datetime) -> Iterator[CalendarEntry]:
    found = Run.objects.filter(starts__lt=until, ends__gt=since).exclude(state=Run.State.PLANNED).order_by("ends")
    for run in (run for run in found.select_related("standing") if run.standing.cluster_id == cluster.pk):
        problem = "Skipped" if run.state == Run.State.SKIPPED else "Not reversed yet" if run.overdue else ""
        yield CalendarEntry("standing", str(run.standing), run.starts, run.ends, run.standing_id, problem)


def _coming_runs(cluster: Cluster, until: datetime, freezes: list[Freeze]) -> Iterator[CalendarEntry]:
    changes = standing_changes(in_states(cluster.changes.all(), (*STARTED, *UNDER_REVIEW)))
    for change in changes.select_related("current"):
        assert change.version.recurrence
        last = change.runs.exclude(state=Run.State.PLANNED).values_list("starts", flat=True).first()
        for span in coming(change.version.recurrence):
            if span.starts < until and span.starts != last:
                frozen = any(frozen_by(freezes, moment) for moment in span)
                problem = NOT_RUNNING.get(change.state, "Will be skipped: freeze" if frozen else "")
                yield CalendarEntry("standing", str(change), *span, change.pk, problem)
