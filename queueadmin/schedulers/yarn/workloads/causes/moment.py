"""The causes of one moment's waiting, traced back to the limit that it would help to raise."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from heapq import nlargest

from msgspec.structs import replace

from queueadmin.core import garbage_collection, paths
from queueadmin.core.workloads.causes import Blame, Cause, CauseCode, Moment, Wait, add, lost_share, shared
from queueadmin.schedulers.yarn.workloads.causes.admission import Admission, Group, Refusal
from queueadmin.schedulers.yarn.workloads.causes.containers import Containers
from queueadmin.schedulers.yarn.workloads.causes.kinds import Kind
from queueadmin.schedulers.yarn.workloads.causes.limits import Leaf, Limits
from queueadmin.schedulers.yarn.workloads.causes.usage import Job, Usage
from queueadmin.schedulers.yarn.workloads.reasons import Reason

MOST_TRACED = 3
"""How many of the causes that slow a group are passed on to the applications that wait for it."""
_NO_LIMIT = (CauseCode.UNEXPLAINED, CauseCode.UNKNOWN)


def waits(limits: Limits, moment: Moment) -> list[Wait]:
    if not any(sample.asked_containers for _, sample in moment):
        return []
    with garbage_collection.paused():
        return list(_Tracer(Usage(limits, moment)).waits())


class _Tracer:
    def __init__(self, usage: Usage) -> None:
        self.usage = usage
        self.containers = Containers(usage)
        self.slowed: defaultdict[tuple[str, str], Blame] = defaultdict(dict)
        """By leaf and user: what the running applications lose."""
        self.traced = cache(self._traced)
        self.groups = cache(self._groups)

    def waits(self) -> Iterator[Wait]:
        for job in self.usage.running:
            if lost := lost_share(job.sample):
                slowed = self.slowed[job.application.queue, job.application.user]
                for cause, part in self._of_running(job).items():
                    slowed[cause] = slowed.get(cause, 0) + lost * part
                    yield Wait(job.application, cause, lost * part)
        for job, leaf, refusals in Admission(self.usage).refusals() if self.usage.unstarted else ():
            blame = self._of_unstarted(job, leaf, refusals) if leaf else _unlisted(job)
            yield from (Wait(job.application, cause, part) for cause, part in blame.items())

    def _of_running(self, job: Job) -> Blame:
        application, usage = job.application, self.usage
        if not (leaf := usage.leaf(application.queue, application.label)):
            return _unlisted(job)
        is_behind = 2 * job.held[0] <= usage.used(application.queue, leaf.label)[0]
        return self.containers.blame(leaf, application.user, job.container, is_behind)

    def _of_unstarted(self, job: Job, leaf: Leaf, refusals: list[Refusal]) -> Blame:
        user, containers = job.application.user, self.containers
        if refusals:
            # Letting it in would not help where its master would be refused a container all the same.
            anyway = containers.impossible(leaf, job.master) or containers.capped(leaf, user, job.master)
            return anyway or shared([self.traced(refusal) for refusal in refusals])
        blame = containers.blame(leaf, user, job.master, any(self.usage.used(leaf.queue.path, leaf.label)))
        if job.sample.reason == Reason.USER_LIMIT and all(cause.code in _NO_LIMIT for cause in blame):
            return {replace(leaf.factor, user=user): 1}
        return blame

    def _traced(self, refusal: Refusal) -> Blame:
        """Applications that run at half speed keep their places twice as long, so what slows them gets half."""
        counts, slowed = self.groups()
        causes = slowed[refusal.group]
        lost = min(1, sum(causes.values()) / counts[refusal.group]) if causes else 0
        largest = nlargest(MOST_TRACED, causes, causes.__getitem__)
        total = sum(causes[cause] for cause in largest)
        return {refusal.cause: 1 - lost} | {cause: lost * causes[cause] / total for cause in largest}

    def _groups(self) -> tuple[Counter[Group], defaultdict[Group, Blame]]:
        """How many applications run in each group, and what they lose to limits."""
        counts: Counter[Group] = Counter()
        slowed: defaultdict[Group, Blame] = defaultdict(dict)
        running = Counter((job.application.queue, job.application.user) for job in self.usage.running)
        for (leaf, user), count in running.items():
            lost = {cause: part for cause, part in self.slowed[leaf, user].items() if cause.code not in _NO_LIMIT}
            for group in {Group(leaf, user), Group("", user), *(Group(path, "") for path in paths.upwards(leaf))}:
                counts[group] += count
                add(slowed[group], lost)
        return counts, slowed


def _unlisted(job: Job) -> Blame:
    return {Cause(CauseCode.UNKNOWN, Kind.UNLISTED, queue=job.application.queue): 1}
