"""Why a queue's applications waited."""

from datetime import datetime
from typing import Any

import msgspec

from queueadmin.api.serializers.base import RecordSerializer
from queueadmin.api.serializers.usage import QueueUsageQuery, UsageGap
from queueadmin.core.workloads.explanation import CauseJson
from queueadmin.workloads.usage.state import RecordingState


class CausesQuery(QueueUsageQuery):
    def get_fields(self) -> dict[str, Any]:
        return {name: field for name, field in super().get_fields().items() if name != "resource"}


class CausesJson(msgspec.Struct):
    """`causes` are those of the period, and `now` those of the last poll, whatever the label. The largest is first."""

    start: datetime
    end: datetime
    recording: RecordingState
    gaps: list[UsageGap]
    waiting_seconds: float
    causes: list[CauseJson]
    now: list[CauseJson]


class CausesOut(RecordSerializer):
    record = CausesJson
