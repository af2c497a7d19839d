"""Advice as a question for the worker. The child process imports this, so it uses no Django."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, ClassVar

from queueadmin.core.document import Document, QueueId
from queueadmin.core.house_rules.rule import RuleSet
from queueadmin.core.workloads.advice.advice import Advice, Goal
from queueadmin.core.workloads.advice.fix_waiting import fix_waiting
from queueadmin.core.workloads.advice.right_size import right_size
from queueadmin.core.workloads.advice.trials import Bench, blocked_by
from queueadmin.core.workloads.replay.jobs import Progress
from queueadmin.core.workloads.replay.replayer import Replayer
from queueadmin.workloads.replays.questions import Question


class Advise(Question[Advice], frozen=True):
    live: str
    goal: Goal
    queue: QueueId
    """With no path, the waiting is fixed where there is most."""
    locked: tuple[QueueId, ...]
    rules: RuleSet
    """With only those exceptions that have not expired."""
    owned: tuple[QueueId, ...]

    answer_type: ClassVar[Any] = Advice

    def configs(self) -> tuple[str, ...]:
        return (self.live,)

    def answer(self, replayer: Replayer, documents: Mapping[str, Document], progress: Progress) -> Advice:
        forbidden = blocked_by(self.rules, datetime.now(UTC), frozenset(self.owned))
        bench = Bench(replayer, documents[self.live], forbidden, progress)
        if self.goal is Goal.RIGHT_SIZE:
            return right_size(bench, self.queue, self.locked)
        return fix_waiting(bench, self.queue if self.queue.path else None)
