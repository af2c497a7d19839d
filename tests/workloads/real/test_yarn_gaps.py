"""Stopping the worker and failing over, on two real ResourceManagers and a node."""

import subprocess
import time
from contextlib import contextmanager

import pytest

from queueadmin.clusters.models import Cluster
from queueadmin.core.workloads.recording import Period
from queueadmin.workloads import queries, record
from tests.real.server import COMMAND, Server
from tests.real.yarn import scheduler_xml, wait_until
from tests.real.yarn_pair import Pair
from tests.rollouts.separate_process import separate_process
from tests.shortcuts import clusters_toml
from tests.workloads.real.yarn_jobs import QUICK, assert_recorded_once, end_all, listed, poll, start

pytestmark = pytest.mark.real

CONFIG = scheduler_xml({"maximum-am-resource-percent": 1, "root.queues": "etl", "root.etl.capacity": 100})


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    with Pair(tmp_path_factory.mktemp("pair"), CONFIG, site=QUICK, node=True) as pair:
        yield pair


@pytest.fixture
def yarn(connect, pair):
    return connect("yarn:3.4.2", pair.connector_table())


def gaps_since_first_poll(cluster):
    return queries.gaps(cluster, Period(cluster.recorder.began.timestamp(), cluster.recorder.at.timestamp()))


def test_a_stopped_worker_leaves_a_gap_and_loses_no_application(pair, yarn, connect, monkeypatch):
    manager = pair.active
    start(manager, "ann", "etl")
    stopped = poll(yarn).recorder.at.timestamp()
    manager.kill(start(manager, "bob", "etl"))
    time.sleep(1)
    # The next worker has a connector of its own, and knows only what is in the database.
    yarn = connect("yarn:3.4.2", pair.connector_table() | {"timeout": 59})
    with monkeypatch.context() as patch:
        patch.setattr(record, "longest_interval", lambda: 1)
        resumed = poll(yarn).recorder.at.timestamp()
    end_all(manager)
    poll(yarn)
    assert_recorded_once(cluster := poll(yarn), listed(manager))
    assert gaps_since_first_poll(cluster) == (pytest.approx(Period(stopped, resumed), abs=1),)


@contextmanager
def worker(server):
    """The real one, which is killed at the end. Gives a function that waits until it has stored two more polls."""

    def polls():
        return server.query("SELECT COALESCE(MAX(serial), 0) FROM workloads_recorder")[0][0]

    def polled():
        before = polls()
        wait_until(lambda: polls() >= before + 2, "two polls", 120)

    with subprocess.Popen([*COMMAND, "worker"], env=server.environment) as process:
        try:
            yield polled
        finally:
            process.kill()


def check_in_its_home(ended):
    assert_recorded_once(Cluster.objects.get(), ended)


def test_a_killed_worker_loses_nothing_and_counts_nothing_twice(pair, tmp_path):
    manager, server = pair.active, Server(tmp_path, POLL_SECONDS=1)
    (tmp_path / "clusters.toml").write_text(clusters_toml({"prod": ("yarn:3.4.2", pair.connector_table())}))
    with separate_process(tmp_path) as call:
        call(int)  # It migrates first.
        with worker(server) as polled:
            start(manager, "ann", "etl")
            polled()
        manager.kill(start(manager, "bob", "etl"))
        with worker(server) as polled:
            polled()
            end_all(manager)
            polled()
        call(check_in_its_home, listed(manager))


def test_a_failover_counts_nothing_twice(pair, yarn):
    old, new = pair.active, pair.standby
    survivor = start(old, "ann", "etl")
    old.kill(start(old, "bob", "etl"))
    wait_until(lambda: sum(app["runningContainers"] > 0 for app in listed(old)) == 1, "its container to be released")
    poll(yarn)
    # The state store has totals that are up to three seconds older than these.
    before = [app for app in listed(old) if app["finishedTime"]]
    old.kill(start(old, "cy", "etl"))
    old.stop()
    wait_until(lambda: new.role() == "ACTIVE" and new.app(survivor)["runningContainers"] == 1, "the takeover")
    poll(yarn)
    end_all(new)
    poll(yarn)
    assert_recorded_once(cluster := poll(yarn), [*listed(new), *before])
    assert gaps_since_first_poll(cluster) == ()
