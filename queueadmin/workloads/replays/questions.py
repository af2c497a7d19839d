"""What can be asked of a replay. The child process imports this, so it uses no Django."""

from collections.abc import Mapping
from typing import Any, ClassVar, Generic, TypeVar

import msgspec

from queueadmin.core.document import Document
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
        return prediction_of(replayer, documents[self.live], documents[self.proposed], self.what_if, progress)
