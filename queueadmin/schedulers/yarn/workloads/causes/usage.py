"""What the applications of one moment hold and ask for, added up by queue, label and user."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from operator import add, sub
from statistics import median_low
from typing import NamedTuple

from queueadmin.core import paths
from queueadmin.core.workloads.causes import Moment
from queueadmin.core.workloads.recording import RecordedApplication, Sample
from queueadmin.schedulers.yarn import resources
from queueadmin.schedulers.yarn.per_user.master_size import usual_master
from queueadmin.schedulers.yarn.resources import Vector
from queueadmin.schedulers.yarn.workloads.causes.limits import Leaf, Limits

Place = tuple[str, str]
"""A queue's path and a label."""


def plus(left: Vector, right: Vector) -> Vector:
    return tuple(map(add, left, right))


def minus(left: Vector, right: Vector) -> Vector:
    return tuple(map(sub, left, right))


class Job(NamedTuple):
    application: RecordedApplication
    sample: Sample
    held: Vector
    master: Vector
    master_label: str
    container: Vector
    """The mean size of those that it waits for."""


class Usage:
    def __init__(self, limits: Limits, moment: Moment) -> None:
        self.limits, self.tree = limits, limits.tree
        self.zero = self.tree.site.zero
        self._others = self.tree.site.types[2:]
        self.running: list[Job] = []
        self.unstarted: list[Job] = []
        self.asking: defaultdict[Place, set[str]] = defaultdict(set)
        """The users who wait for a master or for more containers."""
        self.asks: defaultdict[Place, set[tuple[str, Vector]]] = defaultdict(set)
        """Of the running applications: the user, and the size of the containers."""
        held: defaultdict[Place, defaultdict[str, list[Vector]]] = defaultdict(lambda: defaultdict(list))
        usual = self._usual_master(moment)
        for application, sample in moment:
            size, label = application.master, application.label
            master = self.vector(size.memory_mb, size.vcores, size.other) if size else usual
            master_label = label if application.master_label is None else application.master_label
            container = self._asked(sample) if sample.asked_containers else self.zero
            if not sample.held_containers:
                if sample.asked_containers:
                    self.unstarted.append(Job(application, sample, self.zero, container, master_label, container))
                    self.asking[application.queue, master_label].add(application.user)
                continue
            amounts = self.vector(sample.held_mb, sample.held_vcores, sample.held_other)
            self.running.append(Job(application, sample, amounts, master, master_label, container))
            if master_label != label:
                held[application.queue, master_label][application.user].append(master)
                amounts = tuple(max(0, each) for each in minus(amounts, master))
            held[application.queue, label][application.user].append(amounts)
            if sample.asked_containers:
                self.asking[application.queue, label].add(application.user)
                self.asks[application.queue, label].add((application.user, container))
        self.by_user = {
            place: {user: resources.total(each, self.zero) for user, each in users.items()}
            for place, users in held.items()
        }
        self._used: dict[Place, Vector] = {}
        for (leaf, label), users in self.by_user.items():
            total = resources.total(users.values(), self.zero)
            for path in {*paths.upwards(leaf), self.tree.root.path}:
                self._used[path, label] = plus(self.used(path, label), total)
        in_use = {application.queue for application, _ in moment}
        self._created = Counter(paths.above(path) for path in in_use if path not in self.tree.queues)

    def leaf(self, path: str, label: str) -> Leaf | None:
        return self.limits.leaf(path, label, 0 if path in self.tree.queues else self._created[paths.above(path)])

    def used(self, path: str, label: str) -> Vector:
        return self._used.get((path, label), self.zero)

    def of_user(self, leaf: Leaf, user: str) -> Vector:
        return self.by_user.get((leaf.queue.path, leaf.label), {}).get(user, self.zero)

    def part(self, amounts: Vector, label: str) -> float:
        """Of the nodes with this label, by the resource that the calculator goes by."""
        total = self.tree.total(label)
        return self.tree.calculator.ratio(total, amounts, total) if total[0] else 0

    def _asked(self, sample: Sample) -> Vector:
        total = self.vector(sample.asked_mb, sample.asked_vcores, sample.asked_other)
        return tuple([amount // sample.asked_containers for amount in total])

    def vector(self, memory_mb: float, vcores: float, other: Mapping[str, int] | None) -> Vector:
        if not self._others:
            return int(memory_mb), int(vcores)
        return int(memory_mb), int(vcores), *[(other or {}).get(name, 0) for name in self._others]

    def _usual_master(self, moment: Moment) -> Vector:
        """For those whose master no poll saw."""
        sizes = [(size.memory_mb, size.vcores) for application, _ in moment if (size := application.master)]
        return self.vector(*median_low(sizes), None) if sizes else usual_master(self.tree, None).size
