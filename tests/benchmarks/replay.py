"""Compares the CPU time of `queueadmin replay` with that of the real scheduler, each as a whole process.

The real scheduler runs a generated workload under both configs, in simulated time. Then the recording of its first run
is replayed, and also that recording ten times in a row.

python -m tests.benchmarks.replay --hours 6
"""

import json
import os
import random
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import fmean

import click

from tests.differential.replay_cases import NODE_GB, nodes_of, numbered, queue_jobs
from tests.real.yarn import scheduler_xml
from tests.real.yarn_judge import build
from tests.real.yarn_workload import Workload, WorkloadProcess

VERSION = "3.4.2"
NODES = 60
POLL_SECONDS = 30
QUEUES = {"ops": (60, 0.55, 8), "ml": (10, 0.9, 60), "bi": (10, 0.6, 40), "reports": (20, 0.5, 25)}
"""Each with its percentage, the part of that which its jobs need, and the most tasks of a stage."""
FULL_SPEED = ["-Xmx2g", "-XX:+UseSerialGC"]
"""The tests' JVM starts quickly and compiles little, which would flatter the replay."""


def config(factor):
    settings = {"root.queues": ",".join(QUEUES), "maximum-am-resource-percent": 0.3, "user-limit-factor": 4}
    settings |= {f"root.{name}.capacity": share for name, (share, *_) in QUEUES.items()}
    settings |= {"root.bi.ordering-policy": "fair", "root.reports.minimum-user-limit-percent": 25}
    return scheduler_xml(settings | {"root.ml.user-limit-factor": factor})


def workload(seconds):
    rng = random.Random("replay benchmark")
    return numbered(
        job
        for name, (share, load, width) in QUEUES.items()
        for job in queue_jobs(rng, f"root.{name}", load * NODES * NODE_GB * share / 100, seconds, width=width)
    )


def children_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def really_run(configs, jobs):
    """The applications under each config, and the CPU seconds."""
    build(VERSION)
    begun, runs = children_seconds(), []
    with WorkloadProcess(VERSION, {"yarn.cluster.max-application-priority": "5"}, FULL_SPEED) as process:
        for each, poll_seconds in zip(configs, (POLL_SECONDS, 0), strict=True):
            (real := Workload(process.exchange)).start(each, nodes_of(NODES))
            runs.append(real.replay(jobs, poll_seconds))
    return runs, children_seconds() - begun


def repeated(applications, times):
    length = (max(each["finished"] for each in applications) // POLL_SECONDS + 1) * POLL_SECONDS
    for shift in range(0, times * length, length):
        for each in applications:
            later = {key: each[key] + shift for key in ("submitted", "started", "finished") if each[key] is not None}
            samples = [[at + shift, *rest] for at, *rest in each["samples"]]
            yield each | later | {"id": f"{each['id']}-{shift}", "samples": samples}


def time_replay(folder, applications):
    """The answer, the CPU seconds, and the most memory in MB."""
    with (folder / "recording.jsonl").open("w") as file:
        file.writelines(f"{json.dumps(each)}\n" for each in applications)
    command = [Path(sys.executable).with_name("queueadmin"), "replay", "live.xml", "proposed.xml", "--json"]
    command += ["--recording", "recording.jsonl", "--nodes", "nodes.json", "--scheduler", f"yarn:{VERSION}"]
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise click.ClickException("queueadmin gave no prediction.")
    return json.loads(output), usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


@click.command(help=__doc__)
@click.option("--hours", type=click.IntRange(1, 12), default=6, show_default=True)
def main(hours):
    configs = config(0.5), config(4)
    (before, after), real = really_run(configs, workload(hours * 3600))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "live.xml").write_bytes(configs[0])
        (folder / "proposed.xml").write_bytes(configs[1])
        (folder / "nodes.json").write_text(json.dumps({"nodes": [{"memory_mb": NODE_GB * 1024, "vcores": 32}] * NODES}))
        answer, seconds, _ = time_replay(folder, before)
        _, longer, memory = time_replay(folder, repeated(before, 10))
    for queue, figures in answer["queues"].items():
        was, said = (figures[side]["mean_total_seconds"] for side in ("recorded", "predicted"))
        became = fmean(each["finished"] - each["submitted"] for each in after if each["queue"] == queue)
        click.echo(f"{queue}: from {was} s to {became:.1f} s, predicted {said} s")
    click.echo(f"replay, {len(before):,} applications: {seconds:.1f} s")
    click.echo(f"replay, {10 * len(before):,}: {longer:.1f} s ({longer / seconds:.1f} times as long), {memory:.0f} MB")
    click.echo(f"Hadoop {VERSION}, both configs: {real:.0f} s ({real / seconds:.0f} times as long as replay)")
    sys.exit(real < 15 * seconds or longer > 12 * seconds or memory > 1024)


if __name__ == "__main__":
    main()
