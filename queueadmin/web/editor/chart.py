"""A queue's guarantee against its use, as SVG coordinates."""

from datetime import datetime
from typing import NamedTuple

from queueadmin.workloads.memory_use import Point

WIDTH, HEIGHT = 360, 120


class Chart(NamedTuple):
    guaranteed: str
    used: str
    top: int
    peak: int
    start: datetime
    end: datetime


def chart(points: list[Point]) -> Chart | None:
    if len(points) < 2:
        return None
    start, end = points[0].at, points[-1].at
    top = max(max(point.guaranteed, point.used) for point in points) or 1

    def at(moment: datetime, amount: int) -> str:
        return f"{WIDTH * ((moment - start) / (end - start)):.1f},{HEIGHT - (HEIGHT - 4) * amount / top:.1f}"

    # A guarantee applies until it is changed, so it is drawn in steps.
    steps = (
        f"{at(point.at, earlier.guaranteed)} {at(point.at, point.guaranteed)}"
        for earlier, point in zip([points[0], *points], points, strict=False)
    )
    area = f"0,{HEIGHT} {' '.join(at(point.at, point.used) for point in points)} {WIDTH},{HEIGHT}"
    return Chart(" ".join(steps), area, top, max(point.used for point in points), start, end)
