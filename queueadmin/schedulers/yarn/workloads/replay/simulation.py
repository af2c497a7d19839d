"""Runs jobs from their submission to their end. Time moves in whole seconds, as the nodes' heartbeats do."""

import math
from collections.abc import Callable, Sequence
from heapq import heappop, heappush
from typing import Any, TypeVar

from queueadmin.core.snapshot import Node
from queueadmin.core.workloads.recording import Size
from queueadmin.core.workloads.replay.jobs import Job, JobResult, Progress, Tasks
from queueadmin.schedulers.yarn.model import Tree
from queueadmin.schedulers.yarn.workloads.replay import preemption
from queueadmin.schedulers.yarn.workloads.replay.admission import Admission, can_ever_run, has_labels, is_above_maximum
from queueadmin.schedulers.yarn.workloads.replay.allocation import allocate, end_request, hold, wake, want
from queueadmin.schedulers.yarn.workloads.replay.created import seconds_kept
from queueadmin.schedulers.yarn.workloads.replay.polls import Polls
from queueadmin.schedulers.yarn.workloads.replay.queues import Queues
from queueadmin.schedulers.yarn.workloads.replay.state import Application, Ask, Batch, QueueCounts

T = TypeVar("T")

_PATIENCE = 3 * 86_400
"""A job that is this late, and also three times the whole period, counts as one that never finishes."""
_MOST_STEPS, _STEPS_OF_A_JOB, _SPARE_STEPS = 5_000_000, 2000, 100_000
"""A step is a second in which something happens. Only absurd times and numbers of containers need more."""


class Simulation:
    def __init__(
        self, trees: Sequence[tuple[float, Tree]], nodes: tuple[Node, ...], poll_seconds: float | None
    ) -> None:
        tree = trees[0][1]
        self.now = 0
        self.queues = Queues(tree, nodes)
        self.admission = Admission(tree, self._ask_for_master)
        self.policy = preemption.policy(tree)
        self.open: dict[int, Application] = {}
        self.polls = Polls(poll_seconds) if poll_seconds else None
        self._smallest = Size(tree.site.minimum_allocation[0], tree.site.minimum_allocation[1])
        self._events: dict[int, list[tuple[Callable[[Any], None], Any]]] = {}
        self._times: list[int] = []
        self._round_is_due = False
        self._round_in_vain: int | None = None
        self._steps_left = 0
        for since, later in trees[1:]:
            self._at(round(since), self._refresh, later)

    def run(self, jobs: Sequence[Job], progress: Progress | None) -> list[JobResult]:
        results = [JobResult() for _ in jobs]
        self._steps_left = min(_MOST_STEPS, _SPARE_STEPS + _STEPS_OF_A_JOB * len(jobs))
        for number, job in enumerate(jobs):
            submitted = round(job.submitted)
            self._run_until(submitted)
            self._at(submitted, self._submit, (number, job, results[number]))
            if progress and not number % 500:
                progress(number / len(jobs))
        if jobs:
            latest = max(job.submitted + job.shortest for job in jobs)
            self._run_until(latest + max(_PATIENCE, 3 * (latest - jobs[0].submitted)))
        return results if self._steps_left else [JobResult(is_unknown=True) for _ in jobs]

    def _run_until(self, end: float) -> None:
        times, events, roots, start = self._times, self._events, self.queues.roots, self._start
        while times and times[0] < end and self._steps_left:
            self._steps_left -= 1
            now = heappop(times)
            if self.polls:
                self.polls.take(self.open.values(), now)
            self.now = now
            for handle, subject in (due := events.pop(now)):
                handle(subject)
            if self._round_in_vain == now and len(due) == 1:
                continue  # Until something else happens, further rounds would choose nothing either.
            for root in roots:
                if root.ready:
                    allocate(root, start)
                    if self.policy and times and not self._round_is_due and preemption.is_owed(root):
                        self._plan_round(self.policy)

    def _at(self, time: int, handle: Callable[[T], None], subject: T) -> None:
        if (events := self._events.get(time)) is None:
            self._events[time] = [(handle, subject)]
            heappush(self._times, time)
        else:
            events.append((handle, subject))

    def _refresh(self, tree: Tree) -> None:
        self.queues.load(tree)
        self.admission.load(tree)
        self.policy = preemption.policy(tree)
        self.admission.release_held()
        for counts in self.queues.counts.values():
            self.admission.activate_waiting(counts)
        for application in self.open.values():
            wake(application.user.leaf)
            wake(application.master_user.leaf)

    def _submit(self, submission: tuple[int, Job, JobResult]) -> None:
        number, job, result = submission
        queue = self.queues.leaf(job.queue)
        if not queue or not has_labels(queue, job) or not self.admission.has_place(queue, job.user):
            result.rejected = True
            return
        user = self.queues.user(queue, job.label, job.user)
        master_user = user if job.master_label is None else self.queues.user(queue, job.master_label, job.user)
        size = job.master or self._smallest
        master = master_user.leaf.nodes.container(size)
        if is_above_maximum(master, queue):
            result.rejected = True
            return
        order = number - (job.priority << 32)
        application = self.open[order] = Application(job, result, order, queue, user, master_user, size, master, [])
        self.admission.add(application)
        until, lifetime = math.inf if job.until is None else job.until, queue.settings.default_lifetime
        if lifetime > 0 and job.submitted + lifetime < until - 60:
            self._at(self.now + lifetime, self._abandon, application)
        elif job.until is not None:
            self._at(max(self.now + 1, round(job.until)), self._finish, application)

    def _ask_for_master(self, application: Application) -> None:
        ask = Ask(application, application.order, application.master_user, application.master, None, 0, [])
        application.master_ask = ask
        self._want(ask, 1)

    def _ask(self, asked: tuple[Application, Tasks]) -> None:
        application, tasks = asked
        if not application.has_ended:
            container = application.user.leaf.nodes.container(tasks.size)
            ask = Ask(application, application.order, application.user, container, tasks, 0, [])
            ask.work = tasks.count * tasks.seconds
            application.asks.append(ask)
            self._want(ask, tasks.count)

    def _want(self, ask: Ask, count: int) -> None:
        application = ask.application
        if can_ever_run(ask.container, ask.user, application):
            want(ask, count)
        else:
            self._at(self.now + 1, self._abandon, application)

    def _start(self, ask: Ask, count: int) -> None:
        now, tasks, batches = self.now, ask.tasks, ask.batches
        want(ask, -count)
        if tasks and tasks.elastic:
            self._plan_elastic(ask, count)
        hold(ask, count)
        if batches and batches[-1].started == now:
            batches[-1].count += count
            return
        batches.append(batch := Batch(ask, count, now))
        if tasks is None:
            application = ask.application
            application.result.started = max(now, application.job.submitted)
            _end_master_request(application)
            self._next_stage(application)
        elif not tasks.elastic:
            self._at(now + (round(tasks.seconds) or 1), self._end_batch, batch)

    def _plan_elastic(self, ask: Ask, more: int) -> None:
        """Call it before the number of its containers changes."""
        ask.work -= ask.held * (self.now - ask.worked_until)
        ask.worked_until, ask.due = self.now, -1
        if ask.held + more:
            ask.due = self.now + max(1, round(ask.work / (ask.held + more)))
            self._at(ask.due, self._end_elastic, ask)

    def _end_elastic(self, ask: Ask) -> None:
        if ask.due == self.now and ask.held:
            self._drop(ask)
            self._end_tasks(ask)

    def _end_batch(self, batch: Batch) -> None:
        if batch.count:
            ask = batch.ask
            self._release(batch, batch.count)
            if not ask.held and not ask.wanted:
                self._end_tasks(ask)

    def _end_tasks(self, ask: Ask) -> None:
        application = ask.application
        ask.batches.clear()
        application.asks.remove(ask)
        application.open_tasks -= 1
        if not application.open_tasks:
            self._next_stage(application)

    def _next_stage(self, application: Application) -> None:
        job = application.job
        application.stage += 1
        if application.stage < len(job.stages):
            stage = [tasks for tasks in job.stages[application.stage] if tasks.count > 0]
            application.open_tasks = len(stage)
            for tasks in stage:
                if delay := round(tasks.delay):
                    self._at(self.now + delay, self._ask, (application, tasks))
                else:
                    self._ask((application, tasks))
            if not stage:
                self._next_stage(application)
        elif (tail := round(job.tail)) or application.result.started == self.now:
            self._at(self.now + (tail or 1), self._finish, application)
        else:
            self._finish(application)

    def _release(self, batch: Batch, count: int) -> None:
        batch.count -= count
        hold(batch.ask, -count)
        if self.polls:
            self.polls.charge(batch, count, self.now)

    def _drop(self, ask: Ask) -> None:
        if ask.wanted:
            want(ask, -ask.wanted)
        for batch in ask.batches:
            if batch.count:
                self._release(batch, batch.count)
        ask.batches.clear()

    def _finish(self, application: Application) -> None:
        if not application.has_ended:
            application.result.finished = max(self.now, application.job.submitted)
            self._abandon(application)

    def _abandon(self, application: Application) -> None:
        if application.has_ended:
            return
        application.has_ended = True
        for ask in filter(None, (*application.asks, application.master_ask)):
            self._drop(ask)
        application.asks, application.master_ask = [], None
        del self.open[application.order]
        _end_master_request(application)
        self.admission.remove(application)
        queue = application.queue
        if application.job.user not in queue.sharing.applications:
            self.queues.forget(queue, application.job.user)
        if not queue.applications and (seconds := seconds_kept(self.queues.tree, queue.settings)):
            queue.emptied = self.now
            self._at(self.now + seconds, self._delete, (queue, self.now))

    def _delete(self, emptied: tuple[QueueCounts, int]) -> None:
        queue, at = emptied
        if not queue.applications and queue.emptied == at:
            self.queues.delete(queue)

    def _plan_round(self, policy: preemption.Policy) -> None:
        self._round_is_due = True
        self._at(self.now + policy.interval - self.now % policy.interval, self._preempt, policy)

    def _preempt(self, policy: preemption.Policy) -> None:
        self._round_is_due, self._round_in_vain = False, self.now
        for root in self.queues.roots if self.policy else ():
            for batch, count in preemption.victims(root, policy, self.open.values(), self.now) if root.ready else ():
                self._round_in_vain, ask = None, batch.ask
                if not count:
                    continue
                if ask.tasks and ask.tasks.elastic:
                    self._plan_elastic(ask, -count)
                self._release(batch, count)
                want(ask, count)
                ask.application.result.preempted += count


def _end_master_request(application: Application) -> None:
    if application.master_is_counted:
        application.master_is_counted = False
        end_request(application.queue, application.job.user)
