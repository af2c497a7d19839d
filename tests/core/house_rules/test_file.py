from datetime import UTC, datetime

import pytest

from queueadmin.core.findings import Unreadable
from queueadmin.core.house_rules.file import MAX_BYTES, read_rules, write_rules
from queueadmin.core.house_rules.rule import STARTERS, RuleException, RuleSet
from tests.core.house_rules.judging import NOW, SCHEDULERS

ROOM = '[[rule]]\nname = "Room"\nunder = "root"\nsetting = "maximum-capacity"\nmax = 80\n'
OTHER = '[[rule]]\nname = "Other"\n'
EXCEPTION = '[[exception]]\nrule = "Room"\nreason = "Agreed"\n'


def read(text):
    return read_rules(text.encode(), SCHEDULERS)


@pytest.mark.parametrize("rules", [(), STARTERS])
def test_what_is_written_reads_back_the_same(rules):
    reason = 'He said "fine" \\ é 👨\u200d🔧'
    exceptions = [RuleException(rule=each.name, reason=reason, expires=NOW, change=3, by="ann") for each in rules]
    written = RuleSet(rules=rules, exceptions=tuple(exceptions))
    assert read(write_rules(written)) == written


def test_a_file_from_windows_reads_the_same():
    assert read("\ufeff" + ROOM.replace("\n", "\r\n")) == read(ROOM)


def test_a_date_lasts_to_the_end_of_that_day():
    assert read(f"{ROOM}{EXCEPTION}expires = 2026-01-31").exceptions[0].expires == datetime(2026, 2, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("more", "line", "words"),
    [
        ("mxa = 3", 6, "Did you mean max?"),
        ('min = "lots"', 6, "not an amount"),
        ('min = "2 GB"', 6, "a percentage"),
        ("min = 90", 6, "above max"),
        ("min = nan", 6, "ordinary number"),
        ("min = true", 6, "a number"),
        ('action = "deny"', 6, "block, approve, warn"),
        ("approvals = 2", 6, "unless the action is approve"),
        ('pattern = "x"', 6, "no effect"),
        ("max = 1", 6, "not valid TOML"),
        ('[[rules]]\nname = "x"', 6, "Did you mean rule?"),
        (ROOM, 7, "Another rule has this name"),
        ('[[rule]]\nkind = "owner"', 6, "name is missing"),
        (f'{OTHER}setting = "maximum-capcity"\nmax = 1', 8, "Did you mean maximum-capacity?"),
        (f'{OTHER}setting = "resources.max.cpu"\nmax = 1', 8, "no setting"),
        (f'{OTHER}setting = "properties.priority.ofset"\nmax = 1', 8, "properties.priority.offset?"),
        (f'{OTHER}setting = "leaf-queue-template.capcity"\nmax = 1', 8, "leaf-queue-template.capacity?"),
        (f'{OTHER}setting = "submitacl"\nallowed = ["a"]', 8, "no-open-acl"),
        (f'{OTHER}setting = "capacity"', 6, "Give min, max or both"),
        (f'{OTHER}setting = "state"\nallowed = ["RUNING"]', 9, "RUNNING, STOPPED"),
        (f'{OTHER}setting = "maximum-am-resource-percent"\nmax = 50', 9, "between 0 and 1"),
        (f'{OTHER}effective = "ceiling-memory"\nmax = 500', 9, "a size"),
        (f'{OTHER}effective = "ceiling"\nmax = 5', 8, "ceiling-percent"),
        (f'{OTHER}kind = "owner"\nunder = "etl"', 9, "full path"),
        (f'{OTHER}kind = "owner"\nunder = "root.*"', 9, "full path"),
        (f'{OTHER}kind = "name"\npattern = "(?=a)"', 9, "RE2"),
        (f'{OTHER}kind = "ticket"\npattern = "[0-9]*"', 9, "empty reason"),
        (f'{OTHER}kind = "max-loss"', 6, "percentage below 100"),
        (EXCEPTION, 6, "expires is missing"),
        (f'{EXCEPTION}expires = "soon"', 9, "a date"),
        (f"{EXCEPTION.replace('Room', 'Rom')}expires = 2026-01-31", 7, "Did you mean Room?"),
    ],
)
def test_a_mistake_is_refused_with_its_line(more, line, words):
    with pytest.raises(Unreadable) as caught:
        read(f"{ROOM}{more}\n")
    assert (caught.value.finding.line, words in caught.value.finding.message) == (line, True), caught.value


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no rules"),
        ('[rule]\nname = "x"', "double brackets"),
        (ROOM * 101, "more than 100"),
        ("#" * (MAX_BYTES + 1), "larger than"),
        ("a = " + "[" * 5000, "too deeply"),
        ("a." * 100_000 + "a = 1", "too deeply"),
    ],
    ids=range(6),
)
def test_a_file_that_is_empty_or_past_a_limit_is_refused(text, words):
    with pytest.raises(Unreadable, match=words):
        read(text)
