import json
from pathlib import Path

import pytest

from queueadmin.core.workloads import moments
from tests.schedulers.yarn.texts import TWO_QUEUES, xml

EPOCH = 1_800_000_000


def save(*applications):
    Path("run.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in applications))


def application(name, queue, held, asked, polls, **more):
    """It holds and asks for these GB from its first poll to its last."""
    samples = [[at, held * 1024, held, held, asked * 1024, asked, asked] for at in polls]
    return {"id": name, "user": name, "queue": queue, "submitted": polls[0], "samples": samples, **more}


@pytest.fixture
def explain(run):
    """root.etl has 60 of 100 GB. ann lacks half of what she wants for 600 s, and cy waits to start for 60 s."""
    Path("live.xml").write_bytes(xml(TWO_QUEUES | {"root.adhoc.max-parallel-apps": "1"}))
    Path("nodes.json").write_text(json.dumps({"nodes": [{"memory_mb": 102_400, "vcores": 100}]}))
    save(
        application("ann", "etl", 61, 61, range(0, 601, 30)),
        application("bob", "root.adhoc", 1, 0, [0, 600]),
        application("cy", "root.adhoc", 0, 1, [300, 330]),
    )
    return lambda *more: run("explain", "live.xml", "--recording", "run.jsonl", *more)


def answer(explain, *more):
    return json.loads(explain("--nodes", "nodes.json", "--json", *more).stdout)


def seconds(explain, *more):
    return {cause["code"]: cause["seconds"] for cause in answer(explain, *more)["causes"]}


def test_a_cause_has_its_setting_and_share(explain):
    (cause,) = answer(explain, "--queue", "etl")["causes"]
    facts = {"code": "user-limit", "share": 1, "queue": "root.etl", "setting": "user-limit-factor", "users": ["ann"]}
    assert facts.items() <= cause.items()
    assert "user-limit-factor of root.etl was 1" in cause["message"]


def test_a_parent_adds_up_its_leaves_and_a_period_cuts_them(explain):
    assert seconds(explain, "--queue", "root") == {"user-limit": 300, "parallel-limit": 60}
    assert seconds(explain, "--from", "330", "--to", "450") == {"user-limit": 60, "parallel-limit": 30}


def test_without_a_queue_those_that_waited_most_come_first(explain):
    lines = explain("--nodes", "nodes.json").stdout.splitlines()
    assert [line for line in lines if line.startswith("root.")] == ["root.etl: 5 min", "root.adhoc: 60 s"]


def test_what_still_waits_at_the_end_is_told_apart(explain):
    assert [cause["code"] for cause in answer(explain)["now"]] == ["user-limit"]
    assert answer(explain, "--queue", "adhoc")["now"] == answer(explain, "--to", "400")["now"] == []


def test_the_queues_that_still_wait_are_named_and_a_tiny_wait_gets_no_causes(explain):
    covered = {"period": [0, 90_000], "poll_seconds": 30}
    save(
        application("ann", "etl", 61, 61, [0, 89_990], recording=covered),
        application("cy", "root.adhoc", 0, 1, [300, 330]),
    )
    lines = explain("--nodes", "nodes.json").stdout.splitlines()
    headings = [line.partition(" (")[0] for line in lines[1:] if line and not line.startswith((" ", "Note"))]
    assert headings == ["root.etl: 12.5 h", "Next: root.adhoc", "Still waiting at the end, in root.etl"]


def test_without_nodes_it_says_what_it_cannot_know(explain):
    told = explain("--queue", "root").stdout
    assert "Without the nodes" in told
    assert "17%  Limit on running applications" in told


def test_a_gap_is_not_waiting_and_equal_samples_count_for_every_poll(explain):
    covered = {"period": [0, 3000], "poll_seconds": 30, "gaps": [[600, 1200]]}
    save(application("ann", "etl", 61, 61, [0, 2970], recording=covered))
    assert seconds(explain) == {"user-limit": 1200}
    assert "Nothing was recorded for 10 min" in explain().stdout


def test_a_long_recording_is_read_at_even_steps(explain, monkeypatch):
    monkeypatch.setattr(moments, "MOST_MOMENTS", 50)
    save(application("ann", "etl", 61, 61, [0, 10**9], recording={"period": [0, 10**9], "poll_seconds": 1}))
    assert seconds(explain) == {"user-limit": pytest.approx(10**9 / 2)}


def test_the_resource_managers_own_answer_explains_masters_that_waited(explain):
    def listed(number, queue, *times):
        submitted, launched, finished = ((EPOCH + each) * 1000 for each in times)
        return {
            "id": f"application_1_{number}",
            "user": "ann",
            "queue": queue,
            "state": "FINISHED",
            "startedTime": submitted,
            "launchTime": launched,
            "finishedTime": finished,
            "finalStatus": "SUCCEEDED",
            "memorySeconds": 2048 * 600,
            "vcoreSeconds": 1200,
        }

    apps = [listed(1, "adhoc", 0, 0, 600), listed(2, "adhoc", 300, 600, 1200), listed(3, "etl", 0, 60, 660)]
    Path("run.jsonl").write_text(json.dumps({"apps": {"app": apps}}, indent=1))
    assert seconds(explain) == {"parallel-limit": 300, "unknown": 60}
    assert "one look at the ResourceManager" in explain().stdout


def test_the_resource_managers_own_list_of_nodes_is_read_without_those_that_give_nothing(explain):
    def node(number, state):
        return {"id": f"n{number}:1", "state": state, "totalResource": {"memory": 51_200, "vCores": 50}}

    by_hand = answer(explain)
    nodes = [node(*each) for each in enumerate(("RUNNING", "LOST", "UNHEALTHY", "RUNNING"))]
    Path("nodes.json").write_text(json.dumps({"nodes": {"node": nodes}}), encoding="utf-8-sig")
    assert answer(explain) == by_hand
    negative = {**nodes[0], "totalResource": {"memory": -1, "vCores": 1}}
    for bad in ({}, {"node": nodes[1:3]}, {"node": [{"id": 1}]}, {"node": [nodes[0], negative]}):
        Path("nodes.json").write_text(json.dumps({"nodes": bad}))
        assert explain("--nodes", "nodes.json").exit_code == 2, bad


def test_one_look_counts_no_time_after_it(explain):
    covered = {"period": [0, 1000], "poll_seconds": 30}
    save(
        application("ann", "etl", 61, 61, [1000], submitted=0, started=0, recording=covered),
        application("bob", "adhoc", 1, 0, [1000], submitted=0),
        application("cy", "adhoc", 0, 1, [1000], submitted=992),
    )
    assert seconds(explain) == {"user-limit": 15, "parallel-limit": 8}


@pytest.mark.parametrize(
    ("content", "more", "told"),
    [
        (None, ["--queue", "elt"], "Did you mean root.etl?"),
        (None, ["--from", "yesterday"], "Give a time"),
        (None, ["--from", "2026-03-01T09:00"], "from second 0 to 600"),
        (None, ["--recording", "none.jsonl"], "none.jsonl: The file cannot be read"),
        ('\n{"id": "a"', [], "run.jsonl:2: The file is cut"),
        ('{"apps": {"app": [\n{"id"', [], "run.jsonl:2: The ResourceManager's answer is cut"),
        ('{"apps": {}}', [], "lists no application"),
        ('<?xml version="1.0"?><apps/>', [], "Accept: application/json"),
        ("<html>401", [], "--negotiate"),
    ],
)
def test_a_wrong_call_or_file_exits_2(explain, content, more, told):
    if content:
        Path("run.jsonl").write_text(content)
    result = explain(*more)
    assert (result.exit_code, told in result.stderr) == (2, True), result.output
