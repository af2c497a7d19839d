"""Nothing waits for a clock that was set back to catch up, and nothing pretends to have just happened."""

from datetime import timedelta

import pytest

from queueadmin import clock
from queueadmin.clusters.polling import tasks as polling
from queueadmin.clusters.status import status
from queueadmin.core.operations import Remove
from queueadmin.rollouts import tasks
from queueadmin.rollouts.schedules import tasks as schedules
from queueadmin.server import heartbeat
from queueadmin.server.models import Heartbeat
from queueadmin.web.templatetags.display import ago
from tests.rollouts.faults import Killed, raising
from tests.shortcuts import hours_later, in_hours, move, run


@pytest.fixture
def swept(monkeypatch):
    def swept():
        found = []
        for module, name in ((tasks, "advance_rollout"), (polling, "poll_cluster"), (schedules, "handle_expiry")):
            monkeypatch.setattr(module, name, lambda _, name=name: found.append(name))
            module.sweep()
        return found

    return swept


def test_polls_go_on_and_the_old_observation_is_not_called_fresh(prod, swept):
    assert swept() == []
    with hours_later(-2):
        assert status(prod.cluster).code == "overdue"
        assert "ago" not in ago(prod.cluster.observed.at)
        assert (swept(), swept()) == (["poll_cluster"], [])
        assert status(prod.poll()).code == "verified"


def test_a_drain_is_still_watched(prod, swept):
    prod.roll_out(Remove(queue="root.legacy"))
    with hours_later(-2):
        assert "advance_rollout" in swept()


def test_a_killed_workers_step_is_taken_up_after_its_time_and_no_sooner(prod, swept, inject_fault):
    inject_fault("refresh", raising(Killed()))
    rollout = prod.start(prod.approved(move(25, "ml", "analytics")))
    with pytest.raises(Killed):
        run(rollout)
    with hours_later(-2):
        assert ("advance_rollout" in swept(), run(rollout).state) == (False, "running")
    with hours_later(-2, minutes=2):
        assert ("advance_rollout" in swept(), run(rollout).state) == (True, "live")


def test_the_undo_of_a_temporary_change_is_still_prepared(prod, swept):
    prod.roll_out(move(25, "ml", "analytics"), until=in_hours(1))
    with hours_later(-2):
        assert "handle_expiry" in swept()


def test_a_worker_that_died_before_does_not_count_as_running(db):
    Heartbeat.objects.create(worker="gone", at=clock.now() + timedelta(hours=2))
    assert not heartbeat.running_workers().exists()
