"""Applications with a known use and wait, stored as if they had been polled."""

from datetime import timedelta
from itertools import count

from msgspec.structs import replace

from queueadmin import clock
from queueadmin.core.workloads.recording import (
    Outcome,
    Period,
    RecordedApplication,
    Recording,
    Sample,
    Size,
    WorkloadReport,
)
from queueadmin.workloads.history import store_history
from queueadmin.workloads.record import record

HOUR, DAY = 3600, 86400
GB = 1024**3
POLL = 1800

_numbers = count(1)


def midnight(days_ago=0):
    return (clock.now().timestamp() // DAY - days_ago) * DAY


def job(queue, start, seconds, gb, *, asks=0, user="ann", wait=0, poll=POLL, **more):
    """After its `wait`, it holds so many containers of 1 GB and a quarter of a core, and asks for `asks` more."""
    begin, end = start + wait, start + wait + seconds
    waiting = [Sample(at, 0, 0, 0, 1024, 1, 1) for at in (start + poll, begin)] if wait >= poll else []
    running = [Sample(at, gb * 1024, gb / 4, gb, asks * 1024, asks / 4, asks) for at in (begin + poll, end)]
    return RecordedApplication(
        id=f"app-{next(_numbers)}",
        user=user,
        queue=queue,
        submitted=start,
        started=begin,
        finished=end + 1,
        master=Size(1024, 1),
        memory_seconds=gb * 1024 * seconds,
        vcore_seconds=gb / 4 * seconds,
        samples=[*waiting, *running],
        outcome=Outcome.FINISHED,
        **more,
    )


def store(cluster, jobs, start, end, *, gaps=(), poll=POLL, config=None, **more):
    jobs = sorted(jobs, key=lambda each: each.submitted)
    gaps = tuple(Period(*gap) for gap in gaps)
    recording = Recording(applications=jobs, period=Period(start, end), poll_seconds=poll, gaps=gaps, **more)
    store_history(cluster, recording, config)


class Polls:
    """Real polls of the recorder, ten minutes apart and ending now at the latest, of applications that a test names."""

    def __init__(self, prod, monkeypatch, settings, count=30):
        settings.POLL_SECONDS = 600
        self.prod, self.left, self.report = prod, count, None
        self.running = {}
        monkeypatch.setattr(type(prod.connector), "workload", lambda *_: self.report)

    def run(self, count, *waiting, then=lambda: None):
        """In each of these queues, one application holds 1 GB and asks for 99 more."""
        for _ in range(count):
            self.left -= 1
            with clock.shifted(timedelta(minutes=-10 * self.left)):
                self.report = self._report(clock.now().timestamp(), waiting)
                record(self.prod.cluster_id)
                then()

    def skip(self, count):
        self.left -= count

    def _report(self, at, waiting):
        ended = [replace(self.running.pop(queue), finished=at) for queue in self.running.keys() - set(waiting)]
        for queue in waiting:
            self.running.setdefault(queue, replace(job(queue, at, 0, 1), finished=None, outcome=None, samples=[]))
        sample = Sample(at, 1024, 1, 1, 99 * 1024, 99, 99)
        running = [replace(each, samples=[sample]) for each in self.running.values()]
        return WorkloadReport(at=at, applications=[*ended, *running], cursor=b"")
