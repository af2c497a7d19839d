"""A chart over time, as `parts/chart.html` and its script draw it."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal, NamedTuple

from django.utils import timezone

Colour = Literal["blue", "orange", "green", "purple", "red", "ink", "grey"]


class Unit(StrEnum):
    BYTES = "bytes"
    NUMBER = "number"
    SECONDS = "seconds"


class Look(StrEnum):
    AREA = "area"
    PALE = "pale"
    LINE = "line"
    DASHED = "dashed"


class Line(NamedTuple):
    name: str
    values: list[float | None]
    """One for each span. None is not drawn, which is not the same as 0."""
    look: Look
    colour: Colour


class Mark(NamedTuple):
    at: float
    name: str
    description: str
    link: str


@dataclass(frozen=True, kw_only=True)
class Chart:
    title: str
    unit: Unit
    edges: list[float]
    """In seconds since 1970. A line's value number n holds from edge n to edge n + 1."""
    lines: list[Line]
    """A later line is drawn over an earlier one."""
    marks: list[Mark] = field(default_factory=list)
    gaps: list[tuple[float, float]] = field(default_factory=list)
    period_link: str = ""
    """After a zoom, the chart offers this address with the days in view as `from` and `to`."""

    @property
    def data(self) -> dict[str, Any]:
        places = 0 if self.unit is Unit.BYTES else 3
        return {
            "unit": self.unit,
            "zone": timezone.get_current_timezone_name(),
            "edges": self.edges,
            "lines": [
                {"name": name, "look": look, "values": [value and round(value, places) for value in values]}
                for name, values, look, _ in self.lines
            ],
            "marks": [mark._asdict() for mark in self.marks],
            "gaps": self.gaps,
        }
