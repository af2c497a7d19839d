"""Scores the commands on what the real core did. A queue that gets no figure counts as a miss."""

import json
from collections import Counter
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from click.testing import CliRunner

from queueadmin.cli.main import main
from queueadmin.core.workloads.files.writer import recording_lines
from queueadmin.core.workloads.recording import Recording
from tests.differential.yunikorn_workloads import judge

MARKS = {"moved, within 20%": 0.85, "moved, right way": 0.97, "steady, no false alarm": 0.97}
MARKS |= {"cause": 0.95, "advice": 0.9}
FORMS = ("pods", "samples", "plain")
"""All that a poll records; that without the pods; and only the keys that every recording file must have."""
PLAIN = ("id", "user", "queue", "submitted", "started", "finished", "memory_seconds", "vcore_seconds")


class Score:
    def __init__(self):
        self.tried, self.right, self.misses = Counter(), Counter(), []

    def count(self, measure, right, case, detail):
        self.tried[measure] += 1
        self.right[measure] += bool(right)
        if not right:
            self.misses.append(f"{case['id']} ({case['family']}) {measure}: {detail}"[:200])

    def __str__(self):
        figures = "; ".join(f"{measure} {self.right[measure]}/{self.tried[measure]}" for measure in sorted(self.tried))
        return "\n".join([*self.misses, figures])

    @property
    def passes(self):
        return bool(self.tried) and all(self.right[each] >= MARKS[each] * self.tried[each] for each in self.tried)


def recording_file(case, form):
    recording = case["recording" if form == "pods" else "samples_only"]
    if form != "plain":
        return b"".join(recording_lines(msgspec.convert(recording, Recording)))
    lines = [
        {key: each.get(key, 0 if key.endswith("seconds") else None) for key in PLAIN}
        | {"preempted_containers": each.get("preempted_containers", 0)}
        | {"samples": [sample[:7] for sample in each.get("samples", ())]}
        for each in recording["applications"]
    ]
    return "".join(json.dumps(line) + "\n" for line in lines).encode()


def ask(case, form, command, *arguments):
    """The JSON of a command on the case's files: live.yaml, proposed.yaml, its recording and its nodes."""
    with TemporaryDirectory() as folder, chdir(folder):
        Path("live.yaml").write_text(case["before"])
        Path("proposed.yaml").write_text(case["after"])
        Path("nodes.json").write_text(json.dumps(case["cluster"]))
        Path("recording.jsonl").write_bytes(recording_file(case, form))
        options = ["--recording", "recording.jsonl", "--nodes", "nodes.json", "--json"]
        options += ["--scheduler", f"yunikorn:{case['version']}"]
        done = CliRunner().invoke(main, [command, "live.yaml", *arguments, *options], catch_exceptions=False)
    assert done.stdout.startswith("{"), done.output
    return json.loads(done.stdout)


def totals(results):
    """Of the queues in which every job ended."""
    return {
        queue: figures["mean_total_seconds"]
        for queue, figures in results.items()
        if not (figures["never_finished"] or figures["rejected"])
    }


def compare(score, case, predicted):
    """A queue has moved if its mean time changed by a fifth, and is steady if by less than a twentieth."""
    before, after = totals(case["results"]["before"]), totals(case["results"]["after"])
    for queue in sorted(before.keys() & after.keys()):
        was, real, said = before[queue], after[queue], predicted.get(queue) or float("nan")
        detail = f"{queue} went from {was:.0f} s to {real:.0f} s, predicted {said:.0f} s"
        if not 1 / 1.2 < real / was < 1.2:
            score.count("moved, within 20%", abs(said - real) <= 0.2 * real, case, detail)
            score.count("moved, right way", said > 1.05 * was if real > was else said < was / 1.05, case, detail)
        elif 1 / 1.05 < real / was < 1.05:
            score.count("steady, no false alarm", 1 / 1.15 < said / was < 1.15, case, detail)


def replay(cases, form="pods"):
    score = Score()
    for case in cases:
        queues = ask(case, form, "replay", "proposed.yaml")["queues"]
        predicted = {queue: each["predicted"]["mean_total_seconds"] for queue, each in queues.items()}
        compare(score, case, predicted)
    return score


def explain(cases, form="pods"):
    score = Score()
    for case in (case for case in cases if case["cause"]):
        causes = [cause["code"] for cause in ask(case, form, "explain", "--queue", case["target"])["causes"]]
        score.count("cause", causes[:1] == [case["cause"]], case, f"{causes}, not {case['cause']}")
    return score


def advice(cases, advised):
    """`advised(case)` is a config or None. The real core runs it.

    Good advice gains at least 70% of what the known fix gains, and slows no other queue a tenth more than it does.
    """
    score = Score()
    for case in (case for case in cases if case["cause"]):
        before, fixed, target = totals(case["results"]["before"]), totals(case["results"]["after"]), case["target"]
        if target not in before:
            continue
        config = advised(case)
        got = totals(judge.results(case, judge.run(case["version"], case, config))) if config else {}
        if not got.keys() >= before.keys():
            score.count("advice", False, case, "a job did not finish" if config else "no advice")
            continue
        hurt = [queue for queue in before if queue != target and got[queue] > 1.1 * max(before[queue], fixed[queue])]
        gained = before[target] - got[target] >= 0.7 * (before[target] - fixed[target])
        detail = f"{before[target]:.0f} s became {got[target]:.0f} s (known fix {fixed[target]:.0f} s); hurt: {hurt}"
        score.count("advice", gained and not hurt, case, detail)
    return score
