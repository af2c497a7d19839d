"""Measures what recording costs for a busy cluster: a poll, the disk, and the queries. It fails if a goal is missed.

    python -m tests.benchmarks.recording

The cluster has 5,000 running applications, and 50,000 end each day. The connector's own work is not included.
"""

import itertools
import math
import random
import tempfile
import time
from datetime import timedelta
from pathlib import Path
from statistics import median
from unittest.mock import patch

import click

from queueadmin import clock
from queueadmin.core.document import QueueId
from queueadmin.core.workloads.recording import Outcome, Period, RecordedApplication, Sample, Size, WorkloadReport
from queueadmin.core.workloads.tracking.followed import Followed
from queueadmin.core.workloads.tracking.tracker import SAMPLES, Tracker
from tests.benchmarks import yarn_check
from tests.benchmarks.lock import POLL_SECONDS, connect, transactions
from tests.rollouts.separate_process import set_up

HOUR, DAY = 3600, 86400
RUNNING, FINISHED = 5000, 50_000
NUMBERS = itertools.count(100_000)
GOALS = {"poll": 0.5, "lock": 0.05, "bytes": 400}
"""The other half of a poll's second is the connector's."""


class Job:
    """Three in ten hardly change, four change at every tenth poll, and three at most polls."""

    def __init__(self, dice, leaves, now, age=0.0):
        self.dice, self.queue = dice, dice.choice(leaves)
        self.id, self.user = f"application_1798000000000_{next(NUMBERS)}", self._user()
        self.submitted = round(now - age - dice.uniform(5, 15), 3)
        self.started = round(self.submitted + dice.uniform(1, 5), 3)
        self.restless = dice.choices((0.002, 0.1, 0.8), (3, 4, 3))[0]
        self.size, self.most = dice.choice((1024, 2048, 5632, 9216)), dice.choice((4, 20, 200))
        self.held, self.asked, self.memory_seconds, self.vcore_seconds = 1, 0, 0, 0

    def _user(self):
        return f"{self.queue.replace('.', '')[4:]}-{self.dice.randrange(5)}"

    def step(self, at):
        dice = self.dice
        if dice.random() < self.restless:
            wanted = max(0, self.held + self.asked - dice.randint(0, self.most // 2)) or dice.randint(1, 5 * self.most)
            self.held = min(wanted, dice.randint(self.most // 2, self.most))
            self.asked = wanted - self.held
        held, asked, size = self.held, self.asked, self.size
        self.memory_seconds += int((1024 + held * size) * dice.uniform(14, 16))
        self.vcore_seconds += (1 + held) * POLL_SECONDS
        return Sample(at, 1024 + held * size, 1 + held, 1 + held, asked * size, asked, asked)

    def reported(self, samples, finished=None):
        return RecordedApplication(
            **{name: getattr(self, name) for name in ("id", "user", "queue", "submitted", "started")},
            finished=finished,
            outcome=finished and Outcome.FINISHED,
            master=Size(1024, 1),
            memory_seconds=self.memory_seconds,
            vcore_seconds=self.vcore_seconds,
            samples=samples,
        )


def lifetime(dice):
    return dice.expovariate(FINISHED / RUNNING / DAY)


def already_running(job, now):
    """With as many samples as its age would have left it."""
    changes = 1 + int((now - job.started) / POLL_SECONDS * min(1, 2 * job.restless))
    count = min(changes, job.dice.randint(SAMPLES.start * 2 // 3, SAMPLES.start))
    restless, job.restless = job.restless, 1
    samples = [job.step(now - (now - job.started) * left / count) for left in range(count - 1, -1, -1)]
    job.restless = restless
    return Followed.of(job.reported(samples), now)


def timed(work, *arguments, **options):
    start = time.process_time()
    work(*arguments, **options)
    return time.process_time() - start


def polls(prod, leaves, count):
    """They begin just before an hour ends, and the last one closes that hour."""
    from queueadmin.workloads import record
    from queueadmin.workloads.models import Current, Recorder
    from queueadmin.workloads.storage.current import TRACKER

    dice, now = random.Random(1), (time.time() // HOUR - 1) * HOUR
    start = now - count / 2 * POLL_SECONDS
    jobs = [Job(dice, leaves, start, lifetime(dice)) for _ in range(RUNNING)]
    Recorder.objects.create(cluster=prod.cluster, began=record.as_time(start - 400 * DAY))
    TRACKER.row(prod.cluster_id, Tracker(running=[already_running(job, start) for job in jobs])).save()
    seconds, locks = [], []
    times = [start + number * POLL_SECONDS + dice.uniform(0, 0.4) for number in range(1, count + 1)]
    for at in (*times, now + record.OPEN_SECONDS + 1, now + HOUR + record.OPEN_SECONDS + 1):
        ended = [jobs.pop(dice.randrange(RUNNING // 2)) for _ in range(math.ceil(FINISHED * POLL_SECONDS / DAY))]
        jobs += [Job(dice, leaves, at) for _ in ended]
        found = [job.reported([job.step(at)]) for job in jobs] + [job.reported([], round(at - 3, 3)) for job in ended]
        report = WorkloadReport(at=at, applications=found, cursor=b"")
        with (
            clock.shifted(timedelta(seconds=at - time.time())),
            patch.object(type(prod.connector), "workload", return_value=report),
            patch.object(record, "longest_interval", return_value=DAY),
            transactions() as held,
        ):
            seconds.append(timed(record.record, prod.cluster_id))
        locks.append(max(held))
        if problem := Recorder.objects.get().problem:
            raise click.ClickException(problem)
    usual, written = seconds[1:count], sum(len(row.packed) for row in Current.objects.all())
    click.echo(f"A poll: {median(usual):.2f} s of CPU, at most {max(usual):.2f} s. It writes {written / 1e6:.1f} MB.")
    click.echo(f"The poll that closes an hour: {max(seconds[count:]):.2f} s.")
    wall, cpu = zip(*locks, strict=True)
    click.echo(
        f"The write lock: {1000 * median(wall):.0f} ms on the clock, and at most {1000 * max(cpu):.0f} ms of CPU."
    )
    return {"poll": median(usual), "lock": max(cpu)}


def idle(prod):
    from queueadmin.workloads.record import record

    with patch.object(type(prod.connector), "workload") as workload:
        workload.side_effect = lambda _: WorkloadReport(at=time.time(), applications=[], cursor=b"")
        seconds = median(timed(record, prod.cluster_id) for _ in range(9))
    click.echo(f"A poll with no applications: {1000 * seconds:.0f} ms of CPU.")


def disk(prod, leaves, count):
    """Whole lives of applications, and how much the database grows by them."""
    from django.db import connection

    from queueadmin.workloads.models import Recorder
    from queueadmin.workloads.storage.writing import Write

    def size():
        with connection.cursor() as cursor:
            pragmas = ("page_count", "freelist_count", "page_size")
            pages, free, each = (cursor.execute(f"PRAGMA {name}").fetchone()[0] for name in pragmas)
        return (pages - free) * each

    dice, ended = random.Random(2), []
    for _ in range(count):
        job = Job(dice, leaves, at := time.time() - DAY - dice.uniform(0, HOUR))
        followed = Followed(job.reported([]), at)
        for _ in range(int(lifetime(dice) / POLL_SECONDS)):
            at += POLL_SECONDS + dice.uniform(0.3, 0.7)
            followed.update(job.reported([job.step(at)]), at, SAMPLES.start)
        followed.update(job.reported([], round(at + dice.uniform(0, 15), 3)), at, SAMPLES.start)
        ended.append(followed.packed())
    before, write = size(), Write(Recorder.objects.get(pk=prod.cluster_id))
    seconds = timed(write.add_ended, ended) * 128 / count
    write.store()
    each = (size() - before) / count
    click.echo(f"An application: {each:.0f} bytes on disk. A chunk takes {seconds:.2f} s to pack.")
    return {"bytes": each}


def reading(prod, queue, days):
    """The closed hour is copied to every block of these days."""
    from queueadmin.workloads import queries
    from queueadmin.workloads.models import Block, Recorder

    recorder, cluster = Recorder.objects.get(), prod.cluster
    end = recorder.closed_until
    hour = list(Block.objects.filter(hours=1, start=end - 1).values_list("shard", "packed"))
    Block.objects.filter(start__lt=end - 1).delete()
    for step in queries.STEPS:
        starts = range((end - 24 * days) // step * step, end - 1, step)
        rows = (Block(cluster=cluster, hours=step, start=at, shard=n, packed=data) for at in starts for n, data in hour)
        Block.objects.bulk_create(rows, batch_size=500)
    size = sum(len(packed) for _, packed in hour)
    click.echo(f"With {days} days of figures, {size / 1000:.0f} KB for each hour. In ms, first and then cached:")
    for name, length in (("a week", 7), (f"{days} days", days)):
        period = Period((end - 24 * length) * HOUR, time.time())
        step = queries.step_for(period)
        for what, query in {
            f"All queues, {name}": lambda period=period: queries.totals(cluster, period, details=False),
            f"One queue's series, {name}": lambda period=period, step=step: queries.series(
                cluster, queue, period, hours=step
            ),
        }.items():
            Recorder.objects.update(edition=f"{days}{what}"[:32])
            click.echo(f"  {what:32} {1000 * timed(query):5.0f} {1000 * timed(query):5.0f}")


@click.command()
@click.option("--queues", default=500, type=click.IntRange(100))
@click.option("--polls", "count", default=20, type=click.IntRange(4))
@click.option("--ended", default=512, type=click.IntRange(128))
@click.option("--days", multiple=True, default=(40, 400), type=click.IntRange(8, 400))
def main(queues, count, ended, days):
    with tempfile.TemporaryDirectory() as folder:
        set_up(folder, {})
        config = yarn_check.big_config(queues), []
        prod, quiet = connect(Path(folder), {"busy": config, "idle": config})
        prod.poll()
        tree = prod.cluster.document(prod.cluster.live.checksum).queues
        leaves = [queue.path for queue, place in tree.items() if queue.path and not place.children]
        found = polls(prod, leaves, count) | disk(prod, leaves, ended)
        for each in sorted(days):
            reading(prod, QueueId("", leaves[0]), each)
        quiet.poll()
        idle(quiet)
    if missed := [name for name, goal in GOALS.items() if found[name] > goal]:
        raise click.ClickException(f"Missed: {', '.join(missed)}.")


if __name__ == "__main__":
    main()
