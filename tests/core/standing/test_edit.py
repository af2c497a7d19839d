from decimal import Decimal

import pytest

from queueadmin.core.comparison import CheckedConfig
from queueadmin.core.document import BadEdit
from queueadmin.core.snapshot import Environment
from queueadmin.core.standing.edit import edit_between
from queueadmin.core.standing.transfer import Transfer
from queueadmin.schedulers import scheduler_for
from tests.core.house_rules.judging import NODES, yunikorn
from tests.real.yarn import scheduler_xml


def yarn(*shares):
    return "yarn:3.4.2", scheduler_xml(
        {"root.queues": "a,b,c"} | {f"root.{name}.capacity": share for name, share in zip("abc", shares, strict=True)}
    )


YUNIKORN = b"""partitions:
  - name: default
    queues:
      - name: root
        queues:
          - {name: a, resources: {guaranteed: {memory: 333333333333, vcore: 33333m}}}
          - {name: b}
          - {name: c, resources: {guaranteed: {memory: 100G, vcore: 40}}}
"""
CYCLES = 10
CASES = {
    "percent": (*yarn("33.333", "33.3330", "33.334"), "7.77", "0.013"),
    "weights": (*yarn("3.3w", "1w", "7w"), "10%", "0.01w"),
    "absolute": (*yarn(*["[memory=102401,vcores=33]"] * 3), "7.7 GB", "0.3 GB"),
    "yunikorn": ("yunikorn:1.8.0", YUNIKORN, "7G", "123M"),
}


def checked(kind, data):
    scheduler = scheduler_for(*kind.split(":"))
    return CheckedConfig(scheduler, scheduler.read(data), Environment())


@pytest.mark.parametrize(("kind", "data", "nightly", "lasting"), CASES.values(), ids=CASES)
def test_many_runs_leave_the_shares_exactly_where_other_changes_put_them(kind, data, nightly, lasting):
    start = checked(kind, data)
    scheduler, live = start.scheduler, start.document
    standing, other = (
        edit_between(scheduler, live, Transfer(queue=giver, to="root.b", amount=amount)(start))
        for giver, amount in (("root.a", nightly), ("root.c", lasting))
    )
    for _ in range(CYCLES):
        night = standing.apply(live, overwrite=True).document
        back = edit_between(scheduler, night, live)
        assert back.apply(night).document.data == live.data
        live = back.apply(other.apply(night).document).document
    expected = {
        (pool.name, queue): has for pool in scheduler.pools(start.document) for queue, has in pool.amounts.items()
    }
    for move in other.moves:
        expected[move.pool[1], move.queue] += CYCLES * move.amount
    found = {(pool.name, queue): has for pool in scheduler.pools(live) for queue, has in pool.amounts.items()}
    assert len(other.moves) == 2
    assert found == pytest.approx(expected, abs=Decimal("1e-12"))  # A thousandth of a byte.


def test_a_move_is_made_whole_or_not_at_all():
    start, poor = checked(*yarn(50, 30, 20)), checked(*yarn(10, 30, 60)).document
    edit = edit_between(start.scheduler, start.document, Transfer(queue="root.a", to="root.b", amount="20%")(start))
    assert sorted(move.amount for move in edit.moves) == [Decimal(-20), Decimal(20)]
    assert edit.apply(poor) == (poor, ["root.a has only 10%, so it cannot give 20%."], False)


@pytest.mark.parametrize(
    ("to", "amount", "named"),
    [("root", "5", "same parent"), ("root.b", "51", "only 50%"), ("root.b", "0", "nothing"), ("root.b", "x", "amount")],
)
def test_a_transfer_that_cannot_be_made_says_why(to, amount, named):
    with pytest.raises(BadEdit, match=named):
        Transfer(queue="root.a", to=to, amount=amount)(checked(*yarn(50, 30, 20)))


@pytest.mark.parametrize("amount", ["1.7%", "3.33333%", "1.6 GB"])
def test_what_one_queue_gives_is_exactly_what_the_other_gets(amount):
    has = "resources: {guaranteed: {memory: 8Gi, vcore: 8}}"
    start = yunikorn(f"{{name: a, {has}}}, {{name: b, {has}}}", NODES)
    moved = Transfer(queue="root.a", to="root.b", amount=amount)(start)
    edit = edit_between(start.scheduler, start.document, moved)
    assert edit.moves
    for pool in {move.pool for move in edit.moves}:
        assert sum(move.amount for move in edit.moves if move.pool == pool) == 0
