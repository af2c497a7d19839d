"""The real shim's pods are recorded, and the page says what holds them back."""

import html
import json
import math
import re
import time

import pytest

from queueadmin.connectors.git.options import GitOptions
from queueadmin.connectors.git.scheduler_reader import YuniKornWatcher
from queueadmin.connectors.transport.deadline import Deadline
from queueadmin.connectors.yunikorn_kubernetes.rest import Rest
from queueadmin.connectors.yunikorn_kubernetes.workload import ring
from queueadmin.core.document import QueueId
from queueadmin.core.workloads.recording import Outcome
from queueadmin.schedulers.yunikorn.namespaces.annotations import QUOTA
from queueadmin.workloads import applications, queries
from queueadmin.workloads.models import Recorder
from queueadmin.workloads.record import record
from tests.real import yunikorn_pods
from tests.real.machine import require_programs
from tests.real.yarn import wait_until
from tests.real.yunikorn import GIB, NODES, PROGRAMS, YuniKornCluster

pytestmark = pytest.mark.real
MIB, SMALL = 1 << 20, 1 << 28
CONFIG = b"""partitions:
  - name: default
    placementrules:
      - name: provided
      - {name: tag, value: namespace, create: true, parent: {name: fixed, value: root.spaces}, filter: {users: [ann]}}
    queues:
      - name: root
        submitacl: "*"
        queues:
          - {name: timed, properties: {preemption.policy: disabled}}
          - {name: own, resources: {max: {memory: 256Mi}}}
          - {name: team, resources: {max: {memory: 256Mi}}, queues: [{name: a}, {name: b}]}
          - {name: one, maxapplications: 1}
          - {name: few, maxapplications: 2, queues: [{name: a, maxapplications: 2}, {name: b, maxapplications: 2}]}
          - {name: user, limits: [{users: [ann], maxresources: {memory: 256Mi}}]}
          - {name: group, limits: [{groups: [dev], maxresources: {memory: 256Mi}}]}
          - {name: turns, limits: [{users: ["*"], maxapplications: 1}]}
          - {name: spaces, parent: true, childtemplate: {resources: {max: {memory: 256Mi}}}}
          - {name: gang, resources: {max: {memory: 768Mi}}}
          - {name: selector}
          - {name: large}
          - {name: hog}
          - {name: sure, resources: {guaranteed: {memory: 4Gi}}, properties: {preemption.delay: 1h}}
          - {name: vip, resources: {guaranteed: {memory: 4Gi}}, properties: {preemption.delay: 1s}}
"""
GANG = {
    "yunikorn.apache.org/task-group-name": "workers",
    "yunikorn.apache.org/task-groups": json.dumps(
        [{"name": "workers", "minMember": 3, "minResource": {"memory": "256Mi", "cpu": "100m"}}]
    ),
}
TOLD = {
    "own": "Ceiling. root.own had no room left in its max. Its resources.max.memory was 256 MB.",
    "team.a": "root.team had no room left in its max. Its resources.max.memory was 256 MB. root.team.b held more",
    "one": "root.one ran as many applications as it may. Its maxapplications was 1.",
    "few.a": "root.few ran as many applications as it may. Its maxapplications was 2.",
    "user": "The limits of root.user allowed 256 MB for user ann. This held back user ann.",
    "group": "The limits of root.group allowed 256 MB for group dev. This held back user bob.",
    "turns": "The limits of root.turns allowed 1 running application for each user. This held back user ann.",
    "spaces.plain": "The childtemplate.resources.max.memory of root.spaces was 256 MB.",
    "spaces.web": f"The annotation {QUOTA} allowed 300 MB for the namespace web.",
    "gang": "Its resources.max.memory was 768 MB. Members of waiting gangs that were placed: 2 of 3.",
    "selector": "because of the pods' nodeSelector",
    "large": "Fits no node. Pods asked for 100 GB",
}


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    """The application `timed` runs from the start, since the scheduler's own sum needs a long time to be exact."""
    require_programs(*PROGRAMS)
    with YuniKornCluster(tmp_path_factory.mktemp("yunikorn"), CONFIG) as cluster:
        add(cluster, "timed", app="timed", metadata={"name": "timed"})
        add(cluster, "timed", app="timed", memory=500 * GIB)
        yield cluster


@pytest.fixture
def prod(real, connect):
    return connect("yunikorn:1.8.0", real.connector_table())


@pytest.fixture
def page(client, people):
    client.force_login(people["viewer"])
    return lambda address: client.get(address).text


def add(real, queue, user="ann", **options):
    options = {"app": f"secret-{time.monotonic_ns()}", "memory": SMALL, "cpu": "100m"} | options
    return real.add_pod(user, queue and f"root.{queue}", **options)


def poll(prod):
    prod.poll()
    record(prod.cluster_id)
    assert Recorder.objects.get().problem == ""


def recorded(prod, queue):
    return applications.recording(prod.cluster, queries.last(3600), QueueId("default", f"root.{queue}")).applications


def causes(page, queue, section="causes-now"):
    """The lines of that part of the queue's page."""
    shown = page(f"/clusters/prod/usage/queue/?queue=root.{queue}").partition(f'id="{section}"')[2]
    items = re.findall(r"<li>(.*?)</li>", shown.partition("</section>")[0], re.DOTALL)
    return [" ".join(html.unescape(re.sub(r"<[^>]*>", "", item)).split()) for item in items]


def await_asks(real, count):
    """Until the scheduler has had its turn with each."""

    def waiting():
        return sum(len(app.get("requests", ())) for app in real.get("partition/default/applications/active"))

    wait_until(lambda: waiting() == count, f"{count} pods to wait", 30)
    time.sleep(0.5)


def test_the_page_names_each_kind_of_limit(real, prod, page):
    real.add_namespace("web", {QUOTA: '{"memory": "300Mi"}'})
    running = [add(real, queue) for queue in ("own", "team.b", "one", "few.a", "few.b", "user", "turns", "gang")]
    running += [add(real, "group", groups=["dev"]), add(real, "", namespace="plain"), add(real, "", namespace="web")]
    real.await_running(*running)
    waiting = [add(real, queue) for queue in ("own", "team.a", "one", "few.a", "user", "turns")]
    waiting += [
        add(real, "group", "bob", groups=["dev"]),
        add(real, "", namespace="plain"),
        add(real, "", namespace="web"),
    ]
    waiting += [add(real, "gang", metadata={"annotations": GANG}), add(real, "large", memory=100 * GIB)]
    waiting += [add(real, "selector", spec={"nodeSelector": {"pool": "gpu"}})]
    add(real, "missing", "bob")
    await_asks(real, len(waiting) + 1)
    poll(prod)
    poll(prod)
    for queue, words in TOLD.items():
        for section in ("causes-now", "causes"):
            [line] = causes(page, queue, section)
            assert line.startswith("100%")
            assert words in line
    everything = applications.recording(prod.cluster, queries.last(3600)).applications
    assert [(each.user, each.rejection) for each in everything if each.rejection] == [("bob", "no-rule")]
    assert "secret" not in repr(everything)
    told = {each.queue: each.samples[-1].reason for each in everything if each.samples and each.samples[-1].reason}
    assert {
        "root.one": "queue-applications",
        "root.turns": "user-applications",
        "root.user": "user-quota",
    }.items() <= told.items()

    real.await_running(*(hogs := [add(real, "hog", app="hog", memory=2 * GIB) for _ in range(6)]))
    real.await_running(add(real, "vip", memory=2 * GIB))
    add(real, "sure", app="sure", memory=4 * GIB)
    wait_until(lambda: "allocationLog" in json.dumps(real.app("sure")), "an attempt to place it", 30)
    poll(prod)
    [line] = causes(page, "sure")
    assert re.search(r"Full cluster.*before root.sure had its guarantee.* root.hog, .* held more", line)

    real.add_node("tainted", yunikorn_pods.node_status("1Gi"))
    real.api.patch(f"{NODES}/tainted", {"spec": {"taints": [{"key": "reserved", "effect": "NoSchedule"}]}})
    wait_until(lambda: "tainted" in real.nodes(), "the node")
    real.resize("tainted", 64 * GIB)
    wait_until(lambda: "taint" in json.dumps(real.app("sure")), "an attempt on that node", 30)
    poll(prod)
    assert "do not tolerate their taints" in causes(page, "sure")[0]

    [hog] = recorded(prod, "hog")
    evicted = len(set(hogs) - real.pods().keys())
    assert hog.preempted_containers == sum(pod.count for pod in hog.pods if pod.preempted) == evicted > 0
    assert queries.total(prod.cluster, hog.queue_id, queries.last(3600)).preempted == evicted


def test_the_resource_seconds_are_the_schedulers_own(real, prod):
    """The scheduler cuts each pod's time to whole seconds. So the pod is ended just after a whole second.

    On a machine that is too slow for that, the part of a second that the scheduler drops is allowed for.
    """
    real.await_running("timed")
    poll(prod)
    started = recorded(prod, "timed")[0].started
    whole = started + max(25, math.ceil(time.time() - started))
    time.sleep(max(0, whole + 0.02 - time.time()))
    real.end_pods("timed")
    tolerance = max(0.02, min(1.01, time.time() - whole + 0.01) / 25)
    poll(prod)
    [own] = real.app("timed")["resourceHistory"]["resourceUsage"].values()
    [found] = recorded(prod, "timed")
    assert found.memory_seconds == pytest.approx(own["memory"] / MIB, rel=tolerance)
    assert found.vcore_seconds == pytest.approx(own["vcore"] / 1000, rel=tolerance)
    figures = queries.total(prod.cluster, found.queue_id, queries.last(3600))
    assert figures.consumed("memory") == pytest.approx(own["memory"], rel=tolerance)


def test_a_stopped_worker_and_a_restart_leave_marked_gaps_and_count_nothing_twice(real, connect):
    real.reset(CONFIG)
    prod = connect("yunikorn:1.8.0", real.connector_table())
    long, first = add(real, "hog", app="long"), add(real, "timed", app="again")
    real.await_running(long, first)
    began = time.time()
    poll(prod)
    real.end_pods(first)
    wait_until(lambda: not real.app("again"), "its end")
    real.await_running(second := add(real, "timed", "bob", app="again"))
    real.end_pods(second)
    stopped = time.time()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("queueadmin.workloads.record.longest_interval", lambda: 1)
        poll(prod)
    poll(prod)
    restarted, process = time.time(), real.started()
    real.begin_restart()
    wait_until(lambda: real.started() not in (process, None), "the new process")
    record(prod.cluster_id)
    wait_until(lambda: long in real.placed(), "the recovery")
    poll(prod)
    real.end_pods(long)
    lasted = time.time() - began
    wait_until(lambda: not real.app("long"), "its end")
    poll(prod)

    [recovered] = recorded(prod, "hog")
    assert recovered.outcome is Outcome.FINISHED
    assert recovered.finished - recovered.started == pytest.approx(lasted, abs=2)
    assert recovered.memory_seconds == pytest.approx(256 * (recovered.finished - recovered.started), rel=0.02)
    assert [(each.user, sum(pod.count for pod in each.pods)) for each in recorded(prod, "timed")] == [
        ("ann", 1),
        ("bob", 1),
    ]
    everything = applications.recording(prod.cluster, queries.last(3600))
    total = queries.total(prod.cluster, QueueId("default", "root"), queries.last(3600))
    assert (total.submitted, total.finished) == (3, 3)
    assert total.consumed("memory") / MIB == pytest.approx(sum(each.memory_seconds for each in everything.applications))
    for moment in (stopped, restarted):
        assert any(gap.start <= moment <= gap.end for gap in everything.gaps)
    assert not any(gap.start <= recovered.finished <= gap.end for gap in everything.gaps)


def test_a_small_ring_is_read_in_order_and_lost_or_switched_off_events_are_reported(real, tmp_path):
    """Through the git connector's reader, which has only the scheduler's address."""
    real.reset(CONFIG, {"event.ringBufferCapacity": "40", ring.PAGE_SETTING: "7"})
    watcher = YuniKornWatcher(GitOptions(repository="/none", branch="main", path="q.yaml", url=real.url), tmp_path)
    before = watcher.workload(b"")
    real.await_running(*(add(real, "hog") for _ in range(6)))
    with Rest(real.url) as rest:
        events = ring.read(rest, None, Deadline(30))
    lowest = events.position.next_id - 40
    one_by_one = [real.get(f"events/batch?start={lowest + n}&count=1")["EventRecords"][0] for n in range(40)]
    assert [event.time for event in events.records] == [event["timestampNano"] for event in one_by_one]
    after = watcher.workload(before.cursor)
    assert (len(after.missed), len(after.applications), after.cannot_show) == (1, 6, ())
    real.write(b"false", ring.SWITCH)
    wait_until(lambda: watcher.workload(after.cursor).cannot_show, "events to be off")
    assert {each.id for each in watcher.workload(after.cursor).applications} == {each.id for each in after.applications}
