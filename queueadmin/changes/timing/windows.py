"""When a cluster may be changed: inside its windows, and outside its freezes."""

from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, timedelta

from django.utils.dateparse import parse_datetime

from queueadmin import clock
from queueadmin.changes.models import Freeze
from queueadmin.changes.policy import DAYS, Policy, policy_of
from queueadmin.clusters.models import Cluster
from queueadmin.refusals import Invalid

HORIZON = timedelta(days=3 * 365)


def why_closed(cluster: Cluster, at: datetime) -> str:
    """Why nothing may roll out at that time, if so."""
    if freezes := frozen_by(cluster.freezes.filter(lifted=None, ends__gt=at), at):
        opens = next_open(cluster, end := freezes[-1].ends)
        later = f", and the next rollout is possible at {local_time(cluster, opens)}" if opens != end else ""
        return f"{_frozen(cluster, freezes)}{later}"
    if outside_windows(cluster, [at]):
        return f"{cluster} is outside its change windows until {local_time(cluster, next_open(cluster, at))}"
    return ""


def why_frozen(cluster: Cluster, at: datetime) -> str:
    freezes = frozen_by(cluster.freezes.filter(lifted=None, ends__gt=at), at)
    return _frozen(cluster, freezes) if freezes else ""


def _frozen(cluster: Cluster, freezes: list[Freeze]) -> str:
    reasons = ", then ".join(f"“{each.reason}”" for each in freezes[:3])
    return f"{cluster} is frozen until {local_time(cluster, freezes[-1].ends)} ({reasons})"


def outside_windows(cluster: Cluster, moments: Iterable[datetime]) -> bool:
    policy = policy_of(cluster)
    return any(_in_or_next_window(policy, at) != at for at in moments)


def frozen_by(freezes: Iterable[Freeze], at: datetime) -> list[Freeze]:
    """The freeze at that time, and those that follow it with no gap. The last one's end is the real end."""
    run: list[Freeze] = []
    for freeze in sorted(freezes, key=lambda each: each.starts):
        if freeze.starts <= at < freeze.ends:
            run.append(freeze)
            at = freeze.ends
    return run


def next_open(cluster: Cluster, at: datetime) -> datetime:
    policy = policy_of(cluster)
    at = _in_or_next_window(policy, at)
    for freeze in cluster.freezes.filter(lifted=None, ends__gt=at).order_by("starts"):
        if freeze.starts <= at < freeze.ends:
            at = _in_or_next_window(policy, freeze.ends)
    return at


def local_time(cluster: Cluster, at: datetime) -> str:
    return f"{at.astimezone(policy_of(cluster).zone):%a %Y-%m-%d %H:%M %Z}"


def parse_time(cluster: Cluster, text: str) -> datetime:
    """A time as typed. With no offset it is in the cluster's time zone."""
    zone = policy_of(cluster).zone
    try:
        typed = parse_datetime(text.strip())
    except ValueError:
        typed = None
    if typed is None:
        raise Invalid(f"“{text}” is not a time. Write it as 2026-01-31 22:00.")
    if abs(typed.replace(tzinfo=UTC) - clock.now()) > HORIZON:
        raise Invalid(f"{typed.date()} is more than three years before or after today. Check the year.")
    if typed.tzinfo is None:
        typed = typed.replace(tzinfo=zone)
        if typed.utcoffset() != typed.replace(fold=1).utcoffset():
            raise Invalid(
                f"The clocks change in {zone}, so {text} occurs twice or does not exist. Choose another time."
            )
    return typed.astimezone(UTC)


def _in_or_next_window(policy: Policy, at: datetime) -> datetime:
    today = at.astimezone(policy.zone).date()
    # Two weeks, since a weekly window may fall wholly in the hour that the clocks skip.
    spans = (span for days in range(-1, 16) for span in window_spans(policy, today + timedelta(days)))
    return min((max(start, at) for start, end in spans if end > max(start, at)), default=at)


def window_spans(policy: Policy, day: date) -> Iterator[tuple[datetime, datetime]]:
    for window in policy.windows:
        if DAYS[day.weekday()] in window.days:
            last = day + timedelta(window.end <= window.start)
            start, end = (
                datetime.combine(day, window.start, policy.zone),
                datetime.combine(last, window.end, policy.zone),
            )
            yield start.astimezone(UTC), end.astimezone(UTC)
