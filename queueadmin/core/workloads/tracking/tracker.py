"""Turning the reports of polls into things that happened once: submissions, starts, use and ends."""

import hashlib
import math

import msgspec
from msgspec.structs import replace

from queueadmin.core.workloads.causes import Moment
from queueadmin.core.workloads.figures.hours import Accumulator
from queueadmin.core.workloads.recording import Outcome, RecordedApplication, WorkloadReport
from queueadmin.core.workloads.tracking.chunks import Packed
from queueadmin.core.workloads.tracking.followed import Followed

LOST_AFTER = 600
"""Just after a failover, a scheduler may not list an application that still runs."""
REMEMBERED = 2000
REMEMBERED_SECONDS = 900
"""The last ended applications are known by name: so many, and all of these last seconds."""
LONGEST_SPREAD = 7 * 24 * 3600
"""What was used in a longer gap counts in its last seven days."""
ALL_SAMPLES = 300_000
SAMPLES = range(60, 2000)
"""The unfinished applications share `ALL_SAMPLES`, and each gets a number in this range."""


class Tracker(msgspec.Struct):
    cursor: bytes = b""
    running: list[Followed] = []
    ended: list[Packed] = []
    """Those that are not in a chunk yet."""
    counted: dict[bytes, int] = {}
    """When each of the last ended applications ended, since a connector may report one again."""
    forgotten_until: float = 0
    """An application that ended no later than this was counted, or is given up."""

    def take(self, report: WorkloadReport, hours: Accumulator, seen_since: float | None) -> Moment:
        """Count what is new, and return what runs. `seen_since` is when the unbroken run of polls began, if it has."""
        self.cursor, at = report.cursor, report.at
        most = min(max(ALL_SAMPLES // (len(self.running) + 1), SAMPLES.start), SAMPLES.stop)
        before = {_key(each.application): each for each in self.running}
        self.running, moment = [], []
        for reported in _runs(report):
            followed = before.get(key := _key(reported))
            counted = (followed is None or reported.finished is not None) and self._was_counted(reported)
            if counted and reported.finished is not None and not (followed and _same_run(followed, reported)):
                continue
            earliest = -math.inf if followed is None else at - LONGEST_SPREAD
            before.pop(key, None)
            followed = followed or (Followed.on_return(reported, at) if counted else _meet(reported, hours))
            _follow(followed, reported, hours, earliest, at, most)
            if reported.finished is not None:
                self._end(followed, hours)
                continue
            self.running.append(followed)
            if reported.samples:
                _note_wait(followed, reported.samples[-1].asked_containers > 0, at, seen_since is None)
                moment.append((followed.application, reported.samples[-1]))
        for followed in before.values():
            if seen_since is None or at - max(followed.seen, seen_since) < LOST_AFTER:
                self.running.append(followed)
            else:
                followed.application = replace(followed.application, finished=followed.seen, outcome=Outcome.LOST)
                self._end(followed, hours)
        self._forget(at)
        return moment

    def set_back(self, at: float) -> None:
        """The clock has gone back to this time."""
        self.forgotten_until = min(self.forgotten_until, at - REMEMBERED_SECONDS)
        self.counted = {mark: min(ended, int(at)) for mark, ended in self.counted.items()}
        for followed in self.running:
            followed.seen = min(followed.seen, at)
            followed.drop_samples_after(at)

    def _was_counted(self, reported: RecordedApplication) -> bool:
        if reported.finished is not None and reported.finished <= self.forgotten_until:
            return True
        # An id can be used again, but only after the application that had it has ended.
        return reported.submitted <= self.counted.get(_mark(reported), -math.inf)

    def _end(self, followed: Followed, hours: Accumulator) -> None:
        application = followed.application
        if not followed.returned:
            hours.note_end(application)
        self.ended.append(followed.packed())
        self.counted[_mark(application)] = math.ceil(application.finished or 0)

    def _forget(self, at: float) -> None:
        surplus = len(self.counted) - REMEMBERED
        if surplus > 0:
            until = min(sorted(self.counted.values())[surplus - 1], int(at) - REMEMBERED_SECONDS)
            self.forgotten_until = max(self.forgotten_until, until)
            self.counted = {mark: ended for mark, ended in self.counted.items() if ended > until}


def _key(application: RecordedApplication) -> tuple[str, str]:
    """Without the time of submission, which a restart of the scheduler can change."""
    return application.partition, application.id


def _runs(report: WorkloadReport) -> list[RecordedApplication]:
    """Of two with one id, the older comes first. If one is listed as running and as ended, its end counts."""
    if len({each.id for each in report.applications}) == len(report.applications):
        return report.applications
    ended_last = sorted(report.applications, key=lambda each: (each.submitted, each.finished is not None))
    runs = {(_key(each), each.submitted): each for each in ended_last}.values()
    newest = {_key(each): each for each in runs}
    return [each for each in runs if each.finished is not None or newest[_key(each)] is each]


def _mark(application: RecordedApplication) -> bytes:
    return hashlib.blake2b(msgspec.msgpack.encode(_key(application)), digest_size=8).digest()


def _same_run(followed: Followed, reported: RecordedApplication) -> bool:
    """Not so if it is the end of an earlier application that had the same id."""
    return (reported.finished or math.inf) > followed.application.submitted


def _meet(reported: RecordedApplication, hours: Accumulator) -> Followed:
    hours.note_submission(reported)
    unstarted = replace(reported, started=None, pods=None, preempted_containers=0)
    return Followed(replace(unstarted, memory_seconds=0, vcore_seconds=0, other_seconds=None), reported.submitted)


def _follow(
    followed: Followed, reported: RecordedApplication, hours: Accumulator, earliest: float, at: float, most: int
) -> None:
    """What it has used since the last report counts between `earliest` and `at`."""
    earlier = followed.application
    end = at if reported.finished is None else min(at, reported.finished)
    start = min(end, max(followed.seen, reported.started or 0))
    consumed = followed.consumed_until(reported, end - start)
    followed.update(reported, at, most)
    application = followed.application
    hours.consume(application, consumed, max(start, earliest), max(end, earliest))
    if earlier.started is None and application.started is not None:
        hours.note_start(application)
    if (preempted := reported.preempted_containers - earlier.preempted_containers) > 0:
        hours.note_preemption(application, preempted, end)
        followed.preempted += preempted


def _note_wait(followed: Followed, waits: bool, at: float, after_gap: bool) -> None:
    application = followed.application
    if not waits:
        followed.waiting_since = None
    elif application.started is None:
        followed.waiting_since = min(at, application.submitted)
    elif followed.waiting_since is None or after_gap:
        followed.waiting_since = at
