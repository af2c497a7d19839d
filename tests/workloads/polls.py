"""Polls with reports that a test writes, at times that it chooses."""

from datetime import UTC, datetime, timedelta
from unittest.mock import patch

from queueadmin import clock
from queueadmin.connectors.base import Unreachable
from queueadmin.core.document import QueueId
from queueadmin.core.workloads.recording import Period, RecordedApplication, Sample, WorkloadReport
from queueadmin.workloads import applications, queries
from queueadmin.workloads.record import record

HOUR, DAY = 3600, 86400
T0 = (datetime.now(UTC).timestamp() // DAY - 2) * DAY
"""Midnight, in the recent past. All other times here are seconds after it."""


def job(name="a", queue="root.etl", user="ann", *, submitted=0, started=0, finished=None, gb_seconds=0, **more):
    """`held` and `asked` are containers of 1 GB and one core."""
    held, asked = more.pop("held", 0), more.pop("asked", 0)
    return RecordedApplication(
        id=name,
        user=user,
        queue=queue,
        submitted=T0 + submitted,
        started=None if started is None else T0 + started,
        finished=None if finished is None else T0 + finished,
        memory_seconds=gb_seconds * 1024,
        vcore_seconds=gb_seconds,
        samples=[sample(0, held, asked)] if finished is None else [],
        **more,
    )


def sample(at, held, asked=0):
    return Sample(T0 + at, held * 1024, held, held, asked * 1024, asked, asked)


def period(start, end):
    return Period(T0 + start, T0 + end)


def at_time(seconds):
    return clock.shifted(timedelta(seconds=T0 + seconds - datetime.now(UTC).timestamp()))


def report(at, *jobs, **more):
    for each in jobs:
        each.samples = [sample(at, seen.held_containers, seen.asked_containers) for seen in each.samples]
    return WorkloadReport(at=T0 + at, applications=list(jobs), cursor=str(at).encode(), **more)


class Polls:
    def __init__(self, prod):
        self.prod, self.cluster = prod, prod.cluster

    def answering(self, at, answer):
        with at_time(at), patch.object(type(self.prod.connector), "workload", side_effect=answer):
            record(self.cluster.pk)

    def __call__(self, at, *jobs, **more):
        self.answering(at, [report(at, *jobs, **more)])

    def fail(self, at, error=None):
        self.answering(at, error or Unreachable("It does not answer."))

    def total(self, queue="root.etl", start=-DAY, end=DAY, label="*"):
        return queries.total(self.cluster, QueueId("", queue), period(start, end), label)

    def gb_seconds(self, *args, **options):
        return round(self.total(*args, **options).consumed("memory") / 1024**3, 3)

    def gaps(self, until, start=0):
        with at_time(until):
            return [(round(a - T0), round(b - T0)) for a, b in queries.gaps(self.cluster, period(start, until))]

    def applications(self, start=-DAY, end=DAY, under=None):
        return applications.recording(self.cluster, period(start, end), under).applications
