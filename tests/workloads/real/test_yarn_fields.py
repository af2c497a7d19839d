"""What the oldest and the newest Hadoop report about applications. Their answers differ the most."""

import time

import pytest

from queueadmin.connectors.yarn_rest.workload import report
from queueadmin.connectors.yarn_rest.workload.retention import FILTER, KEPT
from queueadmin.core.workloads.recording import Outcome, Sample, Size
from queueadmin.schedulers.yarn.workloads.reasons import Reason, Rejection
from tests.connectors.helpers import build_connector
from tests.real.yarn import Job, ResourceManager, scheduler_xml, wait_until, xml
from tests.workloads.real.yarn_jobs import QUICK, end_all, listed, start

pytestmark = pytest.mark.real

CONFIG = scheduler_xml(
    {
        "resource-calculator": "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator",
        "root.acl_administer_queue": " ",
        "root.queues": "team,small",
        "root.team.capacity": 75,
        "root.team.queues": "etl",
        "root.team.etl.capacity": 100,
        "root.team.maximum-capacity": 75,
        "root.small.capacity": 25,
        "root.small.maximum-applications": 2,
    }
)
SITE = QUICK | {KEPT: 3, FILTER: "true"}


@pytest.mark.parametrize("version", ["3.1.1", "3.5.0"])
def test_what_is_reported(tmp_path, version):
    manager = ResourceManager(tmp_path, CONFIG, version, SITE)
    manager.file.with_name("resource-types.xml").write_bytes(xml({"yarn.resource-types": "licence"}))
    manager.file.with_name("node-resources.xml").write_bytes(xml({"yarn.nodemanager.resource-type.licence": 40}))
    table = manager.connector_table() | {"groups_command": ["sh", "-c", "echo data"]}
    connector = build_connector(table, tmp_path)
    with manager:
        first = connector.workload(b"")
        big = manager.submit("ann", "etl", job=Job(9, size=("licence=2",)))
        wait_until(lambda: manager.app(big)["runningContainers"] == 6, "a full queue", 60)
        start(manager, "bob", "small")
        waiting, rejected = manager.submit("cy", "small"), manager.submit("di", "small")
        time.sleep(3)  # The ResourceManager caches an application's totals for this long.
        second, own = connector.workload(first.cursor), manager.app(big)
        hidden = build_connector(table | {"user": "bob"}, tmp_path).workload(b"")
        end_all(manager)
        third = connector.workload(second.cursor)
        for _ in range(4):
            manager.submit("di", "unknown")
        wait_until(lambda: len(listed(manager)) == 3, "the oldest to be dropped", 30)
        fourth = connector.workload(third.cursor)

    found = {each.id: each for each in second.applications}
    job, sample = found[big], found[big].samples[0]
    assert (job.user, job.groups, job.queue, job.master) == ("ann", ("data",), "root.team.etl", Size(1024, 1))
    assert job.submitted == own["startedTime"] / 1000 <= job.started < second.at
    assert sample == Sample(second.at, 6144, 6, 6, 4096, 4, 4, {"licence": 10}, {"licence": 8})
    assert 0 < job.memory_seconds <= own["memorySeconds"]
    assert 0 < job.vcore_seconds <= own["vcoreSeconds"]
    assert list(job.other_seconds) == ["licence"]
    assert (found[waiting].started, found[waiting].samples[0].reason) == (None, Reason.MASTER_LIMIT)
    assert (found[rejected].outcome, found[rejected].rejection) == (Outcome.REJECTED, Rejection.QUEUE_APPLICATIONS)
    assert second.cannot_show == ((report.NO_START,) if version == "3.1.1" else ())
    assert [each.user for each in hidden.applications] == ["bob"]
    assert report.FILTERED in hidden.cannot_show
    assert [each.outcome for each in third.applications] == [Outcome.KILLED] * 3
    assert [each.rejection for each in fourth.applications] == [Rejection.UNKNOWN_QUEUE] * 3
    assert (len(second.missed), len(fourth.missed)) == (0, 1)
