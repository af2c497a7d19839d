"""What applications do during a replay: they ask for pods, and go on when those start and end."""

from collections.abc import Callable

from queueadmin.core.workloads.replay.jobs import Job, JobResult
from queueadmin.schedulers.yunikorn.workloads.replay.applications import (
    Application,
    Ask,
    Pod,
    Role,
    SharedWork,
    batches,
)
from queueadmin.schedulers.yunikorn.workloads.replay.clock import Clock
from queueadmin.schedulers.yunikorn.workloads.replay.ledger import Ledger
from queueadmin.schedulers.yunikorn.workloads.replay.nodes import Node
from queueadmin.schedulers.yunikorn.workloads.replay.queues import Queue

GANG_TIMEOUT = 15 * 60
"""From the first placeholder. Then the gang gives them back, and asks for its pods as any application does."""


class Lifecycle:
    def __init__(self, clock: Clock, ledger: Ledger, *, measures_use: bool) -> None:
        self.clock, self.ledger, self.packing, self.measures_use = clock, ledger, ledger.packing, measures_use
        self.live: dict[Application, None] = {}

    def submit(self, number: int, job: Job, result: JobResult) -> None:
        queues = self.ledger.queues
        leaf = queues.leaf(job)
        if leaf is None or (job.gang and job.started is None and not self._takes_gang(leaf, job)):
            result.rejected = True
            return
        application = Application(number, job, result, leaf, queues.limits(leaf, job.user, job.groups))
        application.batches = batches(job, self.packing)
        application.tasks = sum([len(batch.lengths) for batch in application.batches])
        result.started = job.started
        self.live[application] = None
        if job.until is not None:
            self.clock.at(max(job.until, self.clock.now), self._finish, application)
        for members, size in job.gang or () if job.started is None else ():
            if members > 0:
                application.unplaced += members
                self._ask(Ask(application, self.packing.request(size), [0] * members, 0, Role.PLACEHOLDER))
        if not application.unplaced:
            self._begin(application)

    def _takes_gang(self, leaf: Queue, job: Job) -> bool:
        packed = mask = 0
        for members, size in job.gang or ():
            request = self.packing.request(size)
            packed, mask = packed + members * request.packed, mask | request.mask
        return not leaf.fair and all((queue.whole - packed) & mask == mask for queue in leaf.upwards[:-1])

    def _begin(self, application: Application) -> None:
        if (driver := application.job.master) is None:
            self._go_on(application)
        else:
            self._ask(Ask(application, self.packing.request(driver), [0], 0, Role.DRIVER))

    def _go_on(self, application: Application) -> None:
        waiting, clock = application.batches, self.clock
        while waiting and waiting[-1].after <= application.ended:
            _, delay, request, lengths, elastic = waiting.pop()
            ask = Ask(application, request, lengths[::-1], 0, Role.TASK, SharedWork(lengths) if elastic else None)
            if delay > 0:
                clock.at(clock.now + delay, self._ask, ask)
            else:
                self._ask(ask)
        job = application.job
        if application.ended == application.tasks and (application.tasks or job.until is None):
            clock.at(clock.now + max(0, job.tail), self._finish, application)

    def _ask(self, ask: Ask) -> None:
        application = ask.application
        if application.over:
            return
        ask.asked = self.clock.now
        self.ledger.ask(ask)
        if application.placeholders and ask.role is not Role.PLACEHOLDER:
            self._replace_placeholders(ask)

    def _replace_placeholders(self, ask: Ask) -> None:
        """A recording does not name a pod's task group, so it takes the smallest placeholder that holds it."""
        wanted = ask.request.amounts
        for placeholder in sorted(ask.application.placeholders, key=lambda pod: pod.request.amounts):
            holds = all(has >= needs for has, needs in zip(placeholder.request.amounts, wanted, strict=True))
            if holds and placeholder in ask.application.placeholders:
                self._remove(placeholder)
                self.start(ask, placeholder.node)
                if not ask.lengths:
                    break

    def start(self, ask: Ask, node: Node) -> None:
        application, clock = ask.application, self.clock
        pod = Pod(ask, node, clock.now, ask.lengths[-1])
        self.ledger.withdraw(ask, 1)
        first = not application.admitted
        self.ledger.add(pod)
        if ask.role is Role.PLACEHOLDER:
            application.placeholders[pod] = None
            application.unplaced -= 1
            if first:
                clock.at(clock.now + GANG_TIMEOUT, self._time_out, application)
            if not application.unplaced:
                self._begin(application)
            return
        if application.result.started is None:
            application.result.started = clock.now
        if ask.work:
            self._share(ask, 1)
        elif ask.role is Role.TASK:
            clock.at(clock.now + pod.seconds, self._end, pod)
        elif not application.driven:
            application.driven = True
            self._go_on(application)

    def _end(self, pod: Pod) -> None:
        application = pod.ask.application
        if pod in application.pods:
            self._remove(pod)
            application.ended += 1
            self._go_on(application)
            if not application.pods:
                self.ledger.stop_counting_if_idle(application)

    def preempt(self, pod: Pod) -> None:
        """Its controller asks for it again at once. Nothing makes a placeholder again."""
        ask = pod.ask
        ask.application.result.preempted += 1
        self._remove(pod)
        if ask.work:
            self._share(ask, -1)
        if ask.role is not Role.PLACEHOLDER:
            self._ask(Ask(ask.application, ask.request, [pod.seconds], 0, ask.role, ask.work))

    def _share(self, ask: Ask, pods: int) -> None:
        assert ask.work
        ask.work.change(self.clock.now, pods)
        if ask.work.due is not None:
            self.clock.at(ask.work.due, self._end_shared, ask)

    def _end_shared(self, ask: Ask) -> None:
        application, work = ask.application, ask.work
        if work and work.due == self.clock.now and not application.over:
            work.due = None
            self._give_up(application, lambda each: each.work is work)
            application.ended += work.count
            self._go_on(application)
            self.ledger.stop_counting_if_idle(application)

    def _time_out(self, application: Application) -> None:
        if application.over:
            return
        self._give_up(application, lambda ask: ask.role is Role.PLACEHOLDER)
        if application.unplaced:
            application.unplaced = 0
            self.ledger.stop_counting_if_idle(application)
            application.admitted = False
            self._begin(application)

    def _finish(self, application: Application) -> None:
        if not application.over:
            application.over, application.result.finished = True, self.clock.now
            self._give_up(application, lambda _: True)
            self.ledger.stop_counting_if_idle(application)
            del self.live[application]

    def _give_up(self, application: Application, chosen: Callable[[Ask], bool]) -> None:
        for ask in list(filter(chosen, application.asks)):
            self.ledger.withdraw(ask, len(ask.lengths))
        for pod in [pod for pod in application.pods if chosen(pod.ask)]:
            self._remove(pod)

    def _remove(self, pod: Pod) -> None:
        application = pod.ask.application
        self.ledger.remove(pod)
        if application.placeholders:
            application.placeholders.pop(pod, None)
        if self.measures_use:
            size, seconds = self.packing.size(pod.request.packed), self.clock.now - pod.started
            application.result.memory_seconds += size.memory_mb * seconds
            application.result.vcore_seconds += size.vcores * seconds
