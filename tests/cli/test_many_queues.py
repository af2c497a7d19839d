import json
from pathlib import Path

import pytest

from tests.core.bulk.configs import QUEUES_YAML, SUBMIT
from tests.schedulers.yarn.texts import TWO_QUEUES, xml


def changes(result):
    found = json.loads(result.stdout)["changes"]
    return {(entry["queue"], each["key"]): each["new"] for entry in found for each in entry["settings"]}


def test_a_pattern_and_then_an_exception_to_it(run):
    result = run("set", "good.xml", "*", "user-limit-factor=2", "etl", "user-limit-factor=3", "--json")
    assert changes(result) == {("root.etl", "user-limit-factor"): "3", ("root.adhoc", "user-limit-factor"): "2"}
    assert [each["queues"] for each in json.loads(result.stdout)["left_out"]] == [["root"]]


@pytest.mark.parametrize(
    "words",
    [("x*", "priority=1"), ("*", "--right", "both"), ("general", "--grant", "ann"), ("*", "--grant", "*"), ("*",)],
)
def test_a_wrong_call_exits_2_and_writes_nothing(run, words):
    assert run("set", "good.xml", *words, "-i").exit_code == 2
    assert Path("good.xml").read_bytes() == xml(TWO_QUEUES)


def test_a_name_with_a_wildcard_still_means_that_queue(run):
    Path("odd.xml").write_bytes(xml({"root.queues": "a*,ab", "root.a*.capacity": "50", "root.ab.capacity": "50"}))
    assert changes(run("set", "odd.xml", "a*", "priority=1", "--json")) == {("root.a*", "priority"): "1"}


def test_grant_and_revoke(run):
    assert run("set", "good.xml", "root.+", "--grant", "ann", "--grant", "group:ops", "-i").exit_code == 0
    assert changes(run("set", "good.xml", "etl", "--revoke", "ann", "--json")) == {("root.etl", SUBMIT): " ops"}
    assert "because everyone may" in run("set", "good.xml", "etl", "--revoke", "ann").stderr


def test_adding_and_removing_a_queue_gives_the_same_bytes(run):
    share = ("--balance", "etl", "-i")
    added = run("add", "good.xml", "root", "bi", "priority=1", "--share", "10", "--user", "ann", *share, "--json")
    assert changes(added).items() >= {("root.bi", "capacity"): "10", ("root.bi", SUBMIT): "ann"}.items()
    assert run("remove", "good.xml", "bi", *share).exit_code == 0
    assert Path("good.xml").read_bytes() == xml(TWO_QUEUES)


def test_a_config_map_keeps_its_wrapping(run):
    Path("queues.yaml").write_text(QUEUES_YAML)
    wrapped = "# Ours.\n" + run("convert", "queues.yaml", "--to", "configmap").stdout
    Path("map.yaml").write_text(wrapped)
    assert run("add", "map.yaml", "root", "bi", "maxapplications=5", "-i").exit_code == 0
    assert "name: bi" in Path("map.yaml").read_text()
    assert run("remove", "map.yaml", "bi").stdout == wrapped


def test_house_rules_stop_a_new_queue(run):
    Path("rules.toml").write_text('[[rule]]\nname = "Plain"\nkind = "name"\nunder = "root"\npattern = "[a-z]+"\n')
    assert run("add", "good.xml", "root", "B2", "--share", "5", "--rules", "rules.toml", "-i").exit_code == 1
    assert run("remove", "good.xml", "root", "-i").exit_code == 2
    assert Path("good.xml").read_bytes() == xml(TWO_QUEUES)
