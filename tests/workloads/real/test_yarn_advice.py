"""A real ResourceManager runs jobs, gets the advice from the page through approval, and runs the same jobs again."""

import re
import time
from html import unescape
from statistics import fmean

import pytest

from queueadmin import clock
from queueadmin.changes.actions.submit import submit
from queueadmin.changes.models import Change
from queueadmin.core.workloads.recording import Period, Recording
from queueadmin.workloads.history import store_history
from queueadmin.workloads.replays.runner import run_waiting
from tests.real.yarn import Job, ResourceManager, scheduler_xml, wait_until
from tests.shortcuts import run_to_end
from tests.workloads.real.yarn_jobs import QUICK, poll, start

pytestmark = pytest.mark.real

CONFIG = scheduler_xml(
    {
        "maximum-am-resource-percent": 1,
        "root.queues": "etl,bi",
        "root.etl.capacity": 25,
        "root.etl.user-limit-factor": 0.125,
        "root.bi.capacity": 75,
    }
)
NODE_MB = 64 * 1024
JOB = Job(containers=10, seconds=5)
"""A user of root.etl gets two of these containers at a time."""
PAGE = "/clusters/prod/usage/advice/?queue=root.etl"


@pytest.fixture
def manager(tmp_path_factory):
    with ResourceManager(tmp_path_factory.mktemp("yarn"), CONFIG, site=QUICK) as manager:
        node = manager._get("nodes")["nodes"]["node"][0]["id"]
        manager._post(
            f"nodes/{node}/resource", {"resource": {"memory": NODE_MB, "vCores": 64}, "overCommitTimeout": -1}
        )
        wait_until(lambda: manager.has_resources() == NODE_MB, "the node's new size", 30)
        yield manager


def mean_seconds(manager, yarn):
    """Of root.etl's jobs, by the ResourceManager's own clock. The short ones of root.bi need no Java."""
    jobs = [manager.submit(user, "etl", job=JOB) for user in ("ann", "bob")]
    short = [start(manager, "cat", "bi") for _ in range(8)]
    poll(yarn)
    for each in short:
        manager.kill(each)
    while not all(app["finishedTime"] for app in map(manager.app, jobs)):
        poll(yarn)
        time.sleep(0.7)
    apps = list(map(manager.app, jobs))
    assert {app["finalStatus"] for app in apps} == {"SUCCEEDED"}
    wait_until(lambda: all(manager.app(each)["runningContainers"] <= 0 for each in jobs), "the masters to end", 30)
    poll(yarn)
    return fmean(app["finishedTime"] - app["startedTime"] for app in apps) / 1000


def test_the_advice_brings_the_gain_that_it_predicts(manager, connect, settings, editor, api):
    settings.POLL_SECONDS = 1
    yarn, now = connect("yarn:3.4.2", manager.connector_table()), clock.now().timestamp()
    # A replay needs half an hour of history, so the cluster has been idle for that long.
    store_history(yarn.cluster, Recording(applications=[], period=Period(now - 1800, now), poll_seconds=300))
    before = mean_seconds(manager, yarn)

    editor.get(PAGE)
    run_waiting()
    page = editor.get(PAGE).text
    assert "In root.etl, change user-limit-factor from 0.125 to" in page
    address = unescape(re.search(r'action="([^"]*/draft/[^"]*)"', page)[1])
    editor.post(address, {"checksum": re.search(r'name="checksum" value="(\w+)"', page)[1]})
    (gain,) = api("viewer").get("/api/v1/clusters/prod/advice/?queue=root.etl").json()["advice"]["options"][0]["gains"]
    change = submit(Change.objects.get().pk, by=yarn.people["editor"])
    assert run_to_end(yarn.start(yarn.approve(change))).state == "live"

    after, predicted = mean_seconds(manager, yarn), gain["predicted_seconds"]
    print(f"Before: {before:.1f} s. Predicted: {predicted:.1f} s. Measured: {after:.1f} s.")
    assert gain["before_seconds"] == pytest.approx(before, abs=1)
    # A master's Java takes some seconds to start, and how many depends on what else the machine does.
    assert before - after == pytest.approx(before - predicted, rel=0.4)
