"""How much longer a change makes the jobs of each queue wait, by a replay."""

from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from queueadmin.core import paths, units
from queueadmin.core.document import QueueId
from queueadmin.core.house_rules.breaches import Fault
from queueadmin.core.house_rules.rule import Rule
from queueadmin.core.house_rules.validate import wait_factor
from queueadmin.core.wording import counted
from queueadmin.core.workloads.replay.prediction import Prediction, QueuePrediction
from queueadmin.core.workloads.replay.wording import newly


class QueueWaits(msgspec.Struct, frozen=True, omit_defaults=True):
    partition: str
    queue: str
    to_start: tuple[float, float] | None = None
    """The mean seconds before and after, if they grow."""
    to_finish: tuple[float, float] | None = None
    stopped: int = 0
    """Jobs that ran before, and that would be rejected or never finish."""
    withheld: str = ""
    """Why it has no figures."""


class Waits(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a rule needs of a replay. It is stored, so only add to it."""

    queues: tuple[QueueWaits, ...] = ()
    """Only those that lose something, or have no figures."""
    withheld: str = ""
    """Why no queue has figures."""
    awaited: bool = False
    """Whether the replay is still to come."""

    @property
    def complete(self) -> bool:
        return not (self.awaited or self.withheld or any(each.withheld for each in self.queues))

    def filled_from(self, later: "Waits") -> "Waits":
        """A later replay gives only the missing figures, so a queue that has passed stays so."""
        if self.withheld or later.withheld:
            return later if self.withheld else self
        found = {(each.partition, each.queue): each for each in later.queues}
        queues = (found.get((each.partition, each.queue)) if each.withheld else each for each in self.queues)
        return replace(self, queues=tuple(filter(None, queues)))


def waits_of(prediction: Prediction) -> Waits:
    if prediction.withheld:
        return Waits(withheld=prediction.withheld)
    found = map(_of_queue, prediction.queues)
    return Waits(tuple(each for each in found if each != QueueWaits(each.partition, each.queue)))


def _of_queue(queue: QueuePrediction) -> QueueWaits:
    old, new = queue.before, queue.predicted
    if old is None or new is None:
        return QueueWaits(queue.partition, queue.queue, withheld=queue.withheld)
    to_start = _growth(old.mean_wait_seconds, new.mean_wait_seconds)
    to_finish = _growth(old.mean_total_seconds, new.mean_total_seconds)
    return QueueWaits(queue.partition, queue.queue, to_start, to_finish, sum(newly(queue)))


def _growth(old: float | None, new: float | None) -> tuple[float, float] | None:
    return (old, new) if old is not None and new is not None and new > old else None


def longer_waits(rule: Rule, waits: Waits, tops: list[QueueId]) -> Iterator[Fault]:
    """It covers the paths within `tops`, because an auto-created queue is in no config.

    A job also waits after it has started. Its work stays the same, so if its whole time doubles, its waits do too.
    """
    if waits.awaited:
        yield Fault(None, "", "is not replayed yet", certain=False)
    if waits.withheld:
        yield Fault(None, "", _unknown(waits.withheld), certain=False)
    factor = wait_factor(rule)
    for each in waits.queues:
        if not any(top.partition == each.partition and paths.is_within(each.queue, top.path) for top in tops):
            continue
        queue = QueueId(each.partition, each.queue)
        if each.withheld:
            yield Fault(queue, "", _unknown(each.withheld), certain=False)
        if each.stopped:
            yield Fault(queue, "stopped", f"would have {counted(each.stopped, 'job')} rejected or never finished")
        for what, (old, new) in (("start", each.to_start or (0, 0)), ("finish", each.to_finish or (0, 0))):
            if new >= factor * old and new - old > rule.ignore_seconds:
                times = f"{units.duration(new)} instead of {units.duration(old)}"
                yield Fault(queue, what, f"would need {times} to {what} a job")


def _unknown(why: str) -> str:
    return f"has no figure from a replay. {why.removesuffix('.')}"
