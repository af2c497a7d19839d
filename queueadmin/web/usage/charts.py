"""A queue's history as charts."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from django.urls import reverse
from django.utils.text import Truncator

from queueadmin import clock
from queueadmin.core import units
from queueadmin.web.charts import Chart, Line, Look, Mark, Unit
from queueadmin.workloads.usage.history import QueueHistory


@dataclass
class QueueCharts:
    """Each is None if it has nothing to draw."""

    history: QueueHistory
    link: str = ""
    """The page that shows the days of a zoom."""

    def use(self) -> Chart | None:
        lines = [
            Line("Peak", self._amounts("peak"), Look.PALE, "blue"),
            Line("Mean", self._amounts("used"), Look.AREA, "blue"),
            Line("Guarantee", self._amounts("guarantee"), Look.LINE, "ink"),
            Line("Ceiling", self._amounts("ceiling"), Look.DASHED, "red"),
        ]
        title = f"{self._noun} in use"
        if "." not in self.history.queue.path:
            title, lines[2:] = f"{title} by all queues", [lines[3]._replace(name="Capacity", colour="ink")]
        drawn = [line for line in lines if any(value is not None for value in line.values)]
        return self._chart(title, self._unit, drawn)

    def others(self) -> list[Chart]:
        return [chart for chart in (self._pending(), self._waits(), self._losses()) if chart]

    def _pending(self) -> Chart | None:
        lines = [
            Line("Peak", self._amounts("pending_peak"), Look.PALE, "orange"),
            Line("Mean", self._amounts("pending"), Look.AREA, "orange"),
        ]
        return self._chart(f"{self._noun} asked for and not given", self._unit, _not_empty(lines))

    def _waits(self) -> Chart | None:
        spans = self.history.spans
        lines = [
            Line("95th percentile", [span.wait_p95_seconds for span in spans], Look.PALE, "purple"),
            Line("Median", [span.wait_p50_seconds for span in spans], Look.AREA, "purple"),
        ]
        return self._chart("Wait until an application starts", Unit.SECONDS, _not_empty(lines))

    def _losses(self) -> Chart | None:
        spans = self.history.spans
        preempted = [span.preempted or (None if span.amounts.peak is None else 0) for span in spans]
        rejected = [span.rejected or (None if span.amounts.peak is None else 0) for span in spans]
        lines = [
            Line("Preempted containers", [*preempted], Look.AREA, "green"),
            Line("Rejected applications", [*rejected], Look.AREA, "red"),
        ]
        return self._chart("Preemptions and rejections", Unit.NUMBER, _not_empty(lines))

    @property
    def _noun(self) -> str:
        noun = units.noun(self.history.resource)
        return noun.capitalize() if self.history.resource in (units.MEMORY, units.VCORE) else noun

    @property
    def _unit(self) -> Unit:
        return Unit.BYTES if units.is_size(self.history.resource) else Unit.NUMBER

    def _amounts(self, name: str) -> list[float | None]:
        each = 1000 if self.history.resource == units.VCORE else 1
        return [(amount := getattr(span.amounts, name)) and amount / each for span in self.history.spans]

    def _chart(self, title: str, unit: Unit, lines: list[Line]) -> Chart | None:
        if not lines:
            return None
        edges, gaps = self._edges, [(start, end) for start, end in self.history.gaps]
        return Chart(
            title=title, unit=unit, edges=edges, lines=lines, marks=self._marks, gaps=gaps, period_link=self.link
        )

    @cached_property
    def _edges(self) -> list[float]:
        """The clock is read once, because only charts with the same edges zoom together."""
        spans = self.history.spans
        return [*(span.start for span in spans), min(spans[-1].end, max(spans[-1].start + 1, clock.now().timestamp()))]

    @cached_property
    def _marks(self) -> list[Mark]:
        return [
            Mark(
                each.created.timestamp(),
                f"r{each.number}",
                Truncator(each.reason).chars(100),
                reverse("revision", args=[self.history.cluster.name, each.number]),
            )
            for each in self.history.revisions
        ]


def _not_empty(lines: Iterable[Line]) -> list[Line]:
    return [line for line in lines if any(line.values)]
