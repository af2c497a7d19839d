"""Gives the real command input just past each limit, and the costliest input below, under a cap of 1 GB of memory.

python -m tests.benchmarks.limits [past] [below] [server] --only yunikorn
"""

import os
import resource
import subprocess
import sys
import tempfile
from multiprocessing import Process
from pathlib import Path

import click

from tests.benchmarks.limit_files import BELOW, PAST

MEMORY = 10**9
REFUSALS = ("[too-large]", "[too-deep]", "[alias-bomb]", "[variable-loop]")


def capped(seconds):
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))


def write(path, make, part):
    content = make(part)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())


def check(make, part, seconds):
    """CPU seconds, peak MB, and how `queueadmin check` ended."""
    with tempfile.TemporaryDirectory() as folder:
        config, log = Path(folder, "config"), Path(folder, "log")
        # A child's peak memory starts at its parent's, so this process never holds the file.
        (writer := Process(target=write, args=(config, make, part))).start()
        writer.join()
        with log.open("wb") as output:
            command = [sys.executable, "-m", "queueadmin", "check", config]
            process = subprocess.Popen(command, stdout=output, stderr=output, preexec_fn=lambda: capped(seconds))
            _, status, usage = os.wait4(process.pid, 0)
        with log.open("rb") as output:
            output.seek(max(0, log.stat().st_size - 400))
            last = output.read().decode(errors="replace").strip().rpartition("\n")[2]
    if last.endswith(REFUSALS):
        outcome = "refused"
    else:
        outcome = "judged" if os.waitstatus_to_exitcode(status) in (0, 1) else f"FAILED {last[-120:] or 'in time'}"
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, outcome


@click.command(help=__doc__)
@click.argument("groups", nargs=-1, type=click.Choice(["past", "below", "server"]))
@click.option("--only", multiple=True, help="Only cases with this in their name.")
@click.option("--part", default=1.0, show_default=True, help="Scales the files below the limits, to show growth.")
@click.option("--seconds", default=60, show_default=True, help="The CPU time after which a case has failed.")
def main(groups, only, part, seconds):
    failed = False
    for group, cases, wanted in (("past", PAST, "refused"), ("below", BELOW, "judged")):
        for name, make in cases.items():
            if group in (groups or [group]) and any(word in name for word in only or [""]):
                cpu, memory, outcome = check(make, part, seconds)
                click.echo(f"{group:6} {name:42} {cpu:5.1f} s {memory:4.0f} MB  {outcome}")
                failed |= outcome != wanted
    sys.exit(failed)


if __name__ == "__main__":
    main()
