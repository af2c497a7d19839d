"""Replays of a change or a what-if, and the outcome of a change."""

from datetime import datetime
from typing import Any, Literal

import msgspec
from rest_framework.fields import CharField, ChoiceField, FloatField, IntegerField

from queueadmin.api.serializers.base import RecordSerializer, optional_text
from queueadmin.api.serializers.period import PeriodQuery
from queueadmin.core.workloads.replay.prediction import Match, QueuePrediction, Series, UserLoss
from queueadmin.core.workloads.replay.what_if import MOST_FACTOR, MOST_NODES
from queueadmin.outcomes.queries import ChangeOutcome
from queueadmin.workloads.replays.periods import TITLES


class ReplayQuery(PeriodQuery):
    period = ChoiceField(list(TITLES.items()), default="week", help_text="Ignored if `from` is given.")
    nodes = IntegerField(
        min_value=-MOST_NODES,
        max_value=MOST_NODES,
        default=0,
        help_text="What if: nodes to add, or to remove if negative.",
    )
    queue = CharField(
        max_length=1000, allow_blank=True, default="", help_text="What if: the queue whose load is scaled."
    )
    factor = FloatField(min_value=0, max_value=MOST_FACTOR, required=False, help_text="With 2, it has twice the jobs.")
    partition = optional_text(256)

    def get_fields(self) -> dict[str, Any]:
        label = CharField(max_length=256, allow_blank=True, default="", help_text="The label of those nodes.")
        return {**super().get_fields(), "label": label}


class ReplayResult(msgspec.Struct):
    """`summary` is the answer in a sentence. If `withheld` is not empty, it says why no queue has a figure."""

    summary: str
    withheld: str
    start: datetime
    end: datetime
    shortened: str
    made: datetime
    jobs: int
    match: Match | None
    queues: list[QueuePrediction]
    losers: list[UserLoss]
    step_seconds: float
    series: Series | None
    cannot_know: list[str]


class ReplayJson(msgspec.Struct):
    """Ask again while it is `waiting` or `running`. Until then, `result` is empty or is an earlier one."""

    state: Literal["none", "waiting", "running", "done", "failed"]
    reason: str = ""
    progress: float = 0
    too_large: bool = False
    result: ReplayResult | None = None


class ReplayOut(RecordSerializer):
    record = ReplayJson


class ChangeOutcomeOut(RecordSerializer):
    record = ChangeOutcome
