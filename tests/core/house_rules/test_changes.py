"""Only what a change brings, or makes worse, counts against it."""

from datetime import timedelta

import pytest

from queueadmin.core.document import QueueId
from queueadmin.core.house_rules.judge import Proposal
from tests.core.house_rules.judging import NODES, NOW, blocked, broken, yarn, yunikorn

ROOM = {"setting": "maximum-capacity", "max": 80}
OWN = {"root.bi.priority": 7}
RENAMED = {"root.queues": "BI,etl", "root.bi.capacity": None, "root.BI.capacity": 40, "root.BI.priority": 7}
NEW_LEAF = {"root.queues": "bi,etl,ml", "root.ml.capacity": 0}


def most(value):
    return yarn({"root.bi.maximum-capacity": value})


@pytest.mark.parametrize(("old", "new", "blocks"), [(80, 81, 1), (90, 91, 1), (90, 90, 0), (90, 85, 0), (100, -1, 0)])
def test_an_old_breach_blocks_only_if_it_gets_worse(old, new, blocks):
    assert blocked(most(old), most(new), **ROOM) == ["root.bi"] * blocks


def test_going_from_one_side_of_the_bounds_to_the_other_is_a_new_breach():
    assert blocked(most(100), most(49), **ROOM, min=50) == ["root.bi"]


def test_a_new_queue_must_keep_the_rule_but_a_renamed_one_keeps_its_old_breach():
    assert blocked(yarn(), yarn(NEW_LEAF), **ROOM) == ["root.ml"]
    assert blocked(yarn(OWN), yarn(RENAMED), **ROOM) == []


def test_a_rename_cannot_take_a_queue_out_of_its_rule():
    assert blocked(yarn(OWN), yarn(RENAMED), **ROOM, under="root.bi", itself=True) == ["root.bi"]
    assert blocked(yarn(OWN), yarn(RENAMED), kind="max-loss", max=5, under="root.bi", itself=True) == ["root.bi"]


def test_a_name_must_match_in_full():
    assert blocked(yarn(OWN), yarn(RENAMED), kind="name", pattern="[a-z]+") == ["root.BI"]
    assert list(broken(yarn(), kind="name", pattern="[a-z]{2,3}")) == ["root.etl.night"]


def test_a_leaf_has_the_owners_above_it_and_keeps_them_in_a_rename():
    assert list(broken(yarn(), frozenset({QueueId("", "root.etl")}), kind="owner")) == ["root.bi"]
    owned = frozenset({QueueId("", "root.bi")})
    assert blocked(yarn(OWN), yarn(RENAMED), owned, kind="owner") == []
    assert blocked(yarn(), yarn(NEW_LEAF), owned, kind="owner") == ["root.ml"]


def test_a_value_that_is_unknown_blocks_once_the_change_touches_it():
    def config(size, more=""):
        return yunikorn(f"{{name: a, resources: {{max: {{memory: {size}}}}}{more}}}")

    rule = {"effective": "ceiling-percent", "max": 80}
    assert blocked(config("1Gi"), config("2Gi"), **rule) == ["root.a"]
    assert blocked(config("1Gi"), config("1Gi", ", maxapplications: 3"), **rule) == []


@pytest.mark.parametrize(
    ("left", "limit", "nodes", "expected"),
    [
        (30, 25, None, []),
        (30, 25, NODES, []),
        (29, "25%", None, ["root.bi"]),
        (29, "12 GB", NODES, []),
        (27, "12 GB", NODES, ["root.bi"]),
        (39, "12 GB", None, ["root.bi"]),
    ],
)
def test_the_most_that_a_change_may_take(left, limit, nodes, expected):
    new = yarn({"root.bi.capacity": left, "root.etl.capacity": 100 - left}, nodes)
    assert blocked(yarn(nodes=nodes), new, kind="max-loss", max=limit) == expected


def test_a_queue_loses_with_its_parent_and_by_removal_but_not_by_a_rename():
    rule = {"kind": "max-loss", "max": 25, "leaves_only": True}
    smaller = yarn({"root.bi.capacity": 70, "root.etl.capacity": 30})
    assert blocked(yarn(), smaller, **rule) == ["root.etl.day", "root.etl.night"]
    assert blocked(yarn(), smaller, proposal=Proposal(reversal=True), **rule) == []
    removed = yarn({"root.queues": "etl", "root.bi.capacity": None, "root.etl.capacity": 100})
    assert blocked(yarn(), removed, **rule) == ["root.bi"]
    assert blocked(yarn(OWN), yarn(RENAMED), **rule) == []


@pytest.mark.parametrize("nodes", [None, NODES])
def test_on_yunikorn_the_resource_that_loses_most_counts(nodes):
    old, new = (
        yunikorn(f"{{name: a, resources: {{guaranteed: {{memory: 50Gi, vcore: {cores}}}}}}}", nodes) for cores in (8, 4)
    )
    assert blocked(old, new, kind="max-loss", max=40) == ["root.a"]
    assert blocked(old, new, kind="max-loss", max=50) == []


@pytest.mark.parametrize(
    ("reason", "under", "expected"),
    [("See OPS-12.", "root", []), ("Urgent", "root", [None]), ("", "root.bi", [None]), ("", "root.etl", [])],
)
def test_a_ticket_is_needed_for_a_change_below_the_rules_queue(reason, under, expected):
    assert blocked(yarn(), most(90), proposal=Proposal(1, reason), kind="ticket", under=under) == expected


@pytest.mark.parametrize(
    ("exception", "allows"),
    [
        ({"queue": "root.bi"}, True),
        ({"queue": "root.*"}, True),
        ({"change": 7}, True),
        ({"queue": "root"}, False),
        ({"queue": "root.bi.*"}, False),
        ({"queue": "root.bi", "change": 8}, False),
        ({"queue": "root.bi", "partition": "other"}, False),
        ({"queue": "root.bi", "expires": NOW}, False),
    ],
)
def test_an_exception_covers_only_what_it_names_until_it_expires(exception, allows):
    exceptions = [{"expires": NOW + timedelta(seconds=1), **exception}]
    found = blocked(most(80), most(90), proposal=Proposal(7), exceptions=exceptions, **ROOM)
    assert found == ([] if allows else ["root.bi"])
