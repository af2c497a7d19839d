"""Compares the predictions of a replay with what the real Capacity Scheduler does under the changed config.

python -m tests.differential.replays --cases 40 --seed 1
"""

import json
import lzma
import math
import random
import sys
from collections import Counter
from pathlib import Path
from statistics import fmean

import click
import msgspec

from queueadmin.core.workloads.recording import Period, RecordedApplication, Recording
from queueadmin.core.workloads.replay.jobs import ConfigFrom
from queueadmin.core.workloads.replay.replayer import Replayer
from queueadmin.schedulers.yarn.scheduler import Yarn
from tests.differential.recording import digest
from tests.differential.replay_cases import case
from tests.differential.replay_layouts import layout_case
from tests.differential.user_limits import real_workload

VERSION = "3.4.2"
MARKS = {"moved, within 20%": 0.85, "moved, right way": 0.97, "steady, no false alarm": 0.97}


def question(example):
    return digest(example.before.decode(), example.after.decode(), example.site, example.jobs, example.poll_seconds)


def configs_that_ran(example):
    return [(0, example.earlier), (example.seconds // 2, example.before)] if example.earlier else [(0, example.before)]


def really_run(workload, example):
    """The applications under each of the two configs. None where a master was preempted."""
    runs = []
    for configs, poll_seconds in ((configs_that_ran(example), example.poll_seconds), ([(0, example.after)], 0)):
        workload.start(configs[0][1], example.nodes, site=example.site)
        runs.append(workload.replay(example.jobs, poll_seconds, *configs[1:]))
    return runs if all(runs) else None


def is_complete(runs):
    """Masters can fill a user's limit, so that the real scheduler never finishes some jobs."""
    return bool(runs) and all(line["finished"] is not None for lines in runs for line in lines)


def as_polled(example, lines):
    """As a server stores it: some polls are missed, the period cuts jobs, and equal samples are left out."""
    rng = random.Random(example.name)
    applications = msgspec.convert(lines, list[RecordedApplication])
    last = max(each.finished for each in applications)
    period = Period(rng.choice((0, 300)), rng.choice((last, (last + example.seconds) // 2)))
    outage = rng.randrange(example.seconds)
    gap = Period(outage, outage + rng.choice((0, 120, 300)))
    missed = {at for at in range(0, int(last), example.poll_seconds) if rng.random() < 0.05 or gap.start < at < gap.end}
    for each in applications:
        seen = [one for one in each.samples if one.at not in missed and one.at <= period.end]
        figures = [None, *(msgspec.structs.astuple(one)[1:] for one in seen), None]
        each.samples = [one for at, one in enumerate(seen) if not figures[at] == figures[at + 1] == figures[at + 2]]
        if each.finished > period.end:
            each.finished = each.outcome = None
            each.started = None if (each.started or 0) > period.end else each.started
            each.memory_seconds = sum(one.held_mb for one in seen) * example.poll_seconds
    return Recording(applications=applications, period=period, poll_seconds=example.poll_seconds, gaps=(gap,))


def mean_totals(example, runs):
    """Yields (queue, before, after, predicted), over the jobs that began and ended in the recorded period."""
    recording, yarn = as_polled(example, runs[0]), Yarn(VERSION)
    ran = [ConfigFrom(since, yarn.read(config)) for since, config in configs_that_ran(example)]
    replayer = Replayer(yarn, recording, ran, example.environment)
    predicted = replayer.figures(yarn.read(example.after))
    after = {line["id"]: line["finished"] - line["submitted"] for line in runs[1] if line["outcome"] != "rejected"}
    for queue, jobs in replayer.recorded.items():
        if pairs := [(job.total, after[job.application.id]) for job in jobs if job.total is not None]:
            said = predicted[queue].mean_total_seconds if queue in predicted else None
            yield queue.path, *map(fmean, zip(*pairs, strict=True)), said or float("nan")


def verdicts(before, after, predicted):
    """A queue has moved if its mean time changed by a fifth, and is steady if by less than a twentieth."""
    if not 1 / 1.2 < after / before < 1.2:
        right_way = predicted > 1.05 * before if after > before else predicted < before / 1.05
        return {"moved, within 20%": abs(predicted - after) <= 0.2 * after, "moved, right way": right_way}
    return {"steady, no false alarm": 1 / 1.15 < predicted / before < 1.15} if 1 / 1.05 < after / before < 1.05 else {}


def score(answered):
    """Takes (case, runs). Gives how often each measure was tried and was right, and the misses."""
    tried, right, misses = Counter(), Counter(), []
    for example, runs in answered:
        for queue, *times in mean_totals(example, runs) if is_complete(runs) else ():
            for measure, is_right in verdicts(*times).items():
                tried[measure] += 1
                right[measure] += is_right
                tried[measure, "no figure"] += math.isnan(times[-1])
                if not is_right:
                    went = "from {:.0f} s to {:.0f} s, predicted {:.0f} s".format(*times)
                    misses.append(f"{example.name}, {measure}: {queue} went {went}")
    return tried, right, misses


def kept_answers(file):
    return json.loads(lzma.decompress(file.read_bytes())) if file and file.exists() else {}


@click.command(help=__doc__)
@click.option("--cases", type=click.IntRange(1), default=40, show_default=True)
@click.option("--seed", default=1, show_default=True)
@click.option("--keep", type=click.Path(path_type=Path), help="An .xz file in which the real answers are kept.")
@click.option("--layouts", is_flag=True, help="Use nested, auto-created, weighted and other kinds of queues.")
def main(cases, seed, keep, layouts):
    examples = [(layout_case if layouts else case)(seed, number) for number in range(cases)]
    answers = kept_answers(keep)
    if missing := [each for each in examples if question(each) not in answers]:
        with real_workload(VERSION, {}) as workload:
            try:
                for each in missing:
                    answers[question(each)] = really_run(workload, each)
            finally:
                if keep:
                    keep.write_bytes(lzma.compress(json.dumps(answers).encode()))
    tried, right, misses = score((each, answers[question(each)]) for each in examples)
    left_out = sum(not is_complete(answers[question(each)]) for each in examples)
    figures = [
        f"{measure} {right[measure]}/{tried[measure]} ({tried[measure, 'no figure']} with no figure)"
        for measure in MARKS
    ]
    click.echo(
        "\n".join(
            [
                *misses,
                "; ".join([*figures, f"{left_out} left out, in which a master was preempted or a job never finished"]),
            ]
        )
    )
    sys.exit(any(right[measure] < mark * tried[measure] for measure, mark in MARKS.items()))


if __name__ == "__main__":
    main()
