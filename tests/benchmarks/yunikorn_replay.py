"""The CPU time of one run of the YuniKorn replay, on 60 nodes and 12 queues with user limits and preemption.

python -m tests.benchmarks.yunikorn_replay 5000 50000
"""

import random
import time

import click

from queueadmin.core.parts.replaying import Replaying
from queueadmin.core.snapshot import Environment, Node
from queueadmin.core.units import GB
from queueadmin.core.workloads.recording import Period, Pod, RecordedApplication, Recording, Size
from queueadmin.core.workloads.replay.jobs import ConfigFrom
from queueadmin.schedulers.yunikorn.scheduler import YuniKorn
from tests.schedulers.yunikorn.workloads.replay_scenes import config, limit, queue

NODES = tuple(Node(str(number), {"memory": 64 * GB, "vcore": 16000}) for number in range(60))
CORE_SECONDS = 2850
"""Of an average application."""


def application(chance, number, submitted):
    cores, pods, at = chance.choice((1, 1, 2, 3)), [], submitted
    for _ in range(chance.randint(1, 2)):
        seconds = chance.randint(40, 200)
        ends = [at + round(seconds * chance.uniform(0.7, 1.3)) for _ in range(chance.randint(2, 16))]
        pods += [Pod(Size(cores * 4096, cores), at, at, end) for end in ends]
        at = max(ends)
    driver = [Pod(Size(1024, 0.5), submitted, submitted, at)] if chance.random() < 0.5 else []
    return RecordedApplication(
        id=str(number),
        user=f"user{chance.randrange(30)}",
        queue=f"root.team{chance.randrange(3)}.{chance.choice('abcd')}",
        submitted=submitted,
        started=submitted,
        finished=at,
        pods=driver + pods,
    )


@click.command(help=__doc__)
@click.argument("counts", nargs=-1, type=click.IntRange(1), required=True)
@click.option("--load", default=0.6, show_default=True, help="The share of the cores that the jobs would use.")
def main(counts, load):
    scheduler, environment = YuniKorn(YuniKorn.versions[-1]), Environment(NODES)
    leaves = [queue(name, least=60, most=300, **(limit("users", "*", 20) if name == "a" else {})) for name in "abcd"]
    document = scheduler.read(config(*(queue(f"team{number}", *leaves) for number in range(3))).encode())
    part = Replaying.of(scheduler)
    for count in counts:
        chance = random.Random(1)
        span = round(count * CORE_SECONDS / (load * 16 * len(NODES)))
        times = sorted(chance.randint(0, span) for _ in range(count))
        applications = [application(chance, *each) for each in enumerate(times)]
        jobs = part.jobs(Recording(applications=applications, period=Period(0, span), poll_seconds=30), environment)
        began = time.process_time()
        part.run(jobs, [ConfigFrom(0, document)], environment)
        pods = sum(len(each.pods) for each in applications)
        click.echo(f"{count:,} applications, {pods:,} pods: {time.process_time() - began:.1f} s")


if __name__ == "__main__":
    main()
