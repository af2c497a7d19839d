"""What runs in a separate process: real workers take a standing change through its cycles."""

import multiprocessing
from datetime import UTC, datetime, timedelta

from queueadmin import clock
from queueadmin.rollouts.models import Rollout
from tests.real.yarn import wait_until
from tests.rollouts.faults import WRITE
from tests.rollouts.standing.steps import END, START, started
from tests.rollouts.worker_scenarios import Fault, connect, running_worker
from tests.shortcuts import move

QUEUES = ("root.analytics", "root.etl", "root.ml")


def cycles(table, nightly):
    """Gives the stored shares after each step, the state of each rollout, and the number of drifts."""
    hours = multiprocessing.RawValue("d", 0)  # The forked workers share it, so days pass for them too.
    clock.now = lambda: datetime.now(UTC) + timedelta(hours=hours.value)
    prod, seen = connect(table), []
    assert prod.poll().verified, prod.cluster.observed.error

    def note():
        seen.append(tuple(prod.value(queue, "capacity") for queue in QUEUES))

    def passes(hour, state, count=1):
        hours.value = hour
        wait_until(lambda: standing.runs.filter(state=state).count() == count, f"a run to be {state} at hour {hour}")
        note()

    def goes_live(change):
        rollout = prod.start(change)
        wait_until(Rollout.objects.filter(pk=rollout.pk, state="live").exists, "the other change")
        note()

    standing, by_day = started(prod, nightly, days=3), prod.approved(move(21.337, "ml", "etl"))
    with running_worker():
        passes(START, "in_force")
        goes_live(by_day)
        by_night = prod.approved(move(26, "analytics", "ml"))
        passes(END, "done")
        goes_live(by_night)
        passes(24 + START, "in_force")
    with running_worker(Fault(WRITE, after=True)) as dead:
        hours.value = 24 + END
        wait_until(dead, "the worker to be killed between the write and the refresh")
    assert standing.runs.filter(state="reversing").exists()
    with running_worker(), running_worker():
        passes(24 + END + 1, "done", 2)
        goes_live(prod.approved(move(30, "etl", "analytics")))
        passes(48 + START, "in_force")
        passes(48 + END, "done", 3)
    return seen, list(prod.cluster.rollouts.values_list("state", flat=True)), prod.poll().drifts.count()
