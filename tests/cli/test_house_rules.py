import json
from pathlib import Path

import pytest

from tests.schedulers.yarn.texts import TWO_QUEUES, xml

ROOM = '[[rule]]\nname = "Leave room"\nunder = "root"\nsetting = "maximum-capacity"\nmax = 80\n'


@pytest.fixture
def with_rules(run):
    Path("half.xml").write_bytes(xml(TWO_QUEUES | {"root.etl.maximum-capacity": "80"}))

    def with_rules(text, *arguments):
        """The exit status, and the severity and queue of each finding about a rule, by code."""
        Path("rules.toml").write_text(text)
        result, found = run(*arguments, "--rules", "rules.toml", "--json"), {}
        for each in json.loads(result.stdout)["findings"]:
            if each["code"].startswith("house-rule"):
                found.setdefault(each["code"], []).append((each["severity"], each["queue"]))
        return result.exit_code, found

    return with_rules


def test_check_gives_one_error_for_each_queue_and_still_says_that_the_scheduler_would_start(with_rules, run):
    status, found = with_rules(ROOM, "check", "good.xml")
    assert (status, [severity for severity, _ in found["house-rule"]]) == (1, ["error", "error"])
    assert json.loads(run("check", "good.xml", "--rules", "rules.toml", "--json").stdout)["accepted"] is True
    assert "would start on it, but it breaks a house rule" in run("check", "good.xml", "--rules", "rules.toml").stdout


@pytest.mark.parametrize("action", ["warn", "approve"])
def test_a_rule_that_does_not_block_is_a_warning(with_rules, action):
    status, found = with_rules(f'{ROOM}action = "{action}"', "check", "half.xml")
    assert (status, [severity for severity, _ in found["house-rule"]]) == (0, ["warning"])


@pytest.mark.parametrize(("year", "status", "code"), [(2999, 0, "house-rule-excepted"), (2020, 1, "house-rule")])
def test_an_exception_applies_until_it_expires(with_rules, year, status, code):
    text = f'{ROOM}[[exception]]\nrule = "Leave room"\nreason = "Agreed"\nexpires = {year}-01-01'
    result, found = with_rules(text, "check", "half.xml")
    assert (result, list(found)) == (status, [code])


@pytest.mark.parametrize(
    "rule",
    [
        'kind = "owner"',
        'kind = "ticket"',
        'kind = "max-loss"\nmax = 10',
        'setting = "maxapplications"\nmax = 10',
        'kind = "waits"\nmax = 2',
        'setting = "capacity"\nunder = "root.elt"\nmax = 10\naction = "warn"',
        'setting = "capacity"\nlabel = "gup"\nmax = 10',
        'effective = "guaranteed-memory"\nmax = "1 GB"',
    ],
)
def test_a_rule_that_the_file_cannot_answer_is_named(with_rules, rule):
    found = with_rules(f'[[rule]]\nname = "R"\n{rule}', "check", "good.xml")
    assert found == (0, {"house-rule-not-judged": [("warning", None)]})


@pytest.mark.parametrize("rule", ['setting = "capacity"\nmax = 10', 'kind = "ticket"', 'kind = "max-loss"\nmax = 10'])
@pytest.mark.parametrize("command", [("check", "good.xml"), ("plan", "good.xml", "half.xml")])
def test_a_blocking_rule_with_a_misspelt_queue_fails(with_rules, run, rule, command):
    found = with_rules(f'[[rule]]\nname = "R"\nunder = "root.elt"\n{rule}', *command)
    assert found == (1, {"house-rule-not-judged": [("error", None)]})
    assert "no queue root.elt. Did you mean root.etl?" in run(*command, "--rules", "rules.toml").stdout


def test_a_rule_may_be_copied_to_the_path_of_a_coming_rename(with_rules):
    rule = '[[rule]]\nname = "{0}"\nunder = "root.{0}"\nitself = true\nsetting = "capacity"\nmin = 1\n'
    assert with_rules(rule.format("etl") + rule.format("loads"), "check", "good.xml")[0] == 0


def test_plan_fails_only_for_what_the_change_brings(with_rules):
    assert with_rules(ROOM, "plan", "good.xml", "half.xml")[0] == 0
    status, found = with_rules(ROOM, "plan", "half.xml", "good.xml")
    assert (status, [queue for severity, queue in found["house-rule"] if severity == "error"]) == (1, ["root.etl"])


@pytest.mark.parametrize(("value", "status"), [(70, 0), (90, 1)])
def test_set_writes_only_what_keeps_the_rules(with_rules, value, status):
    assert with_rules(ROOM, "set", "half.xml", "etl", f"maximum-capacity={value}", "-o", "new.xml")[0] == status
    assert Path("new.xml").exists() == (not status)


def test_a_misspelt_setting_ends_the_command_with_its_line(run):
    Path("rules.toml").write_text(ROOM.replace("capacity", "capacty"))
    result = run("check", "good.xml", "--rules", "rules.toml")
    assert (result.exit_code, "rules.toml:4:" in result.stderr) == (2, True)
