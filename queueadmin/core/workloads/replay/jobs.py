"""What a replay takes and gives: jobs as they would run on any config, and how each of them fared in one run."""

from collections.abc import Callable
from typing import NamedTuple

import msgspec

from queueadmin.core.document import Document, QueueId
from queueadmin.core.workloads.recording import Sample, Size

Progress = Callable[[float], None]
"""Is told now and then how much of the work is done, from 0 to 1. It may raise to stop the work."""


class Tasks(msgspec.Struct, frozen=True, gc=False):
    """Equal containers or pods that a job asks for at once."""

    count: int
    size: Size
    seconds: float
    """How long each runs once it has started. One that is preempted starts again from nothing."""
    delay: float = 0
    """From the start of their stage until they are asked for."""
    elastic: bool = False
    """They share `count` times `seconds` of work, and all end when it is done. With fewer of them it takes longer."""


Stage = tuple[Tasks, ...]
"""It begins when the stage before it has ended, and ends with its last task."""


class Job(msgspec.Struct, frozen=True, kw_only=True, gc=False):
    """What an application needed, apart from what its queue let it have."""

    id: str
    user: str
    queue: str
    """The full path. The scheduler creates it if it is dynamic."""
    submitted: float
    master: Size | None = None
    stages: tuple[Stage, ...] = ()
    tail: float = 0
    """From the end of its last task until its own end."""
    until: float | None = None
    """When it ends at the latest, whatever it has done by then: it was killed, or it is a service."""
    started: float | None = None
    """Only for one that was running when the period began: it is not made to wait for its start again."""
    partition: str = ""
    label: str = ""
    master_label: str | None = None
    priority: int = 0
    groups: tuple[str, ...] | None = None
    gang: list[tuple[int, Size]] | None = None

    @property
    def queue_id(self) -> QueueId:
        return QueueId(self.partition, self.queue)

    @property
    def shortest(self) -> float:
        """The seconds that it takes if it never waits."""
        return self.tail + sum([max([each.delay + each.seconds for each in stage], default=0) for stage in self.stages])


class ConfigFrom(NamedTuple):
    """A config that is in force from a time on. The first of several also holds before its time."""

    since: float
    document: Document


class JobResult(msgspec.Struct, gc=False):
    started: float | None = None
    finished: float | None = None
    """None if it was rejected, or could never get what it asked for."""
    rejected: bool = False
    preempted: int = 0
    """Containers or pods."""
    samples: list[Sample] | None = None
    """What polls would have seen, if the run was asked for that."""
    memory_seconds: float = 0
    """Like `vcore_seconds`, only filled together with `samples`."""
    vcore_seconds: float = 0
    is_unknown: bool = False
    """The run was given up, because it would have taken too long."""


class NotModelled(NamedTuple):
    """Something in a config or a recording that a replay leaves out, and that would change its figures."""

    message: str
    queues: frozenset[QueueId] | None = None
    """These get no figures, and neither do the queues below them. None for all."""
