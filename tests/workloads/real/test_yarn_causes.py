"""A real ResourceManager holds jobs back by each kind of limit in turn. Its one node has 8 GB."""

import time
from html import unescape

import pytest

from queueadmin.core.document import QueueId
from queueadmin.core.units import MB, MEMORY
from queueadmin.workloads import queries
from tests.real.yarn import Job, ResourceManager, scheduler_xml, wait_until
from tests.workloads.real.yarn_jobs import DAY, QUICK, assert_recorded_once, end_all, listed, poll, start

pytestmark = pytest.mark.real

LEAVES = {
    "users": {"capacity": 25, "user-limit-factor": 1},
    "masters": {"maximum-am-resource-percent": 0.125},
    "serial": {"max-parallel-apps": 1},
    "capped": {"maximum-capacity": 25},
    "team.a": {"capacity": 50},
    "team.b": {"capacity": 50},
    "wide": {},
    "labelled": {"accessible-node-labels": "gpu", "accessible-node-labels.gpu.capacity": 100},
}
PREEMPTION = {
    "monitoring_interval": 200,
    "max_wait_before_kill": 1,
    "natural_termination_factor": 1,
    "total_preemption_per_round": 1,
}
SITE = QUICK | {
    "yarn.resourcemanager.scheduler.monitor.enable": "true",
    **{f"yarn.resourcemanager.monitor.capacity.preemption.{key}": value for key, value in PREEMPTION.items()},
}
CONFIG = scheduler_xml(
    {
        "maximum-am-resource-percent": 1,
        "root.queues": "users,masters,serial,capped,team,wide,labelled",
        "root.accessible-node-labels.gpu.capacity": 100,
        "root.disable_preemption": "true",
        "root.labelled.disable_preemption": "false",
        "root.team.queues": "a,b",
        "root.team.capacity": 12.5,
        "root.team.maximum-capacity": 25,
    }
    | {
        f"root.{leaf}.{key}": value
        for leaf, own in LEAVES.items()
        for key, value in ({"capacity": 12.5, "user-limit-factor": 16} | own).items()
    }
)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with ResourceManager(tmp_path_factory.mktemp("yarn"), CONFIG, site=SITE) as manager:
        manager._post("add-node-labels", {"nodeLabelInfo": [{"name": "gpu"}]})
        yield manager


@pytest.fixture
def manager(running):
    yield running
    end_all(running)


@pytest.fixture
def yarn(connect, manager):
    return connect("yarn:3.4.2", manager.connector_table())


@pytest.fixture
def cause(yarn, api, editor):
    """The only cause of a queue's waiting. The API gives it for now and for the period, and the page shows it."""

    def cause(queue):
        time.sleep(0.5)  # Several heartbeats, in which the scheduler gives whatever it can.
        poll(yarn)
        poll(yarn)
        answer = api("viewer").get("/api/v1/clusters/prod/usage/causes/", {"queue": queue}).json()
        (now,), (past,) = answer["now"], answer["causes"]
        assert now["code"] == past["code"]
        assert past["message"] in unescape(editor.get("/clusters/prod/usage/queue/", {"queue": queue}).text)
        return past

    return cause


def named(cause):
    return cause["code"], cause["queue"], cause["setting"]


def start_job(manager, queue, job, holding):
    app_id = manager.submit("ann", queue, job=job)
    wait_until(lambda: manager.app(app_id)["runningContainers"] == holding, f"{holding} containers", 60)


def test_user_limit(manager, cause):
    start_job(manager, "users", Job(5), holding=3)
    assert named(found := cause("root.users")) == ("user-limit", "root.users", "user-limit-factor")
    assert "ann" in found["users"]


def test_room_for_masters(manager, cause):
    start(manager, "ann", "masters")
    manager.submit("bob", "masters")
    assert named(cause("root.masters")) == ("master-limit", "root.masters", "maximum-am-resource-percent")


def test_parallel_applications(manager, cause):
    start(manager, "ann", "serial")
    manager.submit("bob", "serial")
    assert named(cause("root.serial")) == ("parallel-limit", "root.serial", "max-parallel-apps")


def test_its_own_ceiling(manager, cause):
    start_job(manager, "capped", Job(5), holding=2)
    assert named(cause("root.capped")) == ("ceiling", "root.capped", "maximum-capacity")


def test_an_ancestors_ceiling(manager, cause):
    start(manager, "ann", "b", memory_mb=2048)
    manager.submit("bob", "a")
    assert named(cause("root.team.a")) == ("ceiling", "root.team", "maximum-capacity")


def test_a_full_cluster(manager, cause):
    start(manager, "ann", "wide", memory_mb=8192)
    manager.submit("bob", "users")
    assert (found := cause("root.users"))["code"] == "cluster-full"
    assert "root.wide" in found["holders"]


def test_a_label_with_no_node(manager, cause):
    manager.submit("ann", "labelled", label="gpu")
    assert (found := cause("root.labelled"))["code"] == "label"
    assert "gpu" in found["message"]


def test_a_request_that_fits_no_node(manager, cause):
    """YARN refuses one that fits no node when it is made, so the node shrinks afterwards."""

    def resize(memory):
        node = manager._get("nodes")["nodes"]["node"][0]["id"]
        manager._post(f"nodes/{node}/resource", {"resource": {"memory": memory, "vCores": 8}, "overCommitTimeout": -1})
        wait_until(lambda: manager.has_resources() == memory, "the node's new size", 30)

    first = start(manager, "ann", "users", memory_mb=8192 - 5120)
    manager.submit("bob", "wide", memory_mb=6144)
    try:
        resize(4096)
        manager.kill(first)
        assert cause("root.wide")["code"] == "too-large"
    finally:
        end_all(manager)
        resize(8192)


def test_a_preemption_is_counted(manager, yarn):
    start(manager, "ann", "labelled", memory_mb=8192)
    start(manager, "bob", "users")
    assert queries.total(poll(yarn), QueueId("", "root.labelled"), queries.last(DAY)).preempted == 1


def test_the_recorded_use_is_the_schedulers_own(manager, yarn):
    poll(yarn)
    # Seven containers fit at first, so it runs on after it has released some.
    app_id = manager.submit("ann", "wide", job=Job(9, seconds=4))
    while not (app := manager.app(app_id))["finishedTime"] or app["runningContainers"] > 0:
        poll(yarn)
        time.sleep(0.2)
    assert app["finalStatus"] == "SUCCEEDED"
    assert_recorded_once(cluster := poll(yarn), listed(manager))
    # The charts come from what the polls saw it hold, and not from its totals.
    seen = queries.total(cluster, QueueId("", "root.wide"), queries.last(DAY)).resources[MEMORY]
    assert seen.peak == 8192 * MB
    assert seen.used / MB == pytest.approx(app["memorySeconds"], rel=0.25)  # Polls are slow beside so short a job.
