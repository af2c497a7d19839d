"""What a change would have done to the jobs of a period. It is plain data, which msgspec can store."""

from enum import StrEnum

import msgspec

from queueadmin.core.workloads.recording import Period


class NodeChange(msgspec.Struct, frozen=True, omit_defaults=True):
    count: int
    """Nodes to add, or to remove if negative. They are of the most common size in the label or partition."""
    label: str = ""
    partition: str = ""


class LoadChange(msgspec.Struct, frozen=True, omit_defaults=True):
    queue: str
    """It covers the queues below it."""
    factor: float
    """With 2, there are twice as many jobs."""
    partition: str = ""


class WhatIf(msgspec.Struct, frozen=True, omit_defaults=True):
    nodes: NodeChange | None = None
    load: LoadChange | None = None

    def __bool__(self) -> bool:
        return bool(self.nodes or self.load)


class Figures(msgspec.Struct, frozen=True, kw_only=True):
    """Times are from the submission. They are of the jobs that began and ended in the period, and None without any."""

    jobs: int
    mean_wait_seconds: float | None
    """Until the master or the first pod starts."""
    mean_total_seconds: float | None
    median_wait_seconds: float | None
    median_total_seconds: float | None
    p95_wait_seconds: float | None
    p95_total_seconds: float | None
    preempted: int
    """Containers or pods."""
    rejected: int
    never_finished: int
    """Jobs that could never get what they ask for."""


class Quality(StrEnum):
    GOOD = "good"
    FAIR = "fair"
    POOR = "poor"


class Match(msgspec.Struct, frozen=True, kw_only=True):
    """How well a replay of the configs that really ran gives back the recording."""

    quality: Quality
    close_share: float
    """Of the jobs, from 0 to 1: those whose replayed total time is close to the recorded one."""
    recorded_mean_seconds: float
    replayed_mean_seconds: float


class Move(msgspec.Struct, frozen=True):
    queue: str
    jobs: int


class Series(msgspec.Struct, frozen=True):
    """For each step of the period, the mean number of jobs that were submitted and had not ended."""

    before: list[float]
    predicted: list[float]


class QueuePrediction(msgspec.Struct, frozen=True, kw_only=True):
    """Of the jobs that were recorded in one queue, wherever the change sends them."""

    queue: str
    partition: str
    recorded: Figures
    before: Figures | None
    """Under the live config. Its times are of the same jobs as those of `predicted`."""
    predicted: Figures | None
    """None, like `before` and `series`, where `withheld` says why."""
    withheld: str
    match: Match | None
    moved: list[Move]
    """Where the change sends some of its jobs."""
    series: Series | None


class UserLoss(msgspec.Struct, frozen=True, kw_only=True):
    user: str
    jobs: int
    before_seconds: float
    """The mean total time. It is 0 if none of the jobs both began and ended in the period."""
    predicted_seconds: float
    stopped: int
    """Jobs that ran before, and that would be rejected or never finish."""


class Prediction(msgspec.Struct, frozen=True, kw_only=True):
    summary: str
    """The answer in a sentence, or why there is none."""
    period: Period
    jobs: int
    what_if: WhatIf
    withheld: str
    """Why no queue has a figure. Empty if some have."""
    match: Match | None
    queues: list[QueuePrediction]
    """Those that change most come first."""
    losers: list[UserLoss]
    """The few users who lose most, the worst first."""
    step_seconds: float
    """Of every series. The first step begins with the period."""
    series: Series | None
    """Of all queues that have figures."""
    cannot_know: list[str]
