"""Keeps the queues, limits and nodes of a replay in step as pods are asked for, start and end."""

from bisect import bisect_left, insort
from collections.abc import Iterable
from operator import attrgetter
from typing import Any

from queueadmin.schedulers.yunikorn.workloads.replay.amounts import Request
from queueadmin.schedulers.yunikorn.workloads.replay.applications import Application, Ask, Pod
from queueadmin.schedulers.yunikorn.workloads.replay.nodes import Node, Nodes
from queueadmin.schedulers.yunikorn.workloads.replay.queues import Limit, Queue, Queues

ORDER: Any = attrgetter("order")


class Ledger:
    def __init__(self, queues: Queues, nodes: Nodes) -> None:
        self.queues, self.nodes, self.packing = queues, nodes, queues.packing
        self.open: dict[Queue, None] = {}
        """The leaves in which a pod may be able to start. Any other that has one waiting is blocked by a limit."""
        self.reserving: dict[Request, dict[Ask, None]] = {}
        self.waiting: dict[Queue, None] = {}
        self.changes = 0
        """Grows whenever a pod is asked for or ends."""

    def move_to(self, queues: Queues, applications: Iterable[Application]) -> None:
        """Under a new config, pods keep running and waiting. Reservations are made anew."""
        for node in self.nodes.all:
            if node.reserved:
                self.unreserve(node.reserved)
        for leaf in self.waiting:
            leaf.lines.clear()
        self.queues, self.open, self.waiting = queues, {}, {}
        for application in applications:
            job = application.job
            application.leaf = queues.leaf_of_running(job)
            application.limits = queues.limits(application.leaf, job.user, job.groups)
            application.leaf.pods.update(application.pods)
            for limit in application.limits:
                limit.room -= application.held
                limit.running += application.counted
            for ask in list(application.asks):
                self.ask(ask)

    def unblock(self, limit: Limit) -> None:
        self.open.update(limit.blocked)
        limit.blocked.clear()

    def ask(self, ask: Ask) -> None:
        application = ask.application
        leaf, priority = application.leaf, application.job.priority
        application.asks[ask] = None
        leaf.priorities[priority] = leaf.priorities.get(priority, 0) + len(ask.lengths)
        if application.admitted and not application.counted:
            self.count(application)
        for queue in leaf.upwards:
            queue.order = None
        self._line_up(ask)
        self.open[leaf] = self.waiting[leaf] = None

    def withdraw(self, ask: Ask, count: int) -> None:
        """So many of its pods no longer wait."""
        application = ask.application
        leaf, priority = application.leaf, application.job.priority
        del ask.lengths[-count:]
        for queue in leaf.upwards:
            queue.order = None
        leaf.priorities[priority] -= count
        if not leaf.priorities[priority]:
            del leaf.priorities[priority]
            if not leaf.priorities:
                del self.waiting[leaf]
        if ask.lengths:
            return
        del application.asks[ask]
        if ask.node:
            self.unreserve(ask)
        else:
            self._leave_line(ask)

    def reserve(self, ask: Ask, node: Node) -> Ask:
        """For the next pod of the ask, which gets an Ask of its own."""
        application = ask.application
        leaf, priority = application.leaf, application.job.priority
        own = Ask(application, ask.request, ask.lengths[-1:], ask.asked, ask.role, ask.work)
        own.node, own.order, own.preempted = node, ask.order, ask.preempted
        leaf.priorities[priority] += 1
        self.withdraw(ask, 1)
        application.asks[own] = leaf.reserved[own] = self.reserving.setdefault(own.request, {})[own] = None
        self.nodes.reserve(node, own)
        return own

    def unreserve(self, ask: Ask) -> None:
        assert ask.node
        leaf = ask.application.leaf
        self.nodes.unreserve(ask.node)
        ask.node = None
        del leaf.reserved[ask], self.reserving[ask.request][ask]
        if not self.reserving[ask.request]:
            del self.reserving[ask.request]
        self.unblock(self.queues.root)

    def add(self, pod: Pod) -> None:
        application, packed = pod.ask.application, pod.request.packed
        for limit in application.limits:
            limit.room -= packed
            limit.order = None
        application.held += packed
        application.pods[pod] = application.leaf.pods[pod] = None
        self.nodes.add(pod.node, pod)
        if not application.counted:
            application.admitted = True
            self.count(application)
            self._line_up_again(application)
        elif application.leaf.fair:
            self._line_up_again(application)

    def remove(self, pod: Pod) -> None:
        application, packed = pod.ask.application, pod.request.packed
        for limit in application.limits:
            limit.room += packed
            limit.order = None
            if limit.blocked:
                self.unblock(limit)
        application.held -= packed
        self.changes += 1
        del application.pods[pod], application.leaf.pods[pod]
        self.nodes.remove(pod.node, pod)
        if application.leaf.fair:
            self._line_up_again(application)

    def count(self, application: Application) -> None:
        """One that comes back after a pause can exceed a limit. A queue then loses count of it."""
        application.counted = True
        for limit in application.limits:
            if limit.running < limit.most_applications or not isinstance(limit, Queue):
                limit.running += 1

    def stop_counting_if_idle(self, application: Application) -> None:
        if application.counted and not (application.pods or application.asks):
            application.counted = False
            for limit in application.limits:
                limit.running = max(0, limit.running - 1)
                self.unblock(limit)

    def _line_up(self, ask: Ask) -> None:
        application = ask.application
        leaf, urgency = application.leaf, -application.job.priority
        place: object = application.number
        if leaf.fair:
            held = enumerate(self.packing.unpack(application.held))
            place = sorted([amount / (leaf.guaranteed.get(number) or 1) for number, amount in held], reverse=True)
        self.changes += 1
        first = (urgency, place) if leaf.priority_first else (place, urgency)
        ask.order = (*first, application.number, ask.asked, self.changes)
        ask.line = (application.limits, application.admitted)
        insort(leaf.lines.setdefault(ask.request, {}).setdefault(ask.line, []), ask, key=ORDER)

    def _leave_line(self, ask: Ask) -> None:
        by_request = ask.application.leaf.lines
        lines = by_request[ask.request]
        if len(line := lines[ask.line]) > 1:
            del line[bisect_left(line, ask.order, key=ORDER)]
        elif len(lines) > 1:
            del lines[ask.line]
        else:
            del by_request[ask.request]

    def _line_up_again(self, application: Application) -> None:
        for ask in application.asks:
            if not ask.node:
                self._leave_line(ask)
                self._line_up(ask)
                self.open[application.leaf] = None
