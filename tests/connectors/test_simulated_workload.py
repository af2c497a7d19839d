from datetime import timedelta

import pytest

from queueadmin import clock
from queueadmin.connectors.base import Target
from queueadmin.connectors.simulated.connector import Simulated, SimulatedOptions
from queueadmin.connectors.simulated.loads import Load
from queueadmin.core.units import MB, MEMORY
from queueadmin.core.workloads.recording import Outcome
from queueadmin.schedulers import scheduler_for
from tests.real.yarn import scheduler_xml

CONFIGS = {
    "yarn:3.4.2": scheduler_xml({"root.queues": "etl", "root.etl.capacity": 100}),
    "yunikorn:1.8.0": b"partitions: [{name: default, queues: [{name: root, queues: [{name: etl}]}]}]",
}


def simulated(home, *loads, scheduler="yarn:3.4.2"):
    options = SimulatedOptions(loads=loads, groups={"ann": ("data",)})
    connector = Simulated(options, Target("one", scheduler_for(*scheduler.split(":")), home))
    connector.file.parent.mkdir(parents=True)
    connector.file.write_bytes(CONFIGS[scheduler])
    return connector


@pytest.mark.parametrize(("scheduler", "partition"), [("yarn:3.4.2", ""), ("yunikorn:1.8.0", "default")])
def test_the_report_agrees_with_the_snapshot(tmp_path, scheduler, partition):
    loads = Load("root.etl", "ann", 3, 40, partition, waiting=1, pending_gb=8), Load("root.etl", "bob", 1, 8, partition)
    connector = simulated(tmp_path, *loads, scheduler=scheduler)
    applications, snapshot = connector.workload(b"").applications, connector.observe()
    samples = [each.samples[0] for each in applications]
    assert len({each.id for each in applications}) == len(snapshot.applications) == 4
    assert sum(each.held_mb for each in samples) * MB == pytest.approx(snapshot.queues[0].used[""][MEMORY], rel=0.05)
    assert sorted(each.asked_mb for each in samples) == [0, 2048, 4096, 4096]
    assert [each.user for each in applications if each.started is None] == ["ann"]
    assert {(each.partition, bool(each.master)) for each in applications} == {(partition, not partition)}
    assert {each.groups for each in applications} == {("data",), None}


def test_an_application_ends_once_and_another_takes_its_place(tmp_path):
    connector = simulated(tmp_path, Load("root.etl", "ann", 1, 400, minutes=10))
    first = connector.workload(b"not a cursor")
    with clock.shifted(timedelta(minutes=10)):
        second = connector.workload(first.cursor)
        third = connector.workload(second.cursor)
    ended, running = second.applications
    assert (ended.id, ended.outcome) == (first.applications[0].id, Outcome.FINISHED)
    assert ended.memory_seconds == pytest.approx(600 * first.applications[0].samples[0].held_mb)
    assert [each.id for each in third.applications] == [running.id] != [ended.id]
    with clock.shifted(timedelta(hours=1)):
        assert connector.workload(third.cursor).missed
    assert not third.missed


def test_a_killed_application_is_reported_as_killed(tmp_path):
    connector = simulated(tmp_path, Load("root.etl", "ann", 1, 0, waiting=1))
    first = connector.workload(b"")
    connector.kill_application(connector.observe().applications[0].id)
    assert [each.outcome for each in connector.workload(first.cursor).applications] == [Outcome.KILLED]
