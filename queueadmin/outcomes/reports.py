"""What is stored for good about a change: its prediction, and each look at what happened. Only add to these types."""

from datetime import datetime

import msgspec

from queueadmin.core.document import QueueId
from queueadmin.outcomes.measure import MeasuredQueue


class PredictedQueue(msgspec.Struct):
    """Times are means from submission to end."""

    partition: str
    queue: str
    before_seconds: float | None
    predicted_seconds: float | None
    stopped: int
    """Jobs that would be rejected or never finish, and that ran before."""
    moved_to: list[str]

    @property
    def factor(self) -> float:
        return self.predicted_seconds / self.before_seconds if self.predicted_seconds and self.before_seconds else 1


class KeptPrediction(msgspec.Struct):
    made: datetime
    version: int
    summary: str
    queues: list[PredictedQueue]
    """Those that had a figure."""

    def by_queue(self) -> dict[QueueId, list[PredictedQueue]]:
        """By the queues in which their jobs run after the change. A queue's own entry comes first."""
        found = {QueueId(each.partition, each.queue): [each] for each in self.queues}
        for each in self.queues:
            for path in each.moved_to:
                found.setdefault(QueueId(each.partition, path), []).append(each)
        return found


class OutcomeCheck(msgspec.Struct, kw_only=True):
    """What happened in the first `days` after the change went live, or until it was undone."""

    days: int
    start: datetime
    end: datetime
    summary: str
    hurt: bool = False
    undone: bool = False
    """Whether the period ends early, because the change was undone."""
    caveats: list[str] = []
    """What makes the comparison less certain."""
    match: str = ""
    """How well a replay of what really ran matches the recording."""
    queues: list[MeasuredQueue] = []
    """Those that were hurt come first, and then those that changed most. At most 200."""
