from datetime import timedelta

from huey.contrib.djhuey import HUEY

from queueadmin import clock
from queueadmin.rollouts.tasks import sweep
from tests.flows import move


def swept():
    HUEY.flush()
    sweep()
    return [task.name for task in HUEY.pending()]


def test_what_is_due_is_enqueued_once_and_again_only_if_its_task_was_lost(world):
    world.start(world.approved(move(25, "ml", "analytics")))
    assert [swept(), swept()] == [["advance_rollout"], []]
    with clock.shifted(timedelta(minutes=1)):
        assert swept() == ["advance_rollout", "poll_cluster"]
