"""What the tests on a real ResourceManager share."""

import pytest

from queueadmin.core.document import QueueId
from queueadmin.core.units import MB, MEMORY, VCORE
from queueadmin.workloads import applications, queries
from queueadmin.workloads.record import record
from tests.real.yarn import wait_until

QUICK = {"yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": 100}
DAY = 24 * 3600


def poll(prod):
    """As the worker does."""
    prod.poll()
    record(prod.cluster_id)
    return prod.cluster


def start(manager, user, queue, **options):
    """Returns once its master has a container."""
    app_id = manager.submit(user, queue, **options)
    wait_until(lambda: manager.app(app_id)["runningContainers"] > 0, f"{app_id} to start", 30)
    return app_id


def listed(manager):
    return (manager._get("apps")["apps"] or {}).get("app", [])


def end_all(manager):
    for app in listed(manager):
        if not app["finishedTime"]:
            manager.kill(app["id"])
    wait_until(lambda: all(app["runningContainers"] <= 0 for app in listed(manager)), "containers to be released", 30)


def assert_recorded_once(cluster, ended):
    """The recording has each of these entries of a ResourceManager, with the same totals, and nothing else."""
    own = {app["id"]: app for app in ended}
    recorded = applications.recording(cluster, queries.last(DAY)).applications
    assert sorted(each.id for each in recorded) == sorted(own)
    for each in recorded:
        assert each.finished == pytest.approx(own[each.id]["finishedTime"] / 1000, abs=1)
        assert each.memory_seconds == pytest.approx(own[each.id]["memorySeconds"], rel=0.02), (each, own[each.id])
        assert each.vcore_seconds == pytest.approx(own[each.id]["vcoreSeconds"], rel=0.02), (each, own[each.id])
    figures = queries.total(cluster, QueueId("", "root"), queries.last(DAY))
    assert (figures.submitted, figures.finished) == (len(own), len(own))
    for resource, unit, key in ((MEMORY, MB, "memorySeconds"), (VCORE, 1000, "vcoreSeconds")):
        assert figures.consumed(resource) / unit == pytest.approx(sum(app[key] for app in own.values()), rel=0.02)
