"""Times `queueadmin check` against the real scheduler on a large config, each as a whole process.

python -m tests.benchmarks.yarn_check --queues 5000
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click

from queueadmin.core.snapshot import Node
from queueadmin.schedulers.yarn.scheduler import Yarn
from tests.real.yarn import scheduler_xml
from tests.real.yarn_judge import Judge, build

NODES = [Node(f"node{number}", {"memory": 100 * 1024**3, "vcore": 32_000}) for number in range(10)]
RUNS = 3


def big_config(queues):
    """Three levels, with a hundred queues to each team and four settings to each leaf."""
    settings = {}

    def share_out(path, names):
        settings[f"{path}.queues"] = ",".join(names)
        each = 10_000 // len(names)
        for name in names:
            rest = 10_000 % len(names) if name == names[0] else 0
            settings[f"{path}.{name}.capacity"] = (each + rest) / 100
            settings[f"{path}.{name}.maximum-capacity"] = 100
            settings[f"{path}.{name}.acl_submit_applications"] = f" {name}"
        return [f"{path}.{name}" for name in names]

    for team in share_out("root", [f"team{number}" for number in range(max(1, queues // 100))]):
        for group in share_out(team, [f"group{number}" for number in range(9)]):
            for job in share_out(group, [f"job{number}" for number in range(10)]):
                settings[f"{job}.user-limit-factor"] = 2
    return scheduler_xml(settings)


def time_check(config, version):
    """The median seconds, and the most memory in MB."""
    command = [Path(sys.executable).with_name("queueadmin"), "check", "--json", "--scheduler", f"yarn:{version}"]
    seconds, memory = [], 0
    with tempfile.NamedTemporaryFile(suffix=".xml") as file:
        Path(file.name).write_bytes(config)
        for _ in range(RUNS):
            begun = time.perf_counter()
            process = subprocess.Popen([*command, file.name], stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(process.pid, 0)
            seconds.append(time.perf_counter() - begun)
            memory = max(memory, usage.ru_maxrss / 1024)
            if status:
                raise click.ClickException("queueadmin did not accept the config.")
    return sorted(seconds)[RUNS // 2], memory


def time_scheduler(config, version):
    build(version)
    begun = time.perf_counter()
    with Judge(version) as judge:
        if error := judge.start(config, NODES).error:
            raise click.ClickException(f"The scheduler refused the config: {error}")
        return time.perf_counter() - begun


@click.command(help=__doc__)
@click.option("--queues", type=click.IntRange(1000), default=5000, show_default=True)
@click.option("--version", type=click.Choice(Yarn.versions), default="3.4.2", show_default=True)
def main(queues, version):
    config = big_config(queues)
    small, _ = time_check(big_config(queues // 10), version)
    seconds, memory = time_check(config, version)
    click.echo(f"check, {queues // 10:,} queues: {small:.2f} s")
    click.echo(f"check, {queues:,} queues: {seconds:.2f} s ({seconds / small:.1f} times as long), {memory:.0f} MB")
    real = time_scheduler(config, version)
    click.echo(f"Hadoop {version}, {queues:,} queues: {real:.1f} s ({real / seconds:.0f} times as long as check)")


if __name__ == "__main__":
    main()
