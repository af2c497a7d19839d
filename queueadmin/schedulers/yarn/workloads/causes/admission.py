"""Which limit keeps an application from starting its master: on parallel applications, or on room for masters."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from queueadmin.core import paths
from queueadmin.core.workloads.causes import Cause, CauseCode
from queueadmin.schedulers.hadoop import java
from queueadmin.schedulers.yarn.conf import label_key
from queueadmin.schedulers.yarn.per_user.room import PARALLEL, user_parallel
from queueadmin.schedulers.yarn.queue_settings import AM_PERCENT
from queueadmin.schedulers.yarn.resources import Vector
from queueadmin.schedulers.yarn.workloads.causes.kinds import Kind
from queueadmin.schedulers.yarn.workloads.causes.limits import Leaf, decimal
from queueadmin.schedulers.yarn.workloads.causes.usage import Job, Usage, plus
from queueadmin.schedulers.yarn.workloads.reasons import Reason

_ADMITTED = (Reason.ACTIVATED, Reason.USER_LIMIT)
_RUNNABLE = (*_ADMITTED, Reason.MASTER_LIMIT, Reason.USER_MASTER_LIMIT)


class Group(NamedTuple):
    """The applications that one limit counts. An empty field stands for all."""

    path: str
    user: str


class Refusal(NamedTuple):
    cause: Cause
    group: Group


class Admission:
    """It takes the waiting applications in the scheduler's order. Each one that passes a limit then counts for it."""

    def __init__(self, usage: Usage) -> None:
        self.usage, self.tree = usage, usage.tree
        self._runnable: Counter[Group] = Counter()
        self._masters: defaultdict[tuple[Group, str], Vector] = defaultdict(lambda: usage.zero)
        self._queue_room = cache(self._room_of_queue)
        self._user_room = cache(self._room_of_user)
        self._lineage = cache(lambda leaf: [Group(path, "") for path in paths.upwards(leaf)])
        self._parallel = cache(self._parallel_limits)
        self._master_cause = cache(self._room_cause)
        running = Counter(
            (job.application.queue, job.application.user, job.master_label, job.master) for job in usage.running
        )
        for (path, user, label, master), count in running.items():
            self._count(path, user, count)
            self._admit(path, user, label, tuple([amount * count for amount in master]))

    def refusals(self) -> Iterator[tuple[Job, Leaf | None, list[Refusal]]]:
        """For each application without a master. It has none if it only waits for a container."""
        runnable = []
        for job in sorted(self.usage.unstarted, key=_arrival):
            path, user = job.application.queue, job.application.user
            leaf = self.usage.leaf(path, job.master_label)
            reached = self._too_many(leaf, user) if leaf and job.sample.reason not in _RUNNABLE else []
            if leaf and not reached:
                self._count(path, user, 1)
                runnable.append((job, leaf))
            else:
                yield job, leaf, reached
        for job, leaf in sorted(runnable, key=lambda pair: _precedence(pair[0])):
            refusal = self._no_room(leaf, job)
            if not refusal:
                self._admit(leaf.queue.path, job.application.user, leaf.label, job.master)
            yield job, leaf, [refusal] if refusal else []

    def _count(self, leaf: str, user: str, count: int) -> None:
        for group in self._lineage(leaf):
            self._runnable[group] += count
        self._runnable[Group("", user)] += count

    def _admit(self, path: str, user: str, label: str, masters: Vector) -> None:
        for group in {Group(path, ""), Group(path, user)}:
            self._masters[group, label] = plus(self._masters[group, label], masters)

    def _too_many(self, leaf: Leaf, user: str) -> list[Refusal]:
        return [refusal for most, refusal in self._parallel(leaf, user) if self._runnable[refusal.group] >= most]

    def _parallel_limits(self, leaf: Leaf, user: str) -> list[tuple[int, Refusal]]:
        code, found = CauseCode.PARALLEL_LIMIT, []
        for queue in leaf.lineage:
            if (most := queue.max_parallel_apps) < java.INT_MAX:
                cause = self.usage.limits.cause(code, Kind.QUEUE_PARALLEL, queue, PARALLEL, str(most))
                found.append((most, Refusal(cause, Group(queue.path, ""))))
        most, bound = user_parallel(self.tree, user)
        if most < java.INT_MAX:
            cause = Cause(code, Kind.USER_PARALLEL, setting=bound.key, value=str(most), user=user)
            found.append((most, Refusal(cause, Group("", user))))
        return found

    def _no_room(self, leaf: Leaf, job: Job) -> Refusal | None:
        """What the scheduler itself said counts first. The first master of a queue starts whatever its size."""
        reason, user, fits = job.sample.reason, job.application.user, self.tree.calculator.fits
        everyone, own = Group(leaf.queue.path, ""), Group(leaf.queue.path, user)
        if reason not in _RUNNABLE and any(in_queue := self._masters[everyone, leaf.label]):
            if not fits(plus(in_queue, job.master), self._queue_room(leaf)):
                reason = Reason.MASTER_LIMIT
            elif not fits(plus(self._masters[own, leaf.label], job.master), self._user_room(leaf, user)):
                reason = Reason.USER_MASTER_LIMIT
        if reason == Reason.MASTER_LIMIT:
            return Refusal(self._master_cause(leaf, Kind.QUEUE_MASTERS), everyone)
        if reason == Reason.USER_MASTER_LIMIT:
            return Refusal(replace(self._master_cause(leaf, Kind.USER_MASTERS), user=user), own)
        return None

    def _room_cause(self, leaf: Leaf, kind: Kind) -> Cause:
        key = label_key(leaf.label, AM_PERCENT)
        return leaf.cause(CauseCode.MASTER_LIMIT, kind, key, decimal(leaf.room.portion.am_percent))

    def _room_of_queue(self, leaf: Leaf) -> Vector:
        return leaf.room.all_masters(lambda path: self.usage.used(path, ""))

    def _room_of_user(self, leaf: Leaf, user: str) -> Vector:
        return leaf.room.masters(user, len(self.usage.asking.get((leaf.queue.path, leaf.label), ()))).amounts


def _arrival(job: Job) -> tuple[bool, float]:
    return job.sample.reason not in _RUNNABLE, job.application.submitted


def _precedence(job: Job) -> tuple[bool, int, float]:
    return job.sample.reason not in _ADMITTED, -job.application.priority, job.application.submitted
