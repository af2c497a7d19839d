"""Times finding the causes of one poll's waiting on YARN, and reading a large recording.

python -m tests.benchmarks.causes
"""

import io
import time
from random import Random

import click

from queueadmin.core.parts.waiting import WaitingCauses
from queueadmin.core.snapshot import Environment, Node
from queueadmin.core.units import GB
from queueadmin.core.workloads.causes import tally
from queueadmin.core.workloads.files.reader import read_recording
from queueadmin.core.workloads.files.writer import recording_lines
from queueadmin.core.workloads.moments import causes_by_queue
from queueadmin.core.workloads.recording import Period, RecordedApplication, Recording, Sample, Size
from queueadmin.schedulers.yarn.scheduler import Yarn
from tests.benchmarks.yarn_check import big_config

POLL = 30


def application(rng, number, leaves, polls):
    """One in ten has not started, and one in three of the others asks for more. Each queue has five users."""
    queue, held = rng.choice(leaves), rng.randrange(1, 24) * (rng.random() > 0.1)
    asked = rng.randrange(1, 40) * (rng.random() < 1 / 3) if held else 1
    samples = [Sample(at * POLL, held * 2048, held, held, asked * 2048, asked, asked) for at in polls]
    user = f"{queue}-{rng.randrange(5)}"
    return RecordedApplication(
        id=str(number), user=user, queue=queue, submitted=samples[0].at, master=Size(2048, 1), samples=samples
    )


def timed(name, work):
    start = time.process_time()
    result = work()
    click.echo(f"{name}: {time.process_time() - start:.3f} s of CPU")
    return result


@click.command()
@click.option("--running", default=5000)
@click.option("--recorded", default=50_000)
def main(running, recorded):
    rng, scheduler = Random(0), Yarn(Yarn.versions[-1])
    document = scheduler.read(big_config(200))
    leaves = [queue.path for queue, place in document.queues.items() if queue.path and not place.children]
    nodes = tuple(Node(str(number), {"memory": 100 * GB, "vcore": 64_000}) for number in range(running // 5))
    moment = [(each, each.samples[0]) for each in (application(rng, number, leaves, [0]) for number in range(running))]
    for name in ("The first poll", "A later poll"):
        part = WaitingCauses.require(scheduler)
        timed(name, lambda part=part: tally(part.waits(document, Environment(nodes, {}), moment), POLL))
    starts = sorted(rng.randrange(2880) for _ in range(recorded))
    applications = [application(rng, number, leaves, range(start, start + 20)) for number, start in enumerate(starts)]
    day = Recording(applications=applications, period=Period(0, 2900 * POLL), poll_seconds=POLL)
    data = timed("Writing a day", lambda: b"".join(recording_lines(day)))
    read = timed(f"Reading its {len(data) >> 20} MiB", lambda: read_recording(io.BytesIO(data)))
    timed("Explaining it", lambda: causes_by_queue(part, document, Environment(nodes[:70], {}), read))


if __name__ == "__main__":
    main()
