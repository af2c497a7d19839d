"""What can be asked of a replay. The child process imports this, so it uses no Django."""

from collections.abc import Mapping
from typing import Any, ClassVar, Generic, TypeVar

import msgspec
from msgspec.structs import replace

from queueadmin.core import paths
from queueadmin.core.diff import DiffStatus, diff
from queueadmin.core.document import Document, QueueId
from queueadmin.core.wording import listing
from queueadmin.core.workloads.recording import Period
from queueadmin.core.workloads.replay.jobs import Progress
from queueadmin.core.workloads.replay.predict import prediction_of
from queueadmin.core.workloads.replay.prediction import Prediction, WhatIf
from queueadmin.core.workloads.replay.replayer import AS_IT_WAS, Replayer

A = TypeVar("A")
DAY = 86_400


class Window(msgspec.Struct, frozen=True):
    """A fixed period, or else the last days before the moment at which the work begins."""

    days: int = 7
    fixed: Period | None = None

    def at(self, now: float) -> Period:
        return self.fixed or Period(now - self.days * DAY, now)


LAST_WEEK = Window()


class Question(msgspec.Struct, Generic[A], frozen=True):
    """Its fields are all that its answer depends on, besides the cluster and the period."""

    answer_type: ClassVar[Any]

    def configs(self) -> tuple[str, ...]:
        """The checksums of the configs that it needs."""
        raise NotImplementedError

    def answer(self, replayer: Replayer, documents: Mapping[str, Document], progress: Progress) -> A:
        """Raises BadEdit if it has none."""
        raise NotImplementedError


class Compare(Question[Prediction], frozen=True):
    live: str
    proposed: str
    what_if: WhatIf = AS_IT_WAS

    answer_type: ClassVar[Any] = Prediction

    def configs(self) -> tuple[str, ...]:
        return self.live, self.proposed

    def answer(self, replayer: Replayer, documents: Mapping[str, Document], progress: Progress) -> Prediction:
        live, proposed = documents[self.live], documents[self.proposed]
        prediction = prediction_of(replayer, live, proposed, self.what_if, progress)
        busy = {QueueId(queue.partition, path) for queue in replayer.recorded for path in paths.upwards(queue.path)}
        edited = (each.queue for each in diff(live, proposed) if each.status == DiffStatus.CHANGED and each.queue.path)
        if prediction.withheld or not (idle := [str(queue) for queue in edited if queue not in busy]):
            return prediction
        # Otherwise "about as long as before" would read as if the edit had been tried.
        return replace(prediction, summary=f"{prediction.summary} No job ran in {listing(idle, 3)} in this period.")
