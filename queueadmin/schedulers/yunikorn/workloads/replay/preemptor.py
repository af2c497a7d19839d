"""When the scheduler tries to preempt, and for which pods."""

from collections.abc import Iterator

from queueadmin.schedulers.yunikorn.versions import Version
from queueadmin.schedulers.yunikorn.workloads.replay.allocation import blocker
from queueadmin.schedulers.yunikorn.workloads.replay.applications import Ask
from queueadmin.schedulers.yunikorn.workloads.replay.lifecycle import Lifecycle
from queueadmin.schedulers.yunikorn.workloads.replay.queues import Queue
from queueadmin.schedulers.yunikorn.workloads.replay.victims import Preemption

ATTEMPT_SECONDS = 15
"""Between two attempts for one pod."""
ATTEMPTS = 10
"""For one leaf in one round."""


class Preemptor:
    """The core times each pod's attempts. Here each leaf has one timer, which runs faster the more there is to try."""

    def __init__(self, lifecycle: Lifecycle, version: Version) -> None:
        self.lifecycle, self.clock, self.ledger, self.version = lifecycle, lifecycle.clock, lifecycle.ledger, version
        self.timers: dict[Queue, float] = {}
        self.due: dict[Queue, None] = {}

    def watch(self) -> None:
        """After anything has changed, a leaf with waiting pods is looked at once more."""
        for leaf in self.ledger.waiting:
            if leaf.has_guarantee and leaf not in self.timers and leaf.may_preempt():
                self._set_timer(leaf, failed=False)

    def _set_timer(self, leaf: Queue, *, failed: bool) -> None:
        now, times = self.clock.now, [ask.asked + leaf.preemption_delay for ask in self._first(leaf)]
        if failed:
            times = [time for time in times if time > now]
        if times:
            times = [time if time > now else now + ATTEMPT_SECONDS - (now - time) % ATTEMPT_SECONDS for time in times]
            self.timers[leaf] = min(times)
            self.clock.at(min(times), self._ring, leaf)

    def _ring(self, leaf: Queue) -> None:
        del self.timers[leaf]
        self.due[leaf] = None

    def _first(self, leaf: Queue) -> Iterator[Ask]:
        yield from (ask for ask in leaf.reserved if not ask.preempted)
        for lines in leaf.lines.values():
            for line in lines.values():
                yield from line[:ATTEMPTS]

    def preempt(self) -> bool:
        """For one pod of a leaf whose timer has rung. False when there is no more to do."""
        for leaf in list(self.due):
            if leaf.may_preempt() and any(map(self._attempt, self._candidates(leaf))):
                return True
            del self.due[leaf]
            if leaf not in self.timers and leaf.may_preempt():
                self._set_timer(leaf, failed=True)
        return False

    def _candidates(self, leaf: Queue) -> list[Ask]:
        """Of those that would get the same answer, only the first."""
        found: dict[object, Ask] = {}
        for ask in sorted(self._first(leaf), key=lambda ask: ask.order):
            application = ask.application
            if ask.asked + leaf.preemption_delay > self.clock.now:
                continue
            if blocker(ask, application.limits[: -len(leaf.upwards)]):
                continue
            if application.admitted or all(queue.running < queue.most_applications for queue in leaf.upwards):
                found.setdefault((ask.request, application.job.priority, ask.node), ask)
        return list(found.values())

    def _attempt(self, ask: Ask) -> bool:
        if not (found := Preemption(self.ledger, self.version, ask).victims()):
            return False
        node, victims = found
        if ask.node is not node:
            ask = self.ledger.reserve(ask, node)
        ask.preempted = True
        for pod in victims:
            self.lifecycle.preempt(pod)
        return True
