"""Asks the scheduler for what one poll of its workload needs, and for no more."""

from collections.abc import Iterator, Mapping
from urllib.parse import quote

from queueadmin import clock
from queueadmin.connectors.base import Unreachable
from queueadmin.connectors.transport.deadline import Deadline
from queueadmin.connectors.yunikorn_kubernetes.rest import LISTABLE_APPLICATIONS, Rest
from queueadmin.connectors.yunikorn_kubernetes.workload import ring
from queueadmin.core.workloads.recording import Period, WorkloadReport
from queueadmin.schedulers.yunikorn.workloads.answers import SECOND, Listed
from queueadmin.schedulers.yunikorn.workloads.following.cursor import MILLISECOND, Cursor
from queueadmin.schedulers.yunikorn.workloads.following.poll import Answers, Poll

ENDED = {"completed": ("Completed", "Failed", "Expired"), "rejected": ("Rejected",)}
"""The states of the applications in each list."""
RECOVERING_SECONDS = 60
"""For this long after a restart, missing applications more likely wait to be recovered than have ended."""
NO_EVENTS = (
    f"The scheduler runs with {ring.SWITCH} off. So pods are timed only by the polls, and the resource-seconds of an "
    "application that no poll saw are estimated from the most that it held."
)
TOO_MANY = (
    f"The scheduler lists more than {LISTABLE_APPLICATIONS:,} ended applications, which is too many to read at each "
    "poll. So those that began and ended between two polls can be missing."
)


class _Lists:
    """The lists of ended applications hold three days, and cannot be paged. A long one is never asked for."""

    def __init__(self, rest: Rest, counts: Mapping[str, Mapping[str, int]], deadline: Deadline) -> None:
        self.rest, self.counts, self.deadline = rest, counts, deadline
        self.too_long = False

    def read(self, state: str) -> list[Listed]:
        found: list[Listed] = []
        for partition, counts in self.counts.items():
            if sum(counts.get(each, 0) for each in ENDED.get(state, ())) > LISTABLE_APPLICATIONS:
                self.too_long = True
            else:
                path = f"ws/v1/partition/{quote(partition, safe='')}/applications/{state}"
                found += self.rest.get(path, list[Listed], self.deadline)
        return found


def read_workload(url: str, stored: bytes, timeout: float) -> WorkloadReport:
    with Rest(url) as rest:
        return report(rest, stored, Deadline(timeout))


def report(rest: Rest, stored: bytes, deadline: Deadline) -> WorkloadReport:
    cursor, at = Cursor.decode(stored), clock.now().timestamp()
    if not (process := int(rest.started(deadline) or 0)):
        raise Unreachable(f"{rest.name} has loaded no config yet.")
    lists = _Lists(rest, rest.application_counts(deadline), deadline)
    active = lists.read("active")
    events = ring.read(rest, cursor.position, deadline)
    unbroken = bool(events and events.unbroken)
    records, position = (events.records, events.position) if events else ([], None)
    if cursor.at and not cursor.position:
        # The ring keeps what it had when events were switched off. The lists have since told all of that.
        records = [each for each in records if each.time > cursor.at * MILLISECOND]
    completed = [] if unbroken else lists.read("completed")
    poll = Poll(cursor, Answers(at, process, active, records, position, unbroken, completed))
    if unbroken and poll.lacks_users:
        poll.describe_ended(lists.read("completed"))
    if poll.runs.rejected or not unbroken:
        poll.describe_rejected(lists.read("rejected"))
    if not events and lists.too_long:
        poll.ended_until = max(poll.ended_until, round(at * SECOND))
    return WorkloadReport(
        at=at,
        applications=poll.applications(),
        cursor=poll.cursor().encode(),
        missed=tuple(_missed(cursor, poll)),
        cannot_show=() if events else (NO_EVENTS, TOO_MANY) if lists.too_long else (NO_EVENTS,),
    )


def _missed(cursor: Cursor, poll: Poll) -> Iterator[Period]:
    answers, start = poll.answers, cursor.at / 1000
    restarted, overflowed = cursor.process != answers.process, cursor.position and answers.position
    if poll.unrecovered and answers.at - answers.process / SECOND < RECOVERING_SECONDS:
        yield Period(start, answers.at)
    elif cursor.at and not answers.unbroken and (restarted or overflowed):
        resumed = answers.events[0].time / SECOND if answers.events else answers.at
        yield Period(start, resumed if start < resumed < answers.at else answers.at)
