"""The jobs that the demo's teams submit. A day always has the same ones."""

import random
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from queueadmin.core.workloads.figures.hours import HOUR
from queueadmin.core.workloads.recording import Period, Size
from queueadmin.core.workloads.replay.jobs import Job, Tasks

DAY = 24 * HOUR
PEAK_EVERY_DAYS = 14
PEAK_DAY = 5
"""Counted from 1970, so it is every second Tuesday."""
MASTER = Size(2048, 1)


class Habit(NamedTuple):
    queue: str
    users: tuple[str, ...]
    """A name that is here twice submits twice as often."""
    jobs: int
    """On a working day."""
    hours: tuple[float, float]
    """In UTC. Most are submitted halfway between the two."""
    containers: tuple[int, int]
    minutes: tuple[int, int]
    weekend: float = 1
    peak: float = 1
    regular: bool = False
    """Submitted by a timer, evenly over its hours."""


class Workload(NamedTuple):
    habits: list[Habit]
    container: Size
    master: Size | None = None
    partition: str = ""


_ANALYSTS = ("analyst1", "analyst1", "analyst2", "analyst2", "analyst3", "analyst4")
WORKLOADS = {
    # Starved: reports, by its user limit. Oversized: bi.
    "demo-yarn": Workload(
        [
            Habit("root.analytics.adhoc", _ANALYSTS, 80, (7, 20), (15, 60), (12, 35), weekend=0.15, peak=1.4),
            Habit("root.analytics.bi", ("dashboards",), 48, (0, 24), (25, 45), (30, 55), regular=True),
            Habit("root.analytics.reports", ("reporting",), 40, (5, 17), (70, 130), (16, 28), weekend=0.3, peak=1.3),
            Habit("root.etl.nightly", ("nightly-etl",), 24, (-1, 6), (70, 120), (40, 70), peak=1.3, regular=True),
            Habit("root.etl.nightly", ("nightly-etl",), 17, (6, 23), (50, 110), (45, 80), regular=True),
            Habit("root.etl.hourly", ("nightly-etl",), 24, (0, 24), (15, 25), (15, 25), regular=True),
            Habit("root.etl.backfill", ("engineer1", "engineer2"), 5, (9, 19), (35, 70), (50, 110), weekend=0.2),
            Habit("root.ml", ("trainer1", "trainer2"), 18, (4, 24), (60, 100), (120, 220), weekend=0.6, regular=True),
            Habit("root.default", ("engineer2", "analyst4"), 10, (8, 18), (6, 20), (8, 25), weekend=0),
            Habit("root.legacy", ("old-pipeline",), 6, (0, 24), (10, 16), (100, 200), regular=True),
        ],
        Size(8192, 2),
        MASTER,
    ),
    # Starved: sandbox, by its maximum. Oversized: tenants.
    "demo-yunikorn": Workload(
        [
            Habit("root.services.search", ("indexer",), 24, (0, 24), (14, 22), (180, 240), regular=True),
            Habit("root.services.streaming", ("ingest",), 12, (0, 24), (14, 18), (345, 355), regular=True),
            Habit("root.spark", ("engineer1", "engineer2"), 48, (6, 22), (25, 50), (30, 70), weekend=0.2, peak=1.6),
            Habit("root.spark", ("nightly-etl",), 8, (0, 5), (50, 80), (40, 70), regular=True),
            Habit("root.sandbox", _ANALYSTS, 34, (8, 18), (8, 14), (20, 35), weekend=0.1, peak=1.3),
            Habit("root.tenants.billing", ("invoices",), 12, (0, 24), (4, 7), (80, 150), regular=True),
            Habit("root.tenants.research", ("notebooks",), 8, (8, 19), (3, 5), (60, 150), weekend=0.25, regular=True),
        ],
        Size(4096, 1),
        partition="default",
    ),
}


def jobs_in(workload: Workload, period: Period) -> list[Job]:
    """In the order of their submission. Each ends with the period at the latest."""
    days = range(int(period.start // DAY), int(period.end // DAY) + 2)
    jobs = (job for day in days for job in _jobs_of(workload, day, period.end))
    return sorted((job for job in jobs if period.start <= job.submitted < period.end), key=lambda job: job.submitted)


def _jobs_of(workload: Workload, day: int, until: float) -> Iterator[Job]:
    weekend = datetime.fromtimestamp(day * DAY, UTC).weekday() >= 5
    for place, habit in enumerate(workload.habits):
        chance = random.Random(f"{habit.queue} {place} {day}")
        factor = habit.weekend if weekend else habit.peak if day % PEAK_EVERY_DAYS == PEAK_DAY else 1
        count, (first, last) = round(habit.jobs * factor), habit.hours
        for number in range(count):
            timer = first + (last - first) * number / count + chance.random() / 10
            hour = timer if habit.regular else chance.triangular(first, last)
            tasks = Tasks(chance.randint(*habit.containers), workload.container, chance.randint(*habit.minutes) * 60)
            yield Job(
                id=f"job-{day}-{place}-{number}",
                user=chance.choice(habit.users),
                queue=habit.queue,
                partition=workload.partition,
                submitted=round(day * DAY + hour * HOUR),
                master=workload.master,
                stages=((tasks,),),
                until=until,
            )
