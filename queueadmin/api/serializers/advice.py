"""Advice for a queue."""

from datetime import datetime
from typing import Any, Literal

import msgspec
from rest_framework.fields import CharField, ChoiceField, ListField

from queueadmin.api.serializers.base import RecordSerializer, optional_text
from queueadmin.api.serializers.period import PeriodQuery
from queueadmin.core.workloads.advice.advice import Goal, MoreNodes, Option, Result
from queueadmin.core.workloads.replay.prediction import Match
from queueadmin.workloads.replays.periods import TITLES


class AdviceQuery(PeriodQuery):
    goal = ChoiceField([(goal.value, goal.value) for goal in Goal], default=Goal.FIX_WAITING.value)
    period = ChoiceField(list(TITLES.items()), default="week", help_text="Ignored if `from` is given.")
    queue = CharField(
        max_length=1000,
        allow_blank=True,
        default="",
        help_text="Its name or full path. By default the queue that waited most, or root for `right-size`.",
    )
    partition = optional_text(256)
    lock = ListField(child=CharField(max_length=1000), default=list, help_text="Queues that keep their guarantee.")


class AdviceDraftIn(AdviceQuery):
    def get_fields(self) -> dict[str, Any]:
        return {**super().get_fields(), "checksum": CharField(max_length=64, help_text="That of the chosen option.")}


class AdviceAnswer(msgspec.Struct):
    """`summary` is the answer in a sentence. Each of the `options` says who gains and who pays."""

    result: Result
    summary: str
    partition: str
    queue: str
    start: datetime
    end: datetime
    shortened: str
    options: list[Option]
    nodes: MoreNodes | None
    notes: list[str]
    match: Match | None


class AdviceJson(msgspec.Struct):
    """Ask again while it is `waiting` or `running`. Until then, `advice` is empty or is from less history."""

    state: Literal["none", "waiting", "running", "done", "failed"]
    reason: str = ""
    progress: float = 0
    advice: AdviceAnswer | None = None


class AdviceOut(RecordSerializer):
    record = AdviceJson
