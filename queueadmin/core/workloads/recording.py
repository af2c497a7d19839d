"""A recording: the applications of a period, as the polls saw them. It is the same for every scheduler.

Times are seconds: since 1970 on the server, and from any start in a file. Memory is in MB, and cores can be fractions.
Any other resource is counted as the scheduler counts it. An application's name is never kept.
"""

from enum import StrEnum
from typing import NamedTuple

import msgspec

from queueadmin.core.document import QueueId


class Period(NamedTuple):
    start: float
    end: float


class Size(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    memory_mb: float
    vcores: float
    other: dict[str, int] | None = None


class Sample(msgspec.Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """What one poll saw of one application. Of several equal samples in a row, the first and the last are enough."""

    at: float
    held_mb: float
    held_vcores: float
    held_containers: int
    """With the master. On YuniKorn: pods, with the placeholders of a gang."""
    asked_mb: float
    asked_vcores: float
    asked_containers: int
    """Asked for and not yet given. This includes a master that has not started."""
    held_other: dict[str, int] | None = None
    asked_other: dict[str, int] | None = None
    reason: str = ""
    """Why it waits, where the scheduler tells: a short code that only that scheduler's package reads."""


class Pod(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """Equal pods of one application, where the scheduler reports their exact times."""

    size: Size
    asked: float
    started: float | None
    ended: float | None
    count: int = 1
    placeholder: bool = False
    preempted: bool = False


class Outcome(StrEnum):
    FINISHED = "finished"
    FAILED = "failed"
    KILLED = "killed"
    REJECTED = "rejected"
    LOST = "lost"
    """The scheduler forgot it before a poll saw its end. It ends at the last poll that saw it."""


class RecordedApplication(msgspec.Struct, kw_only=True, omit_defaults=True, gc=False):
    id: str
    user: str
    queue: str
    """The full path. For a rejected application, what it asked for."""
    submitted: float
    started: float | None = None
    """When its master or first pod started. None if it has not, or if nobody saw it."""
    finished: float | None = None
    master: Size | None = None
    """None on YuniKorn, and where no poll saw it."""
    memory_seconds: float = 0
    vcore_seconds: float = 0
    preempted_containers: int = 0
    samples: list[Sample] = []
    """Oldest first. Empty for an application that began and ended between two polls."""
    outcome: Outcome | None = None
    """None while it runs, and in a file that does not say."""
    other_seconds: dict[str, float] | None = None
    partition: str = ""
    """YuniKorn's partition."""
    label: str = ""
    """The node label of its containers."""
    master_label: str | None = None
    """Only where it differs from `label`."""
    priority: int = 0
    groups: tuple[str, ...] | None = None
    """The user's groups, primary first. None when unknown."""
    asked_queue: str | None = None
    """The queue that it named, or "" if it named none. None when unknown."""
    namespace: str = ""
    gang: list[tuple[int, Size]] | None = None
    """For each task group of a gang: how many members it has, and their size."""
    pods: list[Pod] | None = None
    rejection: str = ""
    """Why it was rejected, as a code. The scheduler's message is not kept, because it can hold the name."""

    @property
    def queue_id(self) -> QueueId:
        return QueueId(self.partition, self.queue)


class Recording(msgspec.Struct, kw_only=True):
    applications: list[RecordedApplication]
    """In the order of their submission. Some may have begun before the period, or not have ended in it."""
    period: Period
    poll_seconds: float
    """The usual time between two polls. What a sample shows began at most this long before it."""
    gaps: tuple[Period, ...] = ()
    """When nothing was seen. That is not the same as nothing running."""
    cannot_show: tuple[str, ...] = ()
    """What its source does not report, a sentence each."""


class WorkloadReport(msgspec.Struct, kw_only=True):
    """What one poll of a scheduler adds to its recording."""

    at: float
    applications: list[RecordedApplication]
    """Every unfinished application, each with one sample, and those that ended since the cursor that was given.

    Totals and pods are complete as far as the scheduler still knows them. An ended application may be reported again.
    """
    cursor: bytes
    """To give to the next poll. Only the connector reads it."""
    missed: tuple[Period, ...] = ()
    """When applications may have ended that the scheduler no longer lists."""
    cannot_show: tuple[str, ...] = ()
