"""Why an application waits, as facts that can be added up over polls, hours and queues."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

import msgspec

from queueadmin.core.document import Address, QueueId
from queueadmin.core.workloads.recording import RecordedApplication, Sample


class CauseCode(StrEnum):
    USER_LIMIT = "user-limit"
    MASTER_LIMIT = "master-limit"
    PARALLEL_LIMIT = "parallel-limit"
    CEILING = "ceiling"
    CLUSTER_FULL = "cluster-full"
    LABEL = "label"
    TOO_LARGE = "too-large"
    """A request that fits no node."""
    GANG = "gang"
    UNEXPLAINED = "unexplained"
    """Every limit was checked, and none was reached."""
    UNKNOWN = "unknown"
    """Some limit could not be checked."""


class Cause(msgspec.Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """It is stored by position, so a new field goes last."""

    code: CauseCode
    kind: str = ""
    """Which of the code's cases it is. Only the scheduler's package reads it."""
    partition: str = ""
    queue: str = ""
    """The queue that has the setting, which can be above the one that waits. Empty for a general setting."""
    setting: str = ""
    """Empty when no setting is to blame."""
    value: str = ""
    """What the setting was at that time, for people."""
    label: str = ""
    user: str = ""
    """Who was at a limit for each user or group."""
    holder: str = ""
    """A queue that held more than its guarantee of what was full."""
    gang: str = ""
    """How many members a waiting gang had placed, such as "2 of 3"."""

    @property
    def address(self) -> Address | None:
        return Address(self.partition, self.queue, self.setting) if self.setting else None

    @property
    def general(self) -> "Cause":
        """The same for every user, holder and gang."""
        return msgspec.structs.replace(self, user="", holder="", gang="")


UNSAMPLED = Cause(CauseCode.UNKNOWN, "unsampled")
"""Of a wait that no poll saw."""


class Wait(NamedTuple):
    application: RecordedApplication
    cause: Cause
    weight: float
    """The weights of one application add up to its `lost_share`."""


Moment = Sequence[tuple[RecordedApplication, Sample]]
"""Every unfinished application, with what one poll saw of it."""

Tally = dict[Cause, float]
"""Seconds of waiting."""

Blame = dict[Cause, float]
"""Parts of one wait, which add up to 1. Empty when nothing is to blame."""


def shared(blames: Sequence[Blame]) -> Blame:
    """Each gets an equal part."""
    if len(blames) == 1:
        return blames[0]
    together: Blame = {}
    for blame in blames:
        add(together, {cause: part / len(blames) for cause, part in blame.items()})
    return together


def lost_share(sample: Sample) -> float:
    """How much of its time an application loses: with a quarter of what it wants, it loses three quarters."""
    if not sample.asked_containers:
        return 0
    if sample.asked_mb:
        return sample.asked_mb / (sample.held_mb + sample.asked_mb)
    return sample.asked_containers / (sample.held_containers + sample.asked_containers)


def tally(waits: Iterable[Wait], seconds: float) -> dict[QueueId, Tally]:
    """By the queue in which they wait, for a poll that stands for this many seconds."""
    found: defaultdict[QueueId, Tally] = defaultdict(dict)
    for application, cause, weight in waits:
        causes = found[application.queue_id]
        causes[cause] = causes.get(cause, 0) + weight * seconds
    return dict(found)


def add(into: Tally, more: Mapping[Cause, float]) -> None:
    for cause, seconds in more.items():
        into[cause] = into.get(cause, 0) + seconds


def compact(causes: Mapping[Cause, float], most: int = 24) -> Tally:
    """The same seconds, where only the `most` largest causes still name their user and holder."""
    kept: Tally = {}
    for place, cause in enumerate(sorted(causes, key=causes.__getitem__, reverse=True)):
        add(kept, {cause if place < most else cause.general: causes[cause]})
    return kept
