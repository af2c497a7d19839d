from datetime import timedelta

import pytest

from queueadmin import clock
from queueadmin.clusters.history.queries import blame, revision_at, revisions_touching
from queueadmin.clusters.status import status
from queueadmin.connectors.simulated.connector import Simulated
from queueadmin.core.document import QueueId
from tests.shortcuts import CONFIG, move, put, run


def seen(prod):
    cluster = prod.poll()
    return status(cluster).code, cluster.live.number, cluster.verified.number


def test_the_first_read_is_revision_one_and_later_ones_add_nothing(prod):
    assert seen(prod) == ("verified", 1, 1)


def test_an_outside_edit_is_stored_first_and_verified_once_loaded(prod):
    prod.edit_outside(move(25, "ml", "analytics"), load=False)
    assert seen(prod) == ("not_loaded", 2, 1)
    prod.connector.refresh()
    assert seen(prod) == ("verified", 2, 2)


def test_an_edit_that_the_scheduler_does_not_report_is_not_called_verified(prod):
    prod.edit_outside(put("", "queue-mappings", ("u:old:root.ml",)))
    assert seen(prod) == ("unproven", 2, 1)


def test_a_new_comment_needs_no_proof(prod):
    prod.connector.file.write_bytes(CONFIG + b"<!-- note -->")
    assert seen(prod) == ("verified", 2, 2)


def test_an_unreachable_cluster_keeps_its_last_observation(prod):
    prod.connector.file.unlink()
    cluster = prod.poll()
    assert status(cluster).code == "unreachable"
    assert "No such file" in status(cluster).detail
    assert cluster.observed.snapshot.queues


def test_an_old_observation_is_not_called_verified(prod):
    with clock.shifted(timedelta(hours=1)):
        assert status(prod.cluster).code == "overdue"


def test_a_poll_that_a_rollout_overlapped_records_nothing(prod, monkeypatch):
    change, observe = prod.approved(move(25, "ml", "analytics")), Simulated.observe

    def roll_out_meanwhile(self, users=frozenset()):
        monkeypatch.setattr(Simulated, "observe", observe)
        snapshot = observe(self, users)
        run(prod.start(change))
        return snapshot

    monkeypatch.setattr(Simulated, "observe", roll_out_meanwhile)
    assert seen(prod) == ("verified", 2, 2)


@pytest.mark.slow
def test_history_is_known_by_queue_by_setting_and_by_date(prod):
    with clock.shifted(timedelta(days=1)):
        prod.roll_out(put("root.ml", "user-limit-factor", "2"))
    with clock.shifted(timedelta(days=2)):
        prod.roll_out(move(35, "etl", "analytics"))
    cluster = prod.cluster
    blamed = blame(cluster, QueueId("", "root.ml"), ["capacity", "user-limit-factor"], cluster.live)
    assert {key: revision.number for key, revision in blamed.items()} == {"capacity": 1, "user-limit-factor": 2}
    assert [revision.number for revision in revisions_touching(cluster, "root.etl")] == [3]
    assert revision_at(cluster, clock.now() + timedelta(hours=36)).number == 2


def test_a_file_with_a_predicted_error_is_not_verified_by_its_queues_alone(prod):
    prod.edit_outside(move(25, "ml", "analytics"))
    prod.poll()
    prod.edit_outside(move(30, "ml", "analytics"))
    bad_rule = b"<property><name>yarn.scheduler.capacity.queue-mappings</name><value>u:x:nope</value></property>"
    prod.connector.file.write_bytes(prod.connector.read().content.replace(b"</conf", bad_rule + b"</conf"))
    assert seen(prod) == ("unproven", 3, 2)


def test_a_restart_proves_the_load_of_what_was_stored_before_it(prod):
    prod.edit_outside(put("", "queue-mappings", ("u:old:root.ml",)), load=False)
    assert seen(prod) == ("unproven", 2, 1)
    prod.connector.restart()
    assert seen(prod) == ("verified", 2, 2)
