"""What one user or group gets, which limit binds, and limits below what runs."""

from dataclasses import replace

import pytest

from queueadmin.core import limits
from queueadmin.core.parts.limits import LimitChecks
from queueadmin.core.snapshot import Environment, LiveQueue, Node, Snapshot, Work
from queueadmin.core.units import GB
from tests.schedulers.yunikorn.texts import UNKNOWN, YUNIKORN, check, config, observed, queue

NODES = Environment((Node("n", {"memory": 100 * GB, "vcore": 32_000}),))
CHECKS = LimitChecks.of(YUNIKORN)


def listed(*entries):
    """Each entry is users or groups, a name, and gigabytes."""
    items = (f"{{{key}: ['{name}'], maxresources: {{memory: {size}Gi}}}}" for key, name, size in entries)
    return f"limits: [{', '.join(items)}]"


def most(size):
    return f"resources: {{max: {{memory: {size}Gi}}}}"


def team(above="parent: true", *leaves):
    children = ", ".join(f"{{name: {name}, {settings}}}" for name, settings in zip("ab", leaves, strict=False))
    return config(f"- {{name: team, {above}, queues: [{children}]}}")


def share(document, environment=UNKNOWN):
    return check(document, environment).shares[queue("root.team.a")][""]


def test_a_leaf_shows_the_limit_that_binds_for_each_name():
    found = share(team(f"{most(20)}, {listed(('users', 'bob', 8), ('users', '*', 15))}", listed(("users", "ann", 12))))
    assert found.limits == {"One user": "15 GB", "User ann": "12 GB", "User bob": "8 GB"}
    assert found.notes["One user"].reason == "set for each user on root.team"


def test_a_limit_above_the_cluster_shows_as_the_cluster():
    found = share(team(listed(("users", "*", 500)), ""), NODES)
    assert (found.limits["One user"], found.notes["One user"].reason) == ("100 GB", "limited by the cluster's size")


def test_limits_that_yunikorn_ignores_are_not_shown():
    assert share(config(f"- {{name: Team, queues: [{{name: a, {listed(('users', '*', 5))}}}]}}")).limits == {}
    hidden = team(listed(("groups", "dev", 9)), listed(("groups", "ops", 5), ("groups", "*", 20)))
    assert share(hidden).limits == {"Group ops": "5 GB", "All other groups together": "20 GB"}


def test_a_user_counts_for_the_first_of_their_groups_in_the_file():
    document = team("parent: true", listed(("users", "ann", 30), ("groups", "ops", 9), ("groups", "dev", 5)))
    assert share(document, Environment(live=Snapshot(groups={"ann": ("dev", "ops")}))).limits["User ann"] == "9 GB"
    assert "may be lower" in share(document).notes["User ann"].reason


def test_a_user_who_is_free_of_the_limit_for_each_user_has_a_row_that_says_so():
    document = team("limits: [{users: [ann], maxresources: {memory: 1Gi}}, {users: ['*'], maxapplications: 2}]", "")
    assert share(document).limits["User ann, applications"] == "no limit"


@pytest.mark.parametrize(("restart", "found"), [(False, ["limit-stays"]), (True, [])])
def test_a_removed_limit_for_each_user_needs_a_restart(restart, found):
    old, new = (team(listed(("users", "ann", 5), *more), "") for more in ([("users", "*", 2)], []))
    plan = YUNIKORN.plan(old, new, UNKNOWN, restart=restart)
    assert [each.code for each in CHECKS.effects(old, new, UNKNOWN, plan)] == found


def test_a_higher_max_shows_that_one_user_gains_nothing():
    old, new = (share(team(listed(("users", "*", 10)), most(size))).noted_limits for size in (20, 200))
    assert [each.text for each in limits.shown_changes(old, new, ceiling_rises=True)] == ["stays at 10 GB"]


@pytest.mark.parametrize(
    ("make", "cause", "row"),
    [
        (lambda size: team(most(10), listed(("users", "ann", size))), "the max of root.team is 10 GB", "User ann"),
        (lambda size: team(listed(("users", "*", size)), listed(("users", "*", 10))), "on root.team.a", "One user"),
        (lambda size: team(listed(("users", "*", 10)), most(size)), "each user on root.team is 10 GB", "One user"),
    ],
)
def test_an_overridden_raise_offers_the_edit_that_works(make, cause, row):
    [finding] = CHECKS.overridden(make(20), make(40), UNKNOWN)
    assert cause in finding.message
    assert share(make(40).edit(finding.fix.edits)).limits[row] == "40 GB"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (team(most(30), most(10), most(15)), team(most(60), most(10), most(15)), "add up to 25 GB"),
        (team(most(200), most(150)), team(most(400), most(300)), "nodes are added"),
    ],
)
def test_no_edit_is_offered_where_it_takes_nodes_or_a_choice(old, new, cause):
    [finding] = CHECKS.overridden(old, new, NODES)
    assert (cause in finding.message, finding.fix) == (True, None)


def test_a_raise_that_helps_anyone_is_no_warning():
    leaf = listed(("users", "ann", 10), ("users", "*", 2))
    old, new = (team(listed(("users", "*", size)), leaf, leaf) for size in (10, 20))
    assert CHECKS.overridden(old, new, NODES) == []


@pytest.mark.parametrize(
    ("entries", "warns"),
    [
        ([("users", "*", 20)], True),
        ([("users", "*", 21)], False),
        ([("users", "ann", 15), ("users", "*", 10)], True),
        ([("users", "ann", 30), ("users", "*", 10)], False),
        ([("users", "ann", 10)], False),
    ],
)
def test_a_higher_max_warns_only_if_no_single_user_gains(entries, warns):
    old, new = (team(listed(*entries), most(size)) for size in (20, 40))
    assert [each.facts[:2] for each in CHECKS.overridden(old, new, NODES)] == [("users", "*")] * warns


def test_a_raise_that_helps_nobody_keeps_its_own_warning_beside_a_higher_max():
    def of(size, limit):
        return team(f"{most(size)}, {listed(('users', '*', limit))}", listed(("users", "*", 10)))

    [alone] = CHECKS.overridden(of(20, 10), of(20, 15), NODES)
    both = CHECKS.overridden(of(20, 10), of(40, 15), NODES)
    assert [(each.fingerprint == alone.fingerprint, "changes nothing" in each.message) for each in both] == [
        (False, False),
        (True, True),
    ]


def test_the_edit_for_one_user_stops_at_what_the_queue_can_get():
    old, new = (team(listed(("users", "*", 10)), most(size)) for size in (20, 400))
    [finding] = CHECKS.overridden(old, new, NODES)
    assert finding.fix.label == "Raise the limit for each user on root.team to 100 GB"


def exceeded(old, new):
    users = tuple(Work(name, 2, used={"": {"memory": 6 * GB}}) for name in ("ann", "bob"))
    live = observed(old, LiveQueue("root.team.a", "default", users=users)).live
    return list(CHECKS.exceeded(old, new, Environment(live=replace(live, groups={"ann": ("dev",), "bob": ("dev",)}))))


@pytest.mark.parametrize(
    ("old", "new", "code", "words"),
    [
        ("", listed(("users", "*", 4)), "above-user-limit", "user ann has 6 GB and user bob has 6 GB"),
        ("", "limits: [{users: [ann], maxapplications: 1}]", "above-user-limit", "still get pods"),
        (listed(("groups", "dev", 20)), listed(("groups", "dev", 10)), "above-user-limit", "group dev has 12 GB"),
        ("", listed(("groups", "dev", 10)), "group-limit-applies-later", "does not count"),
        ("", "maxapplications: 3", "above-application-limit", "until 2 have ended"),
    ],
)
def test_a_limit_below_what_runs_is_one_warning(old, new, code, words):
    [finding] = exceeded(team("parent: true", old), team("parent: true", new))
    assert (finding.code, words in finding.message) == (code, True)


@pytest.mark.parametrize(("old", "new"), [(20, 6), (4, 4), (2, 4)])
def test_a_limit_that_fits_or_is_not_lowered_is_no_warning(old, new):
    assert exceeded(*(team(listed(("users", "*", size)), "") for size in (old, new))) == []
