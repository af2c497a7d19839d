import json
from pathlib import Path

import pytest

from queueadmin.core.workloads.files.writer import recording_lines
from tests.schedulers.yarn.texts import xml
from tests.schedulers.yarn.workloads.replays import OPEN, TIGHT, recorded, usual_hour


@pytest.fixture
def replay(run):
    Path("live.xml").write_bytes(xml(TIGHT))
    Path("open.xml").write_bytes(xml(OPEN))
    Path("nodes.json").write_text(json.dumps({"nodes": [{"memory_mb": 20_480, "vcores": 20}] * 5}))
    Path("run.jsonl").write_bytes(b"".join(recording_lines(recorded())))
    options = ("--recording", "run.jsonl", "--scheduler", "yarn:3.4.2", "--nodes", "nodes.json")
    return lambda *more: run("replay", "live.xml", *more, *options)


def test_the_answer_comes_first_and_then_each_queue(replay):
    lines = replay("open.xml").stdout.splitlines()
    assert lines[0] == "root.etl's jobs would have finished in 100 seconds instead of 7 minutes."
    assert " ".join(lines[3].split()) == "root.etl 6 0 s -> 0 s 7 min -> 2 min 0 -> 0"


def test_json_has_the_queues_by_path(replay):
    etl = json.loads(replay("open.xml", "--json").stdout)["queues"]["root.etl"]
    times = [(etl[side]["mean_wait_seconds"], etl[side]["mean_total_seconds"]) for side in ("recorded", "predicted")]
    assert times == [(0, 400), (0, 100)]


def test_a_what_if_names_who_loses(replay):
    text = replay("live.xml", "--remove-nodes", "1", "--scale-load", "root.etl=2").stdout
    assert text.startswith("With 1 fewer node and 2 times the jobs of root.etl, root.etl's jobs would have finished in")
    assert "Users who lose most:\n  ann: " in text


def test_a_load_is_scaled_by_a_queues_short_name(replay):
    short, full = (replay("live.xml", "--scale-load", f"{name}=2") for name in ("etl", "root.etl"))
    assert (short.exit_code, short.stdout) == (0, full.stdout)


def test_a_short_recording_gives_no_answer(replay):
    Path("run.jsonl").write_bytes(b"".join(recording_lines(recorded(usual_hour()[:3]))))
    result = replay("open.xml")
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.startswith("No answer: no queue has a figure. Only 3 jobs began and ended")


def test_rules_are_judged_by_the_replay(replay):
    Path("rules.toml").write_text('[[rule]]\nname = "Waits"\nkind = "waits"\nmax = 2')
    Path("tight.xml").write_bytes(xml(TIGHT | {"root.etl.user-limit-factor": "0.05"}))
    assert replay("open.xml", "--rules", "rules.toml").exit_code == 0
    result = replay("tight.xml", "--rules", "rules.toml", "--json")
    assert (result.exit_code, [each["queue"] for each in json.loads(result.stdout)["findings"]]) == (1, ["root.etl"])
    assert "Leave out the what-if" in replay("tight.xml", "--rules", "rules.toml", "--add-nodes", "9").stderr
    Path("run.jsonl").write_bytes(b"".join(recording_lines(recorded(usual_hour()[:3]))))
    result = replay("open.xml", "--rules", "rules.toml")
    assert (result.exit_code, "the rule counts as broken" in result.stdout) == (1, True)


def test_a_queue_without_figures_has_the_same_keys_in_json(replay):
    Path("run.jsonl").write_bytes(b"".join(recording_lines(recorded(usual_hour()[:3]))))
    etl = json.loads(replay("open.xml", "--json").stdout)["queues"]["root.etl"]
    assert etl["predicted"] == etl["before"] == dict.fromkeys(etl["recorded"])


def test_a_file_that_would_not_load_is_refused(replay):
    result = replay("wrong-sum.xml")
    assert (result.exit_code, "would not load wrong-sum.xml" in result.stderr) == (1, True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--scale-load", "root.etl"), "is not QUEUE=FACTOR"),
        (("--scale-load", "adhok=2"), "Did you mean root.adhoc?"),
        (("--partition", "gpu"), "--partition needs"),
        (("--add-nodes", "1", "--remove-nodes", "1"), "Give either"),
        (("--node-label", "fast"), "--node-label needs"),
        (("--remove-nodes", "5"), "At least one must stay"),
    ],
)
def test_a_bad_option_is_explained(replay, options, message):
    result = replay("open.xml", *options)
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_the_nodes_are_needed(replay, run):
    result = run("replay", "live.xml", "open.xml", "--recording", "run.jsonl")
    assert (result.exit_code, "--nodes" in result.stderr) == (2, True)
