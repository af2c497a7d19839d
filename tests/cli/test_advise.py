import json
from pathlib import Path

import pytest

from queueadmin.core.workloads.files.writer import recording_lines
from tests.schedulers.yarn.texts import xml
from tests.schedulers.yarn.workloads.replays import TIGHT, recorded, usual_hour

FACTOR = "yarn.scheduler.capacity.root.etl.user-limit-factor"


@pytest.fixture
def advise(run):
    Path("live.xml").write_bytes(xml(TIGHT))
    Path("nodes.json").write_text(json.dumps({"nodes": [{"memory_mb": 20_480, "vcores": 20}] * 5}))
    Path("run.jsonl").write_bytes(b"".join(recording_lines(recorded())))
    options = ("--recording", "run.jsonl", "--scheduler", "yarn:3.4.2", "--nodes", "nodes.json")
    return lambda *more, live="live.xml": run("advise", live, *more, *options)


def test_it_names_the_edit_and_who_gains_and_writes_nothing_unasked(advise):
    result = advise()
    assert result.stdout.splitlines()[:3] == [
        "Option 1: Recommended",
        "  In root.etl, change user-limit-factor from 0.2 to 1.",
        "  root.etl's jobs would have finished in 100 seconds instead of 7 minutes. No queue would have been slower.",
    ]
    assert (result.exit_code, Path("live.xml").read_bytes()) == (0, xml(TIGHT))


def test_the_proposed_file_keeps_its_wrapping_and_layout(advise):
    lines = [f"yarn.scheduler.capacity.{key}={value}\r\n" for key, value in TIGHT.items()]
    Path("box.txt").write_bytes(text := "".join(["# From the Ambari box\r\n", *lines]).encode())
    answer = json.loads(advise("--queue", "etl", "--json", "-o", "new.txt", live="box.txt").stdout)
    expected = text.replace(f"{FACTOR}=0.2".encode(), f"{FACTOR}=1".encode())
    assert Path("new.txt").read_bytes() == answer["config"].encode() == expected


def test_with_nothing_to_propose_there_is_no_config(advise):
    result = advise("--queue", "root.adhoc", "--json", "-o", "new.xml")
    assert (result.exit_code, json.loads(result.stdout)["config"], Path("new.xml").exists()) == (1, None, False)


def test_house_rules_limit_the_options(advise):
    Path("rules.toml").write_text('[[rule]]\nname = "Modest"\nsetting = "user-limit-factor"\nmax = 0.5\n')
    assert "from 0.2 to 0.5." in advise("--rules", "rules.toml").stdout


def test_a_short_recording_gives_no_answer(advise):
    Path("run.jsonl").write_bytes(b"".join(recording_lines(recorded(usual_hour()[:3]))))
    result = advise("--json")
    assert (result.exit_code, json.loads(result.stdout)["config"]) == (2, None)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--queue", "etk"), "root.etl"),
        (("--lock", "etl"), "--right-size"),
        (("--right-size", "--lock", "etl"), "lock fewer"),
        (("--option", "3"), "no option 3"),
    ],
)
def test_a_wrong_call_says_what_is_wrong(advise, options, words):
    result = advise(*options)
    assert (result.exit_code, words in result.stderr) == (2, True)
