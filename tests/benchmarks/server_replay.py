"""Measures the worker's child process on a large cluster's week: its CPU time and its memory.

Six generated hours are repeated until there are enough applications. The limit on their number is not applied.

python -m tests.benchmarks.server_replay --applications 350000
"""

import random
import resource
import sys

import click
import msgspec
from django.conf import settings
from msgspec.structs import replace

from queueadmin.core.snapshot import Environment, Node
from queueadmin.core.workloads.recording import Period, Recording, Size
from queueadmin.core.workloads.replay.jobs import ConfigFrom, Job, Tasks
from queueadmin.core.workloads.replay.prediction import Prediction
from queueadmin.core.workloads.replay.record import record
from queueadmin.core.workloads.tracking.chunks import CHUNK_APPLICATIONS, Packed, pack
from queueadmin.schedulers import scheduler_for
from queueadmin.workloads.replays.child import Task
from queueadmin.workloads.replays.process import solve_in_child
from queueadmin.workloads.replays.questions import Compare
from tests.benchmarks.replay import QUEUES, VERSION, config

SECONDS, JOBS, POLL_SECONDS = 6 * 3600, 12_500, 15
NODES = tuple(Node(f"node-{number}", {"memory": 128 << 30, "vcore": 64_000}) for number in range(100))


def jobs():
    rng = random.Random("server replay")
    shares = [share * load for share, load, _ in QUEUES.values()]
    for number, submitted in enumerate(sorted(rng.uniform(0, SECONDS - 900) for _ in range(JOBS))):
        (queue,) = rng.choices(list(QUEUES), shares)
        stages = tuple(
            (Tasks(rng.randint(2, 30), Size(4096, 1), rng.uniform(20, 140)),) for _ in range(rng.randint(1, 3))
        )
        named = {"id": str(number), "user": f"{queue}-{rng.randrange(3)}", "queue": f"root.{queue}"}
        yield Job(**named, submitted=submitted, master=Size(2048, 1), stages=stages)


def chunks(applications, repeats):
    for shift in range(0, repeats * SECONDS, SECONDS):
        for first in range(0, len(applications), CHUNK_APPLICATIONS):
            yield pack([Packed.of(later(each, shift)) for each in applications[first : first + CHUNK_APPLICATIONS]])


def later(application, shift):
    times = {name: getattr(application, name) + shift for name in ("submitted", "started", "finished")}
    samples = [replace(each, at=each.at + shift) for each in application.samples]
    return replace(application, id=f"application_1700000000000_{shift}{application.id}", samples=samples, **times)


@click.command(help=__doc__)
@click.option("--applications", type=click.IntRange(JOBS), default=350_000, show_default=True)
@click.option("--megabytes", type=int, default=2048, show_default=True)
def main(applications, megabytes):
    settings.configure(REPLAY_SECONDS=600, REPLAY_MEMORY_MB=megabytes)
    scheduler, environment, repeats = scheduler_for("yarn", VERSION), Environment(NODES), applications // JOBS
    live, proposed = (scheduler.read(config(factor)) for factor in (0.25, 4))
    ran = record(scheduler, list(jobs()), [ConfigFrom(0, live)], environment, Period(0, 9 * SECONDS), POLL_SECONDS)
    outline = Recording(applications=[], period=Period(0, repeats * SECONDS), poll_seconds=POLL_SECONDS)
    files, question = {each.checksum: each.data for each in (live, proposed)}, Compare(live.checksum, proposed.checksum)
    count = repeats * (JOBS // CHUNK_APPLICATIONS + 1)
    task = Task(question, "yarn", VERSION, environment, files, [(0, live.checksum)], outline, [], count)
    result = solve_in_child(task, chunks(ran.applications, repeats), lambda _: None)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    click.echo(result.problem or msgspec.json.decode(result.answer, type=Prediction).summary)
    click.echo(f"{repeats * JOBS:,} applications: {sum(usage[:2]):.0f} s, {usage.ru_maxrss / 1024:.0f} MB")
    sys.exit(bool(result.problem))


if __name__ == "__main__":
    main()
