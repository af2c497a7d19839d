"""What the search found. It is plain data, which msgspec can store."""

from enum import StrEnum

import msgspec

from queueadmin.core.document import Address, Document, Put, QueueId, Value
from queueadmin.core.workloads.recording import Period
from queueadmin.core.workloads.replay.prediction import Match


class Goal(StrEnum):
    FIX_WAITING = "fix-waiting"
    RIGHT_SIZE = "right-size"


class Result(StrEnum):
    OPTIONS = "options"
    NOTHING_TO_FIX = "nothing-to-fix"
    """Nothing waits, or the shares already fit."""
    NO_CONFIG_HELPS = "no-config-helps"
    WITHHELD = "withheld"
    """The replay cannot be trusted, so there is no figure."""


class Effect(msgspec.Struct, frozen=True, kw_only=True):
    """On the jobs of one leaf. Times are means, from the submission to the end."""

    partition: str
    queue: str
    jobs: int
    before_seconds: float
    predicted_seconds: float

    @property
    def queue_id(self) -> QueueId:
        return QueueId(self.partition, self.queue)

    @property
    def saved(self) -> float:
        """By all its jobs together. It is negative for a loss."""
        return (self.before_seconds - self.predicted_seconds) * self.jobs


class Sized(msgspec.Struct, frozen=True, kw_only=True):
    """A guarantee that changes, beside what the queue's jobs needed. Amounts are in the units of `Resources`."""

    partition: str
    queue: str
    label: str
    resource: str
    mean_need: int
    busy_need: int
    before: int
    proposed: int


class EditedSetting(msgspec.Struct, frozen=True):
    partition: str
    queue: str
    key: str
    old: Value | None
    new: Value | None


class Option(msgspec.Struct, frozen=True, kw_only=True):
    title: str
    summary: str
    """Who gains and who pays."""
    edits: list[str]
    gains: list[Effect]
    """The largest first, as in `pays`."""
    pays: list[Effect]
    warnings: list[str]
    """What a review of it would warn about."""
    settings: list[EditedSetting]
    checksum: str
    """Of the config that it gives. The config itself is not kept, because its text may have to be hidden later."""
    sizes: list[Sized] = []
    """Only for right-sizing."""

    @property
    def is_net_loss(self) -> bool:
        return sum(each.saved for each in (*self.gains, *self.pays)) < 0

    def applied_to(self, live: Document) -> Document:
        return with_settings(live, self.settings)


def with_settings(live: Document, settings: list[EditedSetting]) -> Document:
    return live.edit([Put(Address(each.partition, each.queue, each.key), each.new) for each in settings])


class MoreNodes(msgspec.Struct, frozen=True, kw_only=True):
    """With the live config. The nodes are of the most common size."""

    count: int
    label: str
    before_seconds: float
    predicted_seconds: float
    summary: str


class Advice(msgspec.Struct, frozen=True, kw_only=True):
    goal: Goal
    result: Result
    summary: str
    partition: str
    queue: str
    """Empty if none was named and none could be chosen."""
    period: Period
    options: list[Option] = []
    """At most three. The first is the one to take if none is chosen."""
    nodes: MoreNodes | None = None
    notes: list[str] = []
    """What limited the search, and what has no figure."""
    match: Match | None = None
    replays: int = 0

    @property
    def queue_id(self) -> QueueId:
        return QueueId(self.partition, self.queue)
