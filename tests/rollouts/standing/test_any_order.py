"""Whenever other changes are drafted and go live, the shares end where those changes put them."""

import os
import random
from collections import Counter

import pytest

from tests.rollouts.standing.steps import END, START, at, started, states
from tests.shortcuts import fresh, move, run

QUEUES = ("analytics", "etl", "ml")


def all_shares(prod):
    return Counter({name: float(prod.value(f"root.{name}", "capacity")) for name in QUEUES})


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", "2"))))
def test_the_runs_leave_nothing_behind(prod, seed):
    chance, expected, waiting, went_live = random.Random(seed), all_shares(prod), None, 0
    standing = started(prod, days=3)

    def draft():
        (to, source), amount = chance.sample(QUEUES, 2), chance.choice((0.5, 1, 2.25, 3))
        return prod.approved(move(all_shares(prod)[to] + amount, to, source)), {to: amount, source: -amount}

    for hours in (24 * day + edge for day in range(3) for edge in (START, END)):
        with at(hours):
            waiting = waiting or draft()
            while waiting and (chance.random() < 0.5 or not went_live):
                change, moved = waiting
                assert prod.blockers(fresh(change)) == []
                assert run(prod.start(change)).state == "live"
                expected.update(moved)
                waiting, went_live = draft() if chance.random() < 0.6 else None, went_live + 1
    assert (all_shares(prod), states(standing)) == (expected, ["done"] * 3)
