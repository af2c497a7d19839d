"""A prediction's table and charts."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import starmap
from operator import attrgetter
from typing import NamedTuple

from queueadmin.core.document import QueueId
from queueadmin.core.workloads.replay import wording
from queueadmin.core.workloads.replay.prediction import Prediction, QueuePrediction, Series
from queueadmin.web.charts import Chart, Line, Look, Unit
from queueadmin.workloads.record import as_time

FIRST_ROWS = 8
MOST_ROWS = 200


class Row(NamedTuple):
    name: str
    of: QueuePrediction
    rejected: int
    never_finished: int
    """Like `rejected`: how many more than before."""

    @property
    def rejected_by_live(self) -> int:
        """Jobs that ran under an earlier config, such as those of a queue that has been removed since."""
        old, new = self.of.before, self.of.predicted
        return min(old.rejected, new.rejected) - self.of.recorded.rejected if old and new else 0

    @property
    def is_quiet(self) -> bool:
        """Is there nothing in it for a reviewer to see?"""
        old, new = self.of.before, self.of.predicted
        if not (old and new) or self.of.moved:
            return False
        counts = attrgetter("jobs", "rejected", "never_finished", "preempted")
        times = attrgetter("mean_wait_seconds", "mean_total_seconds", "p95_total_seconds")
        pairs = (pair for pair in zip(times(old), times(new), strict=True) if None not in pair)
        return counts(old) == counts(new) and not any(starmap(wording.is_noticeable, pairs))


@dataclass
class Shown:
    prediction: Prediction
    after: str
    """What the second line of a chart is called."""

    @property
    def times(self) -> list[datetime]:
        return list(map(as_time, self.prediction.period))

    @cached_property
    def rows(self) -> list[Row]:
        queues = self.prediction.queues
        rows = (Row(str(QueueId(each.partition, each.queue)), each, *wording.newly(each)) for each in queues)
        return sorted(rows, key=lambda row: (row.is_quiet, not row.of.predicted))[:MOST_ROWS]

    @property
    def first_rows(self) -> list[Row]:
        return [row for row in self.rows[:FIRST_ROWS] if not row.is_quiet]

    @property
    def more_rows(self) -> list[Row]:
        return self.rows[len(self.first_rows) :]

    @property
    def tone(self) -> str:
        return "bad" if any(row.rejected or row.never_finished for row in self.rows) else ""

    @property
    def match(self) -> str:
        return wording.match_sentence(self.prediction.match) if self.prediction.match else ""

    @property
    def really(self) -> str:
        """The Usage pages show the recorded times. Without this, a reader would take one of the two for wrong."""
        # Where jobs drop out, the times before are only of those that stay, and differ for that reason.
        same_jobs = (row for row in self.first_rows if not (row.rejected or row.never_finished))
        for row in () if self.prediction.what_if.load else same_jobs:
            real, live = (each and each.mean_total_seconds for each in (row.of.recorded, row.of.before))
            if isinstance(real, float) and isinstance(live, float) and wording.is_noticeable(real, live):
                return (
                    "The live config did not run for the whole period, so its times are from a replay too. "
                    f"{row.name}'s jobs really took {wording.duration(real)}."
                )
        return ""

    @property
    def charts(self) -> list[Chart]:
        """Of the queue that gains most and the one that loses most. If none does, of all queues together."""
        firsts: dict[bool, Chart] = {}
        for row in self.rows:
            if row.of.series and (times := wording.times(row.of)) and (times[1] > times[0]) not in firsts:
                firsts[times[1] > times[0]] = self._chart(row.name, row.of.series)
        whole = self.prediction.series
        return list(firsts.values()) or ([self._chart("all queues", whole)] if whole else [])

    def _chart(self, name: str, series: Series) -> Chart:
        (start, end), step = self.prediction.period, self.prediction.step_seconds
        return Chart(
            title=f"Jobs waiting or running in {name}",
            unit=Unit.NUMBER,
            edges=[min(end, start + step * number) for number in range(len(series.before) + 1)],
            lines=[
                Line("Live config", list(series.before), Look.AREA, "grey"),
                Line(self.after, list(series.predicted), Look.LINE, "blue"),
            ],
        )
