"""The queues and limits of one partition under one config, with what is left of each during a replay."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from queueadmin.core.paths import above, nearest, upwards
from queueadmin.core.snapshot import Environment, Resources
from queueadmin.core.workloads.replay.jobs import Job
from queueadmin.schedulers.yunikorn.allowances.caps import APPLICATIONS, GROUPS, USERS, Cap, Caps
from queueadmin.schedulers.yunikorn.config import ROOT, PartitionConfig
from queueadmin.schedulers.yunikorn.namespaces.annotations import declared
from queueadmin.schedulers.yunikorn.properties import PROPERTIES, seconds
from queueadmin.schedulers.yunikorn.quantities import in_force
from queueadmin.schedulers.yunikorn.running import Quota, started
from queueadmin.schedulers.yunikorn.snapshot import namespaces_of
from queueadmin.schedulers.yunikorn.workloads.replay.amounts import RANGE, UNLIMITED, Packing, Request
from queueadmin.schedulers.yunikorn.workloads.replay.inputs.jobs import PodJob

if TYPE_CHECKING:
    from queueadmin.schedulers.yunikorn.workloads.replay.applications import Ask, Pod


def effect(quota: Quota, name: str) -> str:
    return PROPERTIES[name].effect(quota.properties.get(name))


class Limit:
    """On the resources and the running applications of a queue, a user or a group."""

    __slots__ = ("blocked", "most_applications", "order", "room", "running", "whole")

    def __init__(self, room: int, most_applications: int) -> None:
        self.whole = self.room = room
        self.most_applications, self.running = most_applications or UNLIMITED, 0
        self.blocked: dict[Queue, None] = {}
        """The leaves that can start nothing until something here is given back."""
        self.order: tuple[float, ...] | None = None
        """Of a queue among its siblings. None when what it holds or waits for has changed."""


class Queue(Limit):
    def __init__(self, path: str, parent: "Queue | None", quota: Quota, packing: Packing, *, leaf: bool) -> None:
        super().__init__(packing.room(quota.max), quota.max_applications)
        self.path, self.parent, self.leaf = path, parent, leaf
        self.upwards: tuple[Queue, ...] = (self, *(parent.upwards if parent else ()))
        self.children: list[Queue] = []
        self.number = len(parent.children) if parent else 0
        self.priority = self.waiting = 0
        """As of `order`: the priority that its parent sees, and how many pods wait."""
        self.guaranteed_room = packing.room(quota.guaranteed)
        self.fair_max: Resources = {**(parent.fair_max if parent else {}), **quota.max}
        self.guaranteed = {number: quota.guaranteed[name] for number, name in _named(packing, quota.guaranteed)}
        measures = {**self.fair_max, **quota.guaranteed}
        self.measures = [(packing.shifts[number], measures[name]) for number, name in _named(packing, measures)]
        self.fair = effect(quota, "application.sort.policy") == "fair"
        self.priority_first = effect(quota, "application.sort.priority") == "enabled"
        self.priority_fence = effect(quota, "priority.policy") == "fence"
        self.offset = int(effect(quota, "priority.offset"))
        self.preemption = effect(quota, "preemption.policy")
        self.preemption_delay = seconds(effect(quota, "preemption.delay"))
        self.has_guarantee = any(queue.guaranteed for queue in self.upwards)
        self.lines: dict[Request, dict[object, list[Ask]]] = {}
        """What waits in a leaf, in its order. Whatever holds back the first of a line holds back all of it."""
        self.priorities: dict[int, int] = {}
        """How many pods of each priority wait in a leaf."""
        self.pods: dict[Pod, None] = {}
        self.reserved: dict[Ask, None] = {}

    def place(self) -> tuple[float, ...]:
        """Sorts leaves as the scheduler reaches them: from the root down, by priority and by share."""
        found: tuple[float, ...] = ()
        for queue in self.upwards[:-1]:
            found = (queue.order or queue._order()) + found
        return found

    def _order(self) -> tuple[float, ...]:
        assert self.parent
        if self.leaf:
            highest, waiting = max(self.priorities, default=0), sum(self.priorities.values())
        else:
            below = [child for child in self.children if (child.order or child._order()) and child.waiting]
            highest = max([child.priority for child in below], default=0)
            waiting = sum([child.waiting for child in below])
        self.priority, self.waiting = self.offset + (0 if self.priority_fence else highest), waiting
        urgency, share = -self.priority, self._share()
        first = (urgency, share) if self.parent.priority_first else (share, urgency)
        self.order = (*first, -waiting, self.number)
        return self.order

    def _share(self) -> float:
        """Of the resource that it uses most: against the guarantee, or else the max."""
        used, most = self.whole - self.room, 0.0
        for shift, measure in self.measures:
            amount = used >> shift & RANGE
            share = amount / measure if measure else min(amount, 1)
            if share > most:
                most = share
        return most

    def may_preempt(self) -> bool:
        """Whether its own guarantee, if it has one, leaves room for a waiting pod."""
        unused = self.guaranteed_room - (self.whole - self.room)
        requests = (*self.lines, *[ask.request for ask in self.reserved])
        return any((unused - each.packed) & each.mask == each.mask for each in requests)


def _named(packing: Packing, amounts: Resources) -> list[tuple[int, str]]:
    return [(number, name) for number, name in enumerate(packing.names) if name in amounts]


class Queues:
    """A queue is made when its first job comes, so a config with thousands of idle queues costs little."""

    def __init__(self, partition: PartitionConfig, environment: Environment, packing: Packing) -> None:
        self.packing = packing
        self.loaded = started(partition, environment.nodes)
        self.caps = Caps(partition, {})
        self.namespaces = namespaces_of(environment.live) or {}
        self.root = Queue(ROOT, None, self.loaded[ROOT].quota, packing, leaf=False)
        self.by_path = {ROOT: self.root}
        self._limits: dict[tuple[object, ...], Limit] = {}
        self._chains: dict[tuple[object, ...], tuple[Limit, ...]] = {}

    def leaf(self, job: Job) -> Queue | None:
        """None if the job's queue is a parent, or lies below a leaf."""
        found = self._queue(job.queue.lower(), job.namespace if isinstance(job, PodJob) else "", leaf=True)
        return found if found and found.leaf else None

    def leaf_of_running(self, job: Job) -> Queue:
        """A job goes on when a new config leaves no leaf for it, under the limits of the nearest parent."""
        if leaf := self.leaf(job):
            return leaf
        parent = next(
            queue for path in upwards(job.queue.lower()) if (queue := self.by_path.get(path)) and not queue.leaf
        )
        parent.children.append(Queue(job.queue.lower(), parent, Quota(), self.packing, leaf=True))
        return parent.children[-1]

    def _queue(self, path: str, namespace: str, *, leaf: bool) -> Queue | None:
        if not path or path in self.by_path:
            return self.by_path.get(path)
        parent = self._queue(above(path), "", leaf=False)
        if parent is None or parent.leaf:
            return None
        if loaded := self.loaded.get(path):
            quota, leaf = loaded.quota, loaded.leaf
        elif leaf:
            template = self.loaded[nearest(path, self.loaded)].template or Quota()
            quota = declared(self.namespaces.get(namespace, {})).over(template)
        else:
            quota = Quota()
        queue = self.by_path[path] = Queue(path, parent, quota, self.packing, leaf=leaf)
        parent.children.append(queue)
        return queue

    def limits(self, leaf: Queue, user: str, groups: Sequence[str] | None) -> tuple[Limit, ...]:
        """Those of the user and of the user's group, and then the leaf and its ancestors."""
        key = (leaf, user, groups)
        if (found := self._chains.get(key)) is None:
            group = self.caps.tracked_group(leaf.path, groups or (user,))
            subjects = [(USERS, user), *([(GROUPS, group)] if group else [])]
            own = [self._limit(cap, subject) for subject in subjects for cap in self.caps.of(leaf.path, subject)]
            found = self._chains[key] = (*own, *leaf.upwards)
        return found

    def _limit(self, cap: Cap, subject: tuple[str, str]) -> Limit:
        if (cap, subject) not in self._limits:
            most = in_force({name: amount for name, amount in cap.most.items() if name != APPLICATIONS})
            self._limits[cap, subject] = Limit(self.packing.room(most), cap.most.get(APPLICATIONS, 0))
        return self._limits[cap, subject]
