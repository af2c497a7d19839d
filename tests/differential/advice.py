"""Runs the advice for messy workloads on the real Capacity Scheduler, and compares it with a known fix.

python -m tests.differential.advice --cases 24 --seed 1
"""

import sys
from statistics import fmean

import click

from queueadmin.core.document import QueueId
from queueadmin.core.workloads.advice.fix_waiting import fix_waiting
from queueadmin.core.workloads.advice.trials import Bench
from queueadmin.core.workloads.replay.jobs import ConfigFrom
from queueadmin.core.workloads.replay.replayer import Replayer
from queueadmin.schedulers.yarn.scheduler import Yarn
from tests.differential.replay_cases import CHANGES, case
from tests.differential.replays import VERSION, as_polled, really_run
from tests.differential.user_limits import real_workload

LIMITS = ("user-limit", "ceiling", "master-limit", "parallel-limit")
MARK = 0.9


def limited_cases(seed):
    """Yields (case, target). The config before holds the target back with one limit, and the one after lifts it."""
    for number in (each for each in range(10**6) if CHANGES[each % len(CHANGES)] in LIMITS):
        example = case(seed, number)
        before, after = (Yarn(VERSION).read(each) for each in (example.before, example.after))
        changed = [each for each in before.settings if before.value(each) != after.value(each)]
        if changed and float(before.value(changed[0])) > float(after.value(changed[0])):
            example = example._replace(before=example.after, after=example.before)
        yield from ((example, each.queue) for each in changed)


def ended(lines):
    return [line for line in lines if line["finished"] is not None and line["outcome"] != "rejected"]


def mean_totals(lines):
    lines = ended(lines)
    queues = {line["queue"] for line in lines}
    return {q: fmean(line["finished"] - line["submitted"] for line in lines if line["queue"] == q) for q in queues}


def advised(example, target, lines):
    live = (yarn := Yarn(VERSION)).read(example.before)
    replayer = Replayer(yarn, as_polled(example, lines), [ConfigFrom(0, live)], example.environment)
    return fix_waiting(Bench(replayer, live), QueueId("", target))


def miss(workload, example, target, runs):
    """Good advice gains at least 70% of what the known fix gains, and slows no queue a tenth more than it does."""
    before, fixed = map(mean_totals, runs)
    advice = advised(example, target, runs[0])
    if not advice.options:
        return f"{before[target]:.0f} s, known fix {fixed[target]:.0f} s. No advice: {advice.summary}"
    workload.start(
        advice.options[0].applied_to(Yarn(VERSION).read(example.before)).data, example.nodes, site=example.site
    )
    if not (lines := workload.replay(example.jobs)):
        return "a master was preempted"
    if len(ended(lines)) < len(ended(runs[0])):
        return "a job no longer finished"
    got = mean_totals(lines)
    hurt = sorted(q for q in before if q != target and got[q] > 1.1 * max(before[q], fixed[q]))
    if before[target] - got[target] >= 0.7 * (before[target] - fixed[target]) and not hurt:
        return ""
    became = f"{before[target]:.0f} s became {got[target]:.0f} s (known fix {fixed[target]:.0f} s)"
    return f"{became}; hurt: {hurt}; {advice.options[0].edits}"


@click.command(help=__doc__)
@click.option("--cases", type=click.IntRange(1), default=24, show_default=True)
@click.option("--seed", default=1, show_default=True)
def main(cases, seed):
    misses, left_out, examples = [], 0, limited_cases(seed)
    with real_workload(VERSION, {}) as workload:
        while len(misses) < cases:
            example, target = next(examples)
            runs = really_run(workload, example)
            if not runs or mean_totals(runs[0])[target] < 1.2 * mean_totals(runs[1])[target]:
                left_out += 1
            else:
                misses.append(miss(workload, example, target, runs))
                click.echo(f"{example.name}: {misses[-1]}\n" if misses[-1] else "", nl=False)
    right = misses.count("")
    click.echo(f"advice {right}/{cases}; {left_out} left out: the known fix gained little, or a master was preempted")
    sys.exit(right < MARK * cases)


if __name__ == "__main__":
    main()
