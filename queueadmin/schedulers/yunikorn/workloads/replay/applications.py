"""An application during a replay: the pods that it will ask for, those that wait, and those that run."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

from queueadmin.core.workloads.replay.jobs import Job, JobResult
from queueadmin.schedulers.yunikorn.workloads.replay.amounts import Packing, Request
from queueadmin.schedulers.yunikorn.workloads.replay.inputs.jobs import LaterTasks
from queueadmin.schedulers.yunikorn.workloads.replay.nodes import Node
from queueadmin.schedulers.yunikorn.workloads.replay.queues import Limit, Queue


class Role(Enum):
    TASK = auto()
    DRIVER = auto()
    PLACEHOLDER = auto()


class Batch(NamedTuple):
    """Equal pods that are asked for together, a delay after so many of the application's tasks have ended."""

    after: int
    delay: float
    request: Request
    lengths: list[float]
    elastic: bool


def batches(job: Job, packing: Packing) -> list[Batch]:
    """The last to be asked for comes first."""
    found: list[Batch] = []
    earlier = 0
    for stage in job.stages:
        size = when = None
        for tasks in stage:
            after = earlier + tasks.after if isinstance(tasks, LaterTasks) else earlier
            if when == (after, tasks.delay) and tasks.size == size and not tasks.elastic:
                found[-1].lengths.extend([tasks.seconds] * tasks.count)
            elif tasks.count:
                request = packing.request(tasks.size)
                found.append(Batch(after, tasks.delay, request, [tasks.seconds] * tasks.count, tasks.elastic))
                size, when = None if tasks.elastic else tasks.size, (after, tasks.delay)
        earlier += sum([tasks.count for tasks in stage])
    return sorted(found, key=lambda batch: batch.after)[::-1]


class Application:
    __slots__ = (
        *("admitted", "asks", "batches", "counted", "driven", "ended", "held", "job", "leaf", "limits", "number"),
        *("over", "placeholders", "pods", "result", "tasks", "unplaced"),
    )

    def __init__(self, number: int, job: Job, result: JobResult, leaf: Queue, limits: tuple[Limit, ...]) -> None:
        self.number, self.job, self.result, self.leaf, self.limits = number, job, result, leaf, limits
        self.batches: list[Batch] = []
        self.tasks = self.ended = 0
        self.asks: dict[Ask, None] = {}
        self.pods: dict[Pod, None] = {}
        self.placeholders: dict[Pod, None] = {}
        self.unplaced = 0
        """How many placeholders it still needs before it asks for its own pods."""
        self.held = 0
        self.admitted = job.started is not None
        """Once it has had a pod, no limit on running applications holds it back."""
        self.counted = False
        """It counts as running, except while it neither has nor asks for a pod."""
        self.driven = False
        """Whether its driver has started. One that is made again after a preemption does not begin anew."""
        self.over = False


class SharedWork:
    """Of elastic tasks. It is done sooner the more of them run, and then they all end."""

    __slots__ = ("count", "due", "left", "running", "since")

    def __init__(self, lengths: Sequence[float]) -> None:
        self.count, self.left = len(lengths), sum(lengths)
        self.running, self.since = 0, 0.0
        self.due: float | None = None

    def change(self, now: float, pods: int) -> None:
        self.left -= self.running * (now - self.since)
        self.running, self.since = self.running + pods, now
        self.due = now + max(0, self.left) / self.running if self.running else None


class Ask:
    """Equal pods that wait. One for which a node is reserved has an Ask of its own."""

    __slots__ = ("application", "asked", "lengths", "line", "node", "order", "preempted", "request", "role", "work")

    def __init__(
        self,
        application: Application,
        request: Request,
        lengths: list[float],
        asked: float,
        role: Role,
        work: SharedWork | None = None,
    ) -> None:
        self.application, self.request, self.asked, self.role, self.work = application, request, asked, role, work
        self.lengths = lengths
        """How long each will run. The next to start is the last."""
        self.order: tuple[Any, ...] = ()
        self.line: object = None
        self.node: Node | None = None
        self.preempted = False
        """A pod preempts others only once."""


class Pod:
    __slots__ = ("ask", "node", "request", "seconds", "started")

    def __init__(self, ask: Ask, node: Node, started: float, seconds: float) -> None:
        self.ask, self.request, self.node, self.started, self.seconds = ask, ask.request, node, started, seconds
