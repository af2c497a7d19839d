"""A queue's usual week as heat maps: a row for each weekday, and a cell for each hour."""

from collections.abc import Callable, Sequence
from math import ceil
from typing import NamedTuple

from django.utils.html import format_html_join
from django.utils.safestring import SafeString

from queueadmin.core import units
from queueadmin.workloads.usage.week import WeekHour

WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
HOURS = tuple(f"{hour:02}" for hour in range(24))
SHADES = 6


class HeatMap(NamedTuple):
    title: str
    colour: str
    rows: list[tuple[str, SafeString]]
    highest: str
    when: str
    """Of the highest value."""
    hours: tuple[str, ...] = HOURS


def heat_maps(week: Sequence[WeekHour], resource: str) -> list[HeatMap]:
    """Only those that are not 0 all week."""
    maps = (
        _heat_map("Mean use", "blue", [hour.used for hour in week], lambda used: units.figure(resource, round(used))),
        _heat_map("Applications waiting", "orange", [hour.waiting for hour in week], units.number),
    )
    return [each for each in maps if each]


def _heat_map(title: str, colour: str, values: list[float | None], write: Callable[[float], str]) -> HeatMap | None:
    highest = max(value or 0 for value in values)
    if not highest:
        return None
    times = [f"{day} {hour}:00" for day in WEEKDAYS for hour in HOURS]
    cells = [
        ("gap", time, "not recorded") if value is None else (f"s{ceil(SHADES * value / highest)}", time, write(value))
        for time, value in zip(times, values, strict=True)
    ]
    # A template's loop over this many cells would cost as much as the rest of the page.
    cell = '<td class="{0}" title="{1}: {2}"><span class="hidden">{2}</span></td>'
    rows = [(day, format_html_join("", cell, cells[24 * row : 24 * row + 24])) for row, day in enumerate(WEEKDAYS)]
    return HeatMap(title, colour, rows, write(highest), times[values.index(highest)])
