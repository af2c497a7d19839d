"""Namespace annotations and pods on the real shim. Outcomes are read from the scheduler and from Kubernetes."""

import pytest

from queueadmin.audit.models import Act, Event
from queueadmin.changes.actions.edit import apply_fix
from queueadmin.changes.actions.propose import propose
from queueadmin.changes.actions.submit import submit
from queueadmin.changes.review.report import change_report
from queueadmin.connectors.doctor import diagnose_cluster
from queueadmin.connectors.yunikorn_kubernetes import namespaces
from queueadmin.connectors.yunikorn_kubernetes.client import kube
from queueadmin.core.operations import Add, Remove
from queueadmin.schedulers.yunikorn.namespaces.annotations import MAX_APPS, PARENT_QUEUE, QUOTA, declared
from queueadmin.schedulers.yunikorn.running import Quota
from tests.real import yunikorn_pods
from tests.real.machine import require_programs
from tests.real.yarn import wait_until
from tests.real.yunikorn import PROGRAMS, YuniKornCluster
from tests.schedulers.yunikorn.annotation_cases import CASES, GPU, TEMPLATE
from tests.shortcuts import fresh, only, run_to_end

pytestmark = pytest.mark.real
BY_NAMESPACE = "      - {name: tag, value: namespace, create: true, parent: {name: fixed, value: root.teams}}\n"
BASE = f"""partitions:
  - name: default
    placementrules:
      - name: provided
{BY_NAMESPACE}    queues:
      - name: root
        submitacl: "*"
        queues:
          - name: batch
          - name: teams
            parent: true
            childtemplate:
              maxapplications: 7
              resources: {{max: {{memory: 6Gi}}, guaranteed: {{memory: 1Gi}}}}
"""
LISTED = BASE + "            queues: [{name: ml}]\n"
ML, LOST = "root.teams.ml", "namespace-limit-lost"
ONE_GPU = {QUOTA: '{"memory": "4Gi", "nvidia.com/gpu": "1"}', MAX_APPS: "5"}
ROLE = "/apis/rbac.authorization.k8s.io/v1/clusterroles/queueadmin-namespaces"


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    require_programs(*PROGRAMS)
    with YuniKornCluster(tmp_path_factory.mktemp("yunikorn"), BASE.encode()) as cluster:
        yield cluster


@pytest.fixture
def real(running):
    running.reset(BASE.encode())
    running.add_namespace("ml", ONE_GPU)
    running.add_node("gpus", yunikorn_pods.node_status(resources={GPU: 4}))
    wait_until(lambda: "gpus" in running.nodes(), "the node")
    return running


@pytest.fixture
def capped(real):
    """Two pods of namespace ml ask for a GPU each. Gives the one that must wait."""
    first = real.submit("ana", namespace="ml", resources={GPU: 1})
    real.await_running(first)
    return real.submit("ana", namespace="ml", resources={GPU: 1})


@pytest.fixture
def begin(real, connect):
    return lambda: connect("yunikorn:1.8.0", real.connector_table())


def proposed(prod, config):
    return propose(prod.cluster_id, config, by=prod.people["editor"], based_on=prod.poll().live.checksum, title="A")


def roll_out(prod, change):
    assert run_to_end(prod.start(prod.approve(fresh(change)))).state == "live"


def assert_cap_holds(real, waiting):
    """A later pod that needs no GPU runs, so the scheduler has had its turn at the one that waits."""
    real.await_running(real.submit("ana", namespace="ml"))
    queue = real.queues()[ML]
    assert (queue["isManaged"], queue["maxResource"][GPU], queue["maxRunningApps"]) == (True, 1, 5)
    assert real.pods()[waiting] == "Pending"


def test_annotations_are_read_as_the_shim_reads_them(real, begin, monkeypatch):
    for name, (annotations, _) in CASES.items():
        real.add_namespace(name, annotations)
    for name in CASES:
        real.submit("ana", namespace=name, memory=1 << 20)
    monkeypatch.setattr(kube, "PAGE", 4)
    read, queues = begin().cluster.observed.snapshot.namespaces, real.queues()
    expected = {name: quota for name, (_, quota) in CASES.items()}
    assert {name: Quota.reported(queues[f"root.teams.{name}"]) for name in CASES} == expected
    assert {name: declared(read[name]).over(TEMPLATE) for name in CASES} == expected

    monkeypatch.setattr(namespaces, "MAX_NAMESPACES", len(read) - 1)
    too_many = begin().connector.observe()
    assert (too_many.namespaces, "more than" in too_many.namespaces_unread) == (None, True)


def test_the_cap_is_shown_and_listing_its_queue_removes_it_after_a_confirmation(real, capped, begin, api, editor):
    prod = begin()
    (shown,) = (
        each for each in api("viewer").get("/api/v1/clusters/prod/queues/").json()["queues"] if each["queue"] == ML
    )
    assert [(each["namespace"], each["applied"], each["max"], each["notes"]) for each in shown["namespaces"]] == [
        ("ml", True, real.queues()[ML]["maxResource"], [])
    ]
    assert "Limits from namespace ml" in editor.get("/clusters/prod/").text
    change = proposed(prod, LISTED)
    assert only(change_report(change), LOST).severity == "destructive"
    assert (change_report(change).to_confirm, real.pods()[capped]) == ([ML], "Pending")
    roll_out(prod, change)
    real.await_running(capped)
    assert real.queues()[ML]["allocatedResource"][GPU] == 2


def test_the_fix_keeps_the_cap(real, capped, begin):
    prod = begin()
    change = proposed(prod, LISTED)
    apply_fix(change.pk, only(change_report(change), LOST).fingerprint, by=prod.people["editor"], version=None)
    assert change_report(fresh(change)).destructive == []
    roll_out(prod, submit(change.pk, by=prod.people["editor"]))
    assert_cap_holds(real, capped)


def test_without_the_right_to_list_namespaces_the_cap_is_still_flagged_and_copied(real, capped, begin):
    rules = real.api.get(ROLE)["rules"]
    real.api.patch(ROLE, {"rules": []})
    try:
        prod = begin()
        wait_until(lambda: prod.poll().observed.snapshot.namespaces_unread, "the right to go")
        found = {each.subject: each for each in diagnose_cluster(prod.connector)}
        assert 'cannot list resource "namespaces"' in found["The namespaces are unknown"].advice
        assert not any(each.problem for each in found.values())
        assert only(change_report(proposed(prod, LISTED)), LOST).severity == "destructive"
        assert run_to_end(prod.roll_out(Add(queue="root.teams", name="ml"))).state == "live"
    finally:
        real.api.patch(ROLE, {"rules": rules})
    assert_cap_holds(real, capped)


def test_a_change_of_an_annotation_is_recorded_once(real, capped, begin):
    prod, two = begin(), '{"nvidia.com/gpu": "2"}'
    real.add_namespace("ml", {QUOTA: two, "unrelated": "x"})
    prod.poll()
    prod.poll()
    (event,) = Event.objects.filter(action=Act.NAMESPACE_CHANGED)
    assert event.details["annotations"] == [{"namespace": "ml", "key": QUOTA, "old": ONE_GPU[QUOTA], "new": two}]
    assert (event.details["queues"], real.queues()[ML]["maxResource"][GPU]) == ([ML], 1)
    real.submit("ana", namespace="ml")
    real.await_running(capped)


def test_the_impact_follows_the_real_namespaces_and_a_rule_that_ends_a_cap_is_flagged(real, begin):
    real.add_namespace("web", {PARENT_QUEUE: "root.sites"})
    by_parent = BY_NAMESPACE.replace("fixed, value: root.teams", "tag, value: namespace.parentqueue, create: true")
    prod = begin()
    change = proposed(prod, BASE.replace(BY_NAMESPACE, by_parent + "      - {name: fixed, value: root.batch}\n"))
    report = change_report(change)
    assert only(report, LOST).queue == "root.batch"
    predicted = {move.who: move.new.queue for move in report.comparison.rerouted}
    roll_out(prod, change)
    pods = {f"Namespace {name}": real.submit(None, namespace=name, resources={GPU: 2}) for name in ("web", "ml")}
    real.await_running(*pods.values())
    placed = {who: real.placed()[pod] for who, pod in pods.items()}
    assert (
        placed
        == {who: predicted[who] for who in pods}
        == {"Namespace web": "root.sites.web", "Namespace ml": "root.batch"}
    )


def test_a_drain_names_the_running_and_the_pending_pods(real, begin, api, editor):
    label = {"labels": {"queue": "root.batch"}}
    pods = [real.add_pod("ana", app="train", namespace="ml", metadata=label, resources={GPU: 3}) for _ in range(2)]
    wait_until(lambda: all((real.app("train") or {}).get(key) for key in ("allocations", "requests")), "both pods")
    prod = begin()
    assert [(app.namespace, app.asked_queue) for app in prod.cluster.observed.snapshot.applications] == [
        ("ml", "root.batch")
    ]
    rollout = prod.roll_out(Remove(queue="root.batch"))
    (app,) = api("viewer").get(f"/api/v1/rollouts/{rollout.pk}/").json()["applications"]
    assert (rollout.state, sorted(app["pods"])) == ("draining", sorted(f"ml/{pod}" for pod in pods))
    assert all(name in editor.get(rollout.get_absolute_url()).text for name in app["pods"])
