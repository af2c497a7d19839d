"""Changes rolled out to the real YuniKorn through a real API server. Outcomes are read from the scheduler."""

import hashlib

import pytest

from queueadmin.audit.models import Act, Event
from queueadmin.changes.actions.propose import propose
from queueadmin.changes.merge.with_live import merge_with_live
from queueadmin.changes.models import Change
from queueadmin.changes.review.report import change_report
from queueadmin.clusters.analysis.checks import check_config
from queueadmin.clusters.models import Origin
from queueadmin.clusters.status import status
from queueadmin.connectors.doctor import diagnose_cluster
from queueadmin.connectors.yunikorn_kubernetes.client.kube import Kube
from queueadmin.core.document import QueueId
from queueadmin.core.parts.placement import PlacementRules, Submission
from queueadmin.rollouts.actions.reload import reload_cluster
from queueadmin.rollouts.models import Rollout
from tests.connectors.helpers import problems
from tests.real.machine import require_programs
from tests.real.yarn import wait_until
from tests.real.yunikorn import CONFIGS, DEPLOYMENT, GIB, PROGRAMS, YuniKornCluster
from tests.shortcuts import hours_later, log_of, only, refused_with, run, run_to_end

pytestmark = pytest.mark.real
LEGACY = b"          - name: legacy\n"
GPU = b"  - name: gpu\n    queues: [{name: root}]\n"
BASE = b"""partitions:
  - name: default
    placementrules:
      - name: provided
      - {name: tag, value: namespace, create: true, parent: {name: fixed, value: teams}}
    queues:
      - name: root
        submitacl: "*"
        queues:
          - name: etl  # Nightly loads.
            resources:
              guaranteed: {memory: 10Gi}
              max: {memory: 12Gi}
          - name: legacy
          - name: teams
            parent: true
            childtemplate:
              maxapplications: 3
              properties: {application.sort.policy: fair}
              resources:
                max: {memory: 2Gi, vcore: 1500m}
"""
EDITED = BASE.replace(b"12Gi", b"14Gi")


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    require_programs(*PROGRAMS)
    with YuniKornCluster(tmp_path_factory.mktemp("yunikorn"), BASE) as cluster:
        yield cluster


@pytest.fixture
def begin(real, connect):
    def begin(config=BASE, **options):
        real.reset(config)
        prod = connect("yunikorn:1.8.0", real.connector_table() | options)
        assert status(prod.cluster).code == "verified"
        return prod

    return begin


def approved(prod, config):
    live, editor = prod.poll().live, prod.people["editor"]
    change = propose(prod.cluster_id, config.decode(), by=editor, based_on=live.checksum, title="A change")
    return prod.approve(change)


def start_rollout(prod, config):
    return prod.start(approved(prod, config))


def loaded(real, config):
    return real.checksum() == hashlib.sha256(config).hexdigest().upper()


def etl_max(real):
    return real.queues()["root.etl"]["maxResource"]["memory"] / GIB


def test_an_edit_goes_live_without_a_restart(real, begin):
    prod = begin()
    started = real.started()
    rollout = run(start_rollout(prod, EDITED))
    assert rollout.state == Rollout.State.LIVE, rollout.outcome
    assert (etl_max(real), real.stored(), real.started()) == (14, EDITED, started)
    assert loaded(real, EDITED)
    cluster = prod.poll()
    assert (status(cluster).code, cluster.observed.snapshot.checksum) == ("verified", real.checksum())


def test_a_racing_outside_write_wins_and_leaves_the_change_stale(real, begin, monkeypatch):
    prod, theirs = begin(), BASE.replace(b"maxapplications: 3", b"maxapplications: 5")
    rollout, send = start_rollout(prod, EDITED), Kube.patch

    def just_too_late(*arguments, **options):
        real.write(theirs)
        send(*arguments, **options)

    monkeypatch.setattr(Kube, "patch", just_too_late)
    assert run(rollout).state == Rollout.State.HELD
    wait_until(lambda: loaded(real, theirs), "their edit to load")
    assert (etl_max(real), real.stored()) == (12, theirs)
    cluster, change = prod.poll(), Change.objects.get()
    assert change.stale
    assert (cluster.live.origin, status(cluster).code) == (Origin.OUTSIDE, "verified")
    merged = merge_with_live(cluster, change.version.base, cluster.document(change.version.checksum))
    assert merged.document.data == theirs.replace(b"12Gi", b"14Gi")


def test_a_removed_queue_is_watched_until_its_application_ends(real, begin):
    prod = begin()
    app = real.submit("etl", "root.legacy")
    wait_until(lambda: real.app(app)["applicationState"] == "Running", "its pod")
    rollout = run(start_rollout(prod, BASE.replace(LEGACY, b"")))
    assert run(rollout).state == Rollout.State.DRAINING
    assert rollout.log.last().text.endswith("root.legacy is draining with 1 application.")
    assert (real.queues()["root.legacy"]["status"], real.app(app)["applicationState"]) == ("Draining", "Running")
    assert real.app(real.submit("etl", "root.legacy"))["queueName"] == "root.teams.default"
    real.finish(app)
    rollout = run_to_end(rollout, 40)
    assert rollout.state == Rollout.State.LIVE, rollout.outcome
    assert "root.legacy" not in real.queues()


def test_a_change_that_is_never_loaded_is_undone_and_never_live(real, begin):
    prod = begin(timeout=6)
    real.ignore_updates()
    rollout = run(start_rollout(prod, EDITED))
    assert rollout.state == Rollout.State.FAILED, rollout.outcome
    assert "The result is unknown" in rollout.outcome
    assert (etl_max(real), real.stored()) == (12, BASE)
    assert prod.poll().revisions.count() == 1
    real.restart()
    assert loaded(real, BASE)


def test_a_dynamic_queue_takes_the_template_as_predicted(real, begin):
    prod = begin()
    real.submit("user1", namespace="early")
    assert run(start_rollout(prod, BASE.replace(b"{memory: 2Gi", b"{memory: 3Gi"))).state == Rollout.State.LIVE
    cluster = prod.poll()
    submission = Submission("user1", ("user1",), tags={"namespace": "web"})
    [predicted] = PlacementRules.of(cluster.scheduler).place(
        cluster.document(cluster.live.checksum), cluster.environment, [submission]
    )
    assert real.app(real.submit("user1", namespace="web"))["queueName"] == predicted.queue == "root.teams.web"
    early, web = (real.queues()[f"root.teams.{name}"] for name in ("early", "web"))
    assert web["maxResource"] == predicted.created["max"] == {"memory": 3 * GIB, "vcore": 1500}
    assert web["maxRunningApps"] == predicted.created["max_applications"] == 3
    assert web["properties"] == predicted.created["properties"] == {"application.sort.policy": "fair"}
    assert early["maxResource"]["memory"] == 2 * GIB
    cluster = prod.poll()
    assert cluster.observed.snapshot.by_id[QueueId("default", "root.teams.web")].dynamic
    assert status(cluster).code == "verified"


def usable_and_warned(prod):
    cluster = prod.poll()
    usable = sum(node.usable.get("memory", 0) for node in cluster.observed.snapshot.nodes)
    findings = check_config(cluster, cluster.live.checksum).verdict.findings
    return usable / GIB, "guarantees-over-cluster" in {finding.code for finding in findings}


def test_a_node_that_turns_not_ready_lowers_usable_capacity_and_raises_the_warning(real, begin):
    prod = begin()
    real.add_foreign_pod("node-1", GIB)
    assert usable_and_warned(prod) == (15, False)
    real.set_ready("node-2", False)
    assert usable_and_warned(prod) == (7, True)
    # The scheduler itself goes on counting that node.
    assert real.queues()["root"]["maxResource"]["memory"] == 16 * GIB
    real.resize("node-1", 12 * GIB)
    assert usable_and_warned(prod) == (11, False)


def test_a_partition_is_dropped_by_a_restart_and_later_edits_still_load(real, begin):
    prod = begin(BASE + GPU)
    started = real.started()
    rollout = run(start_rollout(prod, BASE))
    assert rollout.state == Rollout.State.LIVE, rollout.outcome
    assert real.partitions() == {"default"}
    assert real.started() > started
    assert real.api.get(CONFIGS)["data"] == {"queues.yaml": BASE.decode()}
    assert run(start_rollout(prod, EDITED)).state == Rollout.State.LIVE
    assert etl_max(real) == 14


def test_a_partition_stays_and_the_scheduler_works_on_if_it_cannot_be_restarted(real, begin):
    prod = begin(BASE + GPU)
    real.api.patch(DEPLOYMENT, {"spec": {"paused": True}})
    rollout = run(start_rollout(prod, BASE))
    assert rollout.state == Rollout.State.FAILED, rollout.outcome
    assert "paused" in rollout.outcome
    assert (real.partitions(), real.stored()) == ({"default", "gpu"}, BASE + GPU)
    assert run(start_rollout(prod, EDITED + GPU)).state == Rollout.State.LIVE
    assert etl_max(real) == 14


def restart_job(prod):
    return reload_cluster(prod.cluster_id, by=prod.people["operator"], restart=True, confirm=["prod"])


def test_a_malformed_service_value_shows_everywhere_and_no_restart_is_made(real, begin):
    prod, key = begin(), "service.schedulingInterval"
    change, started = approved(prod, EDITED), real.started()
    restart = restart_job(prod)
    real.write(b"5", key)
    restart = run(restart)
    assert (restart.state, real.started()) == (Rollout.State.FAILED, started)
    assert key in restart.outcome
    assert status(prod.poll()).code == "bad_setting"
    assert list(problems(diagnose_cluster(prod.connector))) == [f"Setting {key}"]
    assert only(change_report(Change.objects.get()), "unreadable-service-setting").setting == key
    for attempt in (lambda: restart_job(prod), lambda: prod.start(change)):
        with refused_with("errors", key):
            attempt()

    crashes = real.crashes()
    real.begin_restart()
    wait_until(lambda: real.crashes() > crashes, "the crash", 30)
    assert (status(prod.poll()).code, key in status(prod.cluster).detail) == ("unreachable", True)

    real.write(b"5s", key)
    prod.poll()
    assert run(restart_job(prod)).state == Rollout.State.LIVE
    assert run(prod.start(change)).state == Rollout.State.LIVE
    assert (etl_max(real), status(prod.poll()).code) == (14, "verified")


def test_a_restart_in_mid_drain_is_reported_with_the_queues_in_which_the_pods_went_on(real, begin):
    closed = BASE.replace(b'        submitacl: "*"\n', b"").replace(LEGACY, LEGACY + b'            submitacl: "*"\n')
    closed = closed.replace(b"            parent: true\n", b"            parent: true\n            submitacl: etl\n")
    prod = begin(closed)
    pods = {user: real.add_pod(user, "root.legacy", app=f"{user}-job") for user in ("etl", "guest", "brief")}
    real.await_running(*pods.values())
    rollout = run(start_rollout(prod, closed.replace(LEGACY + b'            submitacl: "*"\n', b"")))
    assert rollout.state == Rollout.State.DRAINING
    real.end_pods(pods.pop("brief"))
    old = real.started()
    real.begin_restart()
    wait_until(lambda: real.started() not in (old, None), "the new process")
    # It answers, with no queue to wait for, before it has recovered the pods.
    assert run(rollout).state == Rollout.State.DRAINING
    wait_until(lambda: len(real.placed()) == 2, "the pods")
    assert real.placed() == {pods["etl"]: "root.teams.default", pods["guest"]: "root.@recovery@"}
    with hours_later(1):
        rollout = run(rollout)
    assert rollout.state == Rollout.State.LIVE, rollout.outcome
    assert (
        "2 applications did not finish in the drain, but went on in root.@recovery@ and root.teams" in rollout.outcome
    )
    log = log_of(rollout)
    assert "empty" not in log
    assert (
        f"root.@recovery@, which has no max: guest-job (guest, root.legacy), with pods such as default/{pods['guest']}"
        in log
    )
    assert "root.teams.default: etl-job" in log
    events = Event.objects.filter(action=Act.APPLICATIONS_DISPLACED)
    assert {each["id"]: each["to"] for event in events for each in event.details["applications"]} == {
        "etl-job": "root.teams.default",
        "guest-job": "root.@recovery@",
        "brief-job": "",
    }


def test_a_queue_that_a_restart_creates_again_is_still_waited_for(real, begin):
    creating = BASE.replace(b"- name: provided", b"- {name: provided, create: true}")
    prod = begin(creating)
    real.await_running(real.submit("etl", "root.legacy"))
    rollout = run(start_rollout(prod, creating.replace(LEGACY, b"")))
    real.restart()
    assert run(rollout).state == Rollout.State.DRAINING
    assert "root.legacy is running with 1 application. It is now an auto-created queue" in log_of(rollout)
    assert not Event.objects.filter(action=Act.APPLICATIONS_DISPLACED).exists()
