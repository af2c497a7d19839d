"""The commands on workloads that the real core ran. It breaks ties at random, so no two of its runs are the same.

To record again: RECORD=1 pytest tests/differential/test_yunikorn_workloads.py -m real
"""

import os

import pytest

from queueadmin.schedulers.yunikorn.scheduler import YuniKorn
from tests.differential.recording import FOLDER
from tests.differential.yunikorn_workloads import case_file, cases, score
from tests.real.machine import require_programs

FILE = FOLDER / "yunikorn-workloads.jsonl.gz"
FAMILY = {family.__name__: number for number, family in enumerate(cases.FAMILIES)}


@pytest.fixture(scope="module")
def recorded():
    return case_file.read(FILE)


def test_a_replay_predicts_what_the_core_did(recorded):
    found = score.replay(recorded)
    assert found.misses == []
    assert found.tried["moved, within 20%"] >= len(recorded)


@pytest.mark.slow
@pytest.mark.parametrize("form", ["samples", "plain"])
def test_so_it_does_without_the_pods(recorded, form):
    found = score.replay([case for case in recorded if case["family"] in ("ceiling", "new-rule")], form)
    assert found.misses == []
    assert found.tried["moved, within 20%"]


@pytest.mark.slow
def test_the_limit_that_was_in_the_way_is_named(recorded):
    found = score.explain(recorded)
    assert found.misses == []
    assert found.tried["cause"]


def test_a_plain_file_without_groups_gets_no_figure_under_a_group_limit(recorded):
    [case] = (case for case in recorded if case["family"] == "group-limit")
    target = score.ask(case, "plain", "replay", "proposed.yaml")["queues"][case["target"]]
    assert set(target["predicted"].values()) == {None}


@pytest.mark.real
@pytest.mark.parametrize("version", YuniKorn.versions)
def test_on_the_real_core(version):
    require_programs("go")
    fresh = [case_file.judged(version, FAMILY[name], messy=True) for name in ("user_limit", "template")]
    assert score.replay(fresh).misses == []
    assert str(score.advice(fresh[:1], lambda case: case["after"])) == "advice 1/1"
    assert not score.advice(fresh[:1], lambda case: case["before"]).passes
    if os.environ.get("RECORD") and version == YuniKorn.versions[-1]:
        names = ("ceiling", "group_limit", "parallel_limit", "gangs", "preemption", "new_rule", "gpus")
        case_file.write(FILE, [case_file.judged(version, FAMILY[name], messy=name == "gangs") for name in names])
