"""Which limit is blamed. tests/workloads/test_real_yunikorn.py checks the main cases on the real scheduler."""

import json
from dataclasses import replace

import msgspec
import pytest

from queueadmin.core.findings import Unreadable
from queueadmin.core.parts.listings import SavedListings
from queueadmin.core.parts.waiting import WaitingCauses
from queueadmin.core.snapshot import Environment, LiveQueue, Node
from queueadmin.core.workloads.explanation import explain
from queueadmin.core.workloads.moments import causes_by_queue
from queueadmin.core.workloads.recording import Pod, RecordedApplication, Sample, Size
from queueadmin.core.workloads.waiting_now import queue_waits
from queueadmin.schedulers.yunikorn.snapshot import YuniKornSnapshot
from tests.connectors.fake_yunikorn import GIB, FakeYuniKorn
from tests.connectors.helpers import YUNIKORN

CONFIG = b"""partitions:
  - name: default
    queues:
      - name: root
        queues:
          - {name: free}
          - {name: sure, resources: {guaranteed: {memory: 4Gi}}}
          - {name: small, resources: {max: {memory: 2Gi, nvidia.com/gpu: 1, pods: 3}}}
          - {name: team, resources: {max: {memory: 4Gi}}, queues: [{name: a}, {name: b}]}
          - {name: few, maxapplications: 2, queues: [{name: a, maxapplications: 2}, {name: b, maxapplications: 1}]}
          - name: people
            limits:
              - {users: [one], maxapplications: 1}
              - {users: ["*"], maxresources: {memory: 2Gi}}
              - {groups: [dev], maxresources: {memory: 3Gi}}
            queues: [{name: a}, {name: b}]
          - {name: auto, parent: true, childtemplate: {resources: {max: {memory: 2Gi}}}}
"""
DOCUMENT, PART = YUNIKORN.read(CONFIG), WaitingCauses.require(YUNIKORN)
NODES = tuple(Node(name, {"memory": 8 * GIB, "vcore": 8000}, partition="default") for name in "ab")
SIZED = Environment(NODES)


def job(queue, held=0, asked=0, user="ann", reason="", pods=None, other=None, **more):
    """In GiB, one pod for each unless `pods` gives the two counts."""
    counts = pods or (int(bool(held)), int(bool(asked)))
    sample = Sample(10, held * 1024, 0, counts[0], asked * 1024, 0, counts[1], *(other or (None, None)), reason)
    more = {"groups": (), "started": 1 if held else None} | more
    return RecordedApplication(
        id="", user=user, queue=f"root.{queue}", partition="default", submitted=0, **more
    ), sample


def reasons(*moment, environment=SIZED, document=DOCUMENT):
    causes = {}
    for wait in PART.waits(document, environment, moment):
        causes[wait.cause] = causes.get(wait.cause, 0) + wait.weight
    return explain(PART, causes).reasons


def named(reason):
    return reason.cause.code, reason.cause.queue, reason.cause.setting


MEMORY, DEV = "resources.max.memory", {"groups": ("staff", "dev")}
GPU = {"nvidia.com/gpu": 1}
CASES = {
    "own max": ([job("small", 2)], ("small", "queue-quota"), ("ceiling", "root.small", MEMORY), "2 GB"),
    "pods": (
        [job("small", 0.5, pods=(3, 0))],
        ("small", "queue-quota"),
        ("ceiling", "root.small", "resources.max.pods"),
        "3",
    ),
    "ancestor": ([job("team.b", 4)], ("team.a", "queue-quota"), ("ceiling", "root.team", MEMORY), "root.team.b held"),
    "template": (
        [job("auto.x", 2)],
        ("auto.x", "queue-quota"),
        ("ceiling", "root.auto", f"childtemplate.{MEMORY}"),
        "2 GB",
    ),
    "own count": (
        [job("few.b", 1)],
        ("few.b", "queue-applications"),
        ("parallel-limit", "root.few.b", "maxapplications"),
        "1",
    ),
    "ancestor's count": (
        [job("few.a", 1), job("few.b", 1)],
        ("few.a", "queue-applications"),
        ("parallel-limit", "root.few", "maxapplications"),
        "2",
    ),
    "user": (
        [job("people.b", 2)],
        ("people.a", "user-quota"),
        ("user-limit", "root.people", "limits"),
        "2 GB for each user",
    ),
    "full": (
        [job("free", 16)],
        ("sure", "queue-quota"),
        ("cluster-full", "root.sure", "resources.guaranteed.memory"),
        "root.free held",
    ),
}


@pytest.mark.parametrize("told", [True, False])
@pytest.mark.parametrize("case", CASES)
def test_the_same_setting_is_named_with_the_schedulers_reason_and_without(case, told):
    running, (queue, reason), expected, words = CASES[case]
    [found] = reasons(*running, job(queue, asked=1, reason=reason if told else ""))
    assert (named(found), found.seconds) == (expected, 1)
    assert words in found.message


def test_a_groups_limit_counts_all_its_users_and_needs_their_groups():
    running = job("people.a", 2, user="bob", **DEV), job("people.b", 1, user="cat", **DEV)
    [found] = reasons(*running, job("people.a", asked=1, **DEV))
    assert (named(found), found.users) == (("user-limit", "root.people", "limits"), ("ann",))
    assert "3 GB for group dev" in found.message
    assert reasons(*running, job("people.a", asked=1))[0].cause.code == "unexplained"
    assert reasons(*running, job("people.a", asked=1, groups=None))[0].cause.code == "unknown"


def test_a_limit_on_applications_stops_only_one_that_has_not_started():
    [found] = reasons(job("people.a", 1, user="one"), job("people.b", asked=1, user="one"))
    assert (named(found), found.users) == (("parallel-limit", "root.people", "limits"), ("one",))
    [found] = reasons(job("few.b", 1, 3))
    assert (found.cause.code, found.seconds) == ("unexplained", 0.75)


def test_another_resource_can_be_the_one_at_its_max():
    [found] = reasons(job("small", 1, other=(GPU, None)), job("small", asked=1, other=(None, GPU)))
    assert found.cause.setting == "resources.max.nvidia.com/gpu"


def test_a_pod_that_can_never_start_is_told_from_one_that_waits_its_turn():
    assert "never start" in reasons(job("small", asked=3))[0].message
    application, sample = job("free", asked=10, pods=(0, 2))
    application.pods = [Pod(Size(9216, 0), 5, None, None), Pod(Size(1024, 0), 5, None, None)]
    assert {each.cause.code: each.share for each in reasons((application, sample))} == {
        "too-large": 0.5,
        "unexplained": 0.5,
    }


@pytest.mark.parametrize("reason", ["selector", "taint", "affinity", "volume", "predicate"])
def test_nodes_that_refuse_a_pod_are_not_blamed_on_a_setting(reason):
    [found] = reasons(job("small", 2), job("small", asked=1, reason=reason))
    assert named(found) == ("label", "", "")


def live(nodes=NODES, **fields):
    return Environment.of(YuniKornSnapshot(nodes=nodes, **fields))


def test_a_namespaces_quota_is_named_only_where_its_annotation_was_read():
    queues = (LiveQueue("root.auto.web", "default", dynamic=True, reported={"maxResource": {"memory": GIB}}),)
    moment = job("auto.web", 1, 1, namespace="web")
    namespaces = {"web": {"yunikorn.apache.org/namespace.quota": '{"memory": "1Gi"}'}}
    [read] = reasons(moment, environment=live(queues=queues, namespaces=namespaces))
    [unread] = reasons(moment, environment=live(queues=queues))
    assert named(read) == named(unread) == ("ceiling", "root.auto.web", "")
    assert "namespace.quota allowed 1 GB for the namespace web" in read.message
    assert "namespace.quota" not in unread.message


def test_room_that_no_pod_can_use():
    def kind(*nodes):
        return reasons(job("free", 12), job("sure", asked=3), environment=live(nodes))[0].cause.kind

    busy = replace(NODES[0], allocated={"memory": 6 * GIB})
    assert kind(busy, busy) == "scattered"
    assert kind(busy, replace(NODES[1], schedulable=False)) == "cordoned"
    assert kind(busy, replace(NODES[1], occupied={"memory": 2 * GIB})) == "lent"
    assert kind(replace(busy, ready=False)) == "no-nodes"


def test_a_full_cluster_names_what_keeps_the_queue_from_taking_room_back():
    off = YUNIKORN.read(CONFIG.replace(b"    queues:", b"    preemption: {enabled: false}\n    queues:", 1))
    [found] = reasons(job("free", 16), job("sure", asked=1), document=off)
    assert (found.cause.setting, found.holders) == ("preemption.enabled", ("root.free",))
    assert "was not set" in reasons(job("free", 16), job("team.a", asked=1))[0].message
    [found] = reasons(job("free", 16), job("auto.x", asked=1))
    assert named(found) == ("cluster-full", "root.auto", "childtemplate.resources.guaranteed.memory")


def test_without_nodes_only_the_schedulers_reason_shows_a_full_cluster():
    def code(queue, reason):
        return reasons(job("free", 16), job(queue, asked=1, reason=reason), environment=Environment())[0].cause.code

    assert (code("sure", ""), code("sure", "queue-quota")) == ("unknown", "cluster-full")


def test_a_gang_shows_its_members_and_the_setting_that_holds_back_the_rest():
    [found] = reasons(job("small", 2, 1, pods=(2, 1), gang=[(3, Size(1024, 0))], started=None))
    assert (named(found), found.seconds) == (("ceiling", "root.small", MEMORY), 1)
    assert "were placed: 2 of 3." in found.message
    assert "gang" not in reasons(job("small", 2, 1, gang=[(1, Size(2048, 0))]))[0].message


def test_gangs_that_hold_idle_room_in_a_full_cluster_are_one_cause():
    gangs = (job("sure", 2, n - 2, pods=(2, n - 2), gang=[(n, Size(1024, 0))], started=None) for n in (3, 5))
    [found] = reasons(job("free", 12), *gangs)
    assert (named(found), found.seconds) == (("gang", "root.sure", "resources.guaranteed.memory"), 2)
    assert "2 of 3 and 2 of 5" in found.message


def saved_answer():
    fake = FakeYuniKorn()
    fake.run("a", queue="root.small", gib=2)
    fake.wait(100)
    fake.log(fake.ask("b", queue="root.small"), "Not enough queue quota")
    return json.dumps(list(fake.active.values()), indent=1, sort_keys=True).encode()


def test_the_schedulers_own_list_serves_as_a_recording():
    recording = SavedListings.require(YUNIKORN).read(DOCUMENT, saved_answer())
    [(queue, causes)] = causes_by_queue(PART, DOCUMENT, SIZED, recording).items()
    assert (queue.path, [cause.setting for cause in causes]) == ("root.small", [MEMORY])
    assert "one moment" in recording.cannot_show[0]
    assert SavedListings.require(YUNIKORN).read(DOCUMENT, msgspec.json.encode(recording.applications[0])) is None


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (saved_answer()[:-20], "is cut"),
        (b"[]\n", "no application"),
        (b'{"status_code":404,"message":"Partition not found"}', "error of the scheduler"),
        (b'[{"applicationID": "a", "requests": 5}]', "requests"),
    ],
    ids=["cut", "empty", "error", "malformed"],
)
def test_a_bad_list_gets_its_cause(data, words):
    with pytest.raises(Unreadable, match=words):
        SavedListings.require(YUNIKORN).read(DOCUMENT, data)


def test_ceilings_that_are_reached_together_name_each_other():
    both = reasons(job("small", 2, 1, pods=(3, 1)))
    assert {reason.cause.setting: reason.message.rpartition("together with ")[2] for reason in both} == {
        "resources.max.memory": "resources.max.pods.",
        "resources.max.pods": "resources.max.memory.",
    }
    assert "together" not in reasons(job("small", 2, 1))[0].message


def test_what_waits_now_adds_up_to_whole_thousandths_of_a_core():
    application, sample = job("small", 2, 1)
    moment = [(application, msgspec.structs.replace(sample, asked_vcores=1.001))]
    waits = queue_waits(moment, PART.waits(DOCUMENT, SIZED, moment), {("default", ""): 0}, {})
    assert [wait.pending["vcore"] for wait in waits.values()] == [1001, 1001]
