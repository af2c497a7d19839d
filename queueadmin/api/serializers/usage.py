"""What the Usage pages show."""

from datetime import datetime
from typing import Any, get_args

import msgspec
from rest_framework.fields import CharField, ChoiceField, IntegerField

from queueadmin.api.pagination import Pagination
from queueadmin.api.serializers.base import RecordSerializer, optional_text, positive_integer
from queueadmin.api.serializers.period import PeriodQuery
from queueadmin.core import units
from queueadmin.core.workloads.causes import CauseCode
from queueadmin.core.workloads.figures import ALL
from queueadmin.workloads.usage.history import Percentiles, RevisionMark, TopUser, UsageSpan
from queueadmin.workloads.usage.rows import QueueUsage
from queueadmin.workloads.usage.state import RecordingState
from queueadmin.workloads.usage.table import SORTS, Show, UsageHighlights
from queueadmin.workloads.usage.week import WeekHour


class UsageQuery(PeriodQuery):
    resource = CharField(max_length=256, default=units.MEMORY, help_text="Memory is in bytes, `vcore` in thousandths.")
    partition = optional_text(256)

    def get_fields(self) -> dict[str, Any]:
        about = "A node label. Empty for the unlabelled nodes, and `*` for all nodes."
        return {
            **super().get_fields(),
            "label": CharField(max_length=256, allow_blank=True, default=ALL, help_text=about),
        }


class UsageTableQuery(UsageQuery):
    sort = ChoiceField(list(SORTS), default="waiting")
    show = ChoiceField(get_args(Show), default="leaves")
    q = optional_text()
    page = positive_integer(default=1)
    page_size = IntegerField(min_value=1, max_value=Pagination.max_page_size, default=Pagination.page_size)


class QueueUsageQuery(UsageQuery):
    queue = CharField(trim_whitespace=False, help_text="Its name or full path. The queue need not exist any more.")


class UsageTableJson(msgspec.Struct):
    start: datetime
    end: datetime
    recording: RecordingState
    resources: list[str]
    labels: list[str]
    partitions: list[str]
    highlights: UsageHighlights
    count: int
    results: list[QueueUsage]


class UsageGap(msgspec.Struct):
    """In seconds since 1970."""

    start: float
    end: float


class QueueHistoryJson(msgspec.Struct):
    start: datetime
    end: datetime
    recording: RecordingState
    total: QueueUsage
    spans: list[UsageSpan]
    gaps: list[UsageGap]
    revisions: list[RevisionMark]
    until_start: Percentiles
    until_end: Percentiles
    week: list[WeekHour]
    users: list[TopUser]


class WaitingQueue(msgspec.Struct):
    """`since` is when the longest unbroken wait of one application began. `users` counts applications."""

    partition: str
    queue: str
    applications: int
    unstarted: int
    since: datetime
    pending: dict[str, float]
    users: dict[str, int]
    main_cause: CauseCode | None


class WaitingNowJson(msgspec.Struct):
    """An empty list means that nobody waits only while the state is `recording`."""

    recording: RecordingState
    results: list[WaitingQueue]


class UsageTableOut(RecordSerializer):
    record = UsageTableJson


class UsageHistoryOut(RecordSerializer):
    record = QueueHistoryJson


class WaitingNowOut(RecordSerializer):
    record = WaitingNowJson
