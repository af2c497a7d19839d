"""A prediction's table and charts."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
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
        queues = self.prediction.queues[:MOST_ROWS]
        return [Row(str(QueueId(each.partition, each.queue)), each, *wording.newly(each)) for each in queues]

    @property
    def first_rows(self) -> list[Row]:
        return self.rows[:FIRST_ROWS]

    @property
    def more_rows(self) -> list[Row]:
        return self.rows[FIRST_ROWS:]

    @property
    def tone(self) -> str:
        return "bad" if any(row.rejected or row.never_finished for row in self.rows) else ""

    @property
    def match(self) -> str:
        return wording.match_sentence(self.prediction.match) if self.prediction.match else ""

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
