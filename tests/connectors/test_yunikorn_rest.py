import json

import pytest

from queueadmin.connectors.base import Unreachable
from queueadmin.connectors.deadline import Deadline
from queueadmin.connectors.http import Answer
from queueadmin.connectors.yunikorn_kubernetes.rest import LISTABLE_APPLICATIONS, RECENT_APPLICATIONS, Rest


class Canned(Rest):
    def __init__(self, answers):
        super().__init__("http://scheduler.invalid")
        self.answers = answers

    def _fetch(self, method, path, *_):
        return Answer(200, json.dumps(self.answers.get(path.rpartition("/")[2], [])).encode())


def snapshot(completed=0, **answers):
    usual = {
        "partitions": [{"name": "default", "applications": {"Completed": completed}}],
        "queues": {"queuename": "root", "status": "Active", "isLeaf": False, "isManaged": True},
        "completed": [{"applicationID": str(n), "queueName": "root.a", "submissionTime": -n} for n in range(completed)],
    }
    with Canned(usual | answers) as rest:
        return rest.snapshot("checksum", Deadline(30))


def test_only_the_latest_completed_applications_are_kept_and_none_holds_up_a_drain():
    found = snapshot(RECENT_APPLICATIONS + 1)
    assert {int(app.id) for app in found.applications if app.finished} == set(range(RECENT_APPLICATIONS))
    assert found.queues[0].applications == 0


def test_a_very_long_list_of_completed_applications_is_not_asked_for():
    assert snapshot(LISTABLE_APPLICATIONS + 1).applications == ()


def test_a_queue_of_another_shape_is_explained():
    with pytest.raises(Unreachable, match="unexpected answer for its queues"):
        snapshot(queues={"queuename": "root"})


def test_a_scheduler_that_has_not_registered_counts_as_down():
    with Canned({"config": {"Extra": {}}}) as rest, pytest.raises(Unreachable, match="no config yet"):
        rest.loaded(Deadline(30))
