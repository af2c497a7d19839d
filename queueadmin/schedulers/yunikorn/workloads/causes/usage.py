"""What is held at one moment in one partition: by each queue, and by each user and group in it."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from heapq import nlargest

from queueadmin.core.paths import is_within, upwards
from queueadmin.core.snapshot import Resources
from queueadmin.core.workloads.recording import RecordedApplication, Sample
from queueadmin.schedulers.yunikorn.allowances.caps import APPLICATIONS, GROUPS, USERS, Subject
from queueadmin.schedulers.yunikorn.workloads.causes.limits import EVERYONE_TOGETHER, Limit, QueueLimits
from queueadmin.schedulers.yunikorn.workloads.sizes import resources_of

MOST_HOLDERS = 3
Groups = tuple[str, ...] | None


class Usage:
    def __init__(self, queues: QueueLimits, moment: Iterable[tuple[RecordedApplication, Sample]]) -> None:
        self.queues = queues
        self.subjects = cache(self._subjects)
        self.borrowers = cache(self._borrowers)
        self._held: defaultdict[tuple[str, Subject], dict[str, int]] = defaultdict(dict)
        self.leaves: set[str] = set()
        alike: defaultdict[tuple[str, str, Groups], list[Sample]] = defaultdict(list)
        for application, sample in moment:
            if sample.held_containers:
                alike[application.queue, application.user, application.groups].append(sample)
        for (leaf, user, groups), samples in alike.items():
            self.leaves.add(leaf)
            amounts = _sum(samples)
            for subject in (EVERYONE_TOGETHER, *self.subjects(leaf, user, groups)):
                for path in upwards(leaf):
                    held = self._held[path, subject]
                    for measure, amount in amounts.items():
                        held[measure] = held.get(measure, 0) + amount

    def _subjects(self, leaf: str, user: str, groups: Groups) -> tuple[Subject, ...]:
        """The user, and the one group that the application counts for."""
        configured = self.queues.configured
        if not configured.caps.entries:
            return ()
        group = configured.caps.tracked_group(leaf, groups or ()) if configured.limits_groups else None
        return ((USERS, user), (GROUPS, group)) if group and groups is not None else ((USERS, user),)

    def held(self, path: str, subject: Subject = EVERYONE_TOGETHER) -> Resources:
        return self._held.get((path, subject), {})

    def left(self, limit: Limit) -> int:
        return limit.most - self.held(limit.path, limit.subject).get(limit.measure, 0)

    def _borrowers(self, top: str, resource: str, but: str) -> dict[str, float]:
        """The leaves below `top` that are furthest above their guarantee, each with its part of that excess."""
        excess = {
            leaf: self.held(leaf).get(resource, 0) - self.queues.leaf_quota(leaf).guaranteed.get(resource, 0)
            for leaf in sorted(self.leaves)
            if leaf != but and is_within(leaf, top)
        }
        largest = [leaf for leaf in nlargest(MOST_HOLDERS, excess, excess.__getitem__) if excess[leaf] > 0]
        total = sum(excess[leaf] for leaf in largest)
        return {leaf: excess[leaf] / total for leaf in largest}


def _sum(samples: list[Sample]) -> Resources:
    memory, cores, pods = 0.0, 0.0, 0
    other: dict[str, int] = {}
    for sample in samples:
        memory, cores, pods = memory + sample.held_mb, cores + sample.held_vcores, pods + sample.held_containers
        for name, amount in sample.held_other.items() if sample.held_other else ():
            other[name] = other.get(name, 0) + amount
    return resources_of(memory, cores, pods, other) | {APPLICATIONS: len(samples)}
