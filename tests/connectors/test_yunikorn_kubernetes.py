import base64
import gzip
import json
import shutil
import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx2
import pytest

from queueadmin.connectors.base import Moved, Refused, Unknown, Unreachable
from queueadmin.connectors.yunikorn_kubernetes import store
from queueadmin.connectors.yunikorn_kubernetes.client import credentials
from queueadmin.connectors.yunikorn_kubernetes.client.kube import Kube
from queueadmin.connectors.yunikorn_kubernetes.configmaps import RESUME
from queueadmin.core.document import QueueId
from queueadmin.core.parts.loading import ReportedChecksum
from queueadmin.schedulers.yunikorn.shim_settings import HOT_REFRESH
from tests.connectors.helpers import YUNIKORN, build_connector, write_config
from tests.real.machine import require_programs
from tests.real.yarn import wait_until
from tests.real.yunikorn import CONFIGS, DEPLOYMENT, GIB, PROGRAMS, YuniKornCluster

pytestmark = pytest.mark.real
BASE = """# Café queues\r
partitions:
  - name: default
    placementrules: [{name: provided, create: true}]
    queues:
      - name: root
        submitacl: "*"
        queues:
          - {name: ETL, resources: {max: {memory: 4Gi}}}
          - {name: teams, parent: true, childtemplate: {maxapplications: 3}}
""".encode()
EDITED = BASE.replace(b"4Gi", b"6Gi")
TWO_PARTITIONS = BASE + b"  - {name: gpu, queues: [{name: root}]}\n"
SKIPPED = "hot-refresh disabled, skipping"
INVALID = BASE.replace(b"4Gi", b"4GB")


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    require_programs(*PROGRAMS)
    with YuniKornCluster(tmp_path_factory.mktemp("yunikorn"), BASE) as cluster:
        yield cluster


@pytest.fixture
def cluster(running):
    running.reset(BASE)
    return running


def connect(cluster, **changes):
    return build_connector(cluster.connector_table() | changes, Path(), YUNIKORN)


def connect_as(cluster, folder, token):
    (folder / "kubeconfig").write_text(json.dumps(cluster.api.kubeconfig({"token": token})))
    return connect(cluster, kubeconfig=str(folder / "kubeconfig"))


def load(connector, content):
    write_config(connector, content)
    connector.refresh()


def runs(cluster, content):
    return cluster.checksum() == ReportedChecksum.of(YUNIKORN).expected(YUNIKORN.read(content))


def before_patches(monkeypatch, act):
    """Call `act` with each patch, between the connector's read and its write."""
    send = Kube.patch

    def patch(self, kind, name, body, dry_run=False):
        if not dry_run:
            act(body)
        send(self, kind, name, body, dry_run=dry_run)

    monkeypatch.setattr(Kube, "patch", patch)


def test_a_write_keeps_all_else_and_is_loaded(cluster):
    others = {"data": {"log.level": "INFO"}, "binaryData": {"a.bin": "AAE="}}
    cluster.api.patch(CONFIGS, {**others, "metadata": {"labels": {"app.kubernetes.io/managed-by": "Helm"}}})
    connector = connect(cluster)
    assert connector.read().content == BASE
    load(connector, EDITED)
    assert cluster.queues()["root.etl"]["maxResource"] == {"memory": 6 * GIB}
    stored = cluster.api.get(CONFIGS)
    assert stored["data"] == {"log.level": "INFO", "queues.yaml": EDITED.decode()}
    assert stored["binaryData"] == others["binaryData"]
    assert [notice[:12] for notice in connector.observe().notices] == ["Helm manages"]


def test_a_race_on_another_key_is_retried_but_not_for_ever(cluster, monkeypatch):
    rivals = list(range(store.ATTEMPTS + 2))
    before_patches(monkeypatch, lambda _: rivals and cluster.write(b"%d" % rivals.pop(), "counter"))
    with pytest.raises(Unreachable, match="each of 5 attempts"):
        write_config(connect(cluster), EDITED)
    assert cluster.stored() == BASE
    write_config(connect(cluster), EDITED)
    assert (cluster.stored(), cluster.stored("counter")) == (EDITED, b"0")


def test_a_race_on_the_config_is_lost_without_overwriting(cluster, monkeypatch):
    before_patches(monkeypatch, lambda _: cluster.write(BASE + b"# theirs\n"))
    with pytest.raises(Moved):
        write_config(connect(cluster), EDITED)
    assert cluster.stored() == BASE + b"# theirs\n"


def test_a_missing_config_map_is_created_over_the_defaults_and_their_policy_group(running):
    running.reset(None)
    connector = connect(running)
    assert connector.read().content == b""
    connector.refresh()
    running.add_config_map("yunikorn-defaults", data={"service.policyGroup": "batch", "batch.yaml": BASE.decode()})
    connector.restart()
    assert connector.read().content == BASE
    assert runs(running, BASE)
    load(connector, EDITED)
    assert running.api.get(CONFIGS)["data"] == {"batch.yaml": EDITED.decode()}
    assert runs(running, EDITED)


def test_a_race_to_create_the_config_map_is_lost_without_overwriting(running, monkeypatch):
    running.reset(None)
    apply = Kube.apply

    def late(*arguments):
        running.add_config_map("yunikorn-configs", data={"queues.yaml": BASE.decode()})
        apply(*arguments)

    monkeypatch.setattr(Kube, "apply", late)
    with pytest.raises(Moved):
        write_config(connect(running), EDITED)
    assert running.stored() == BASE


def test_a_config_over_one_mebibyte_is_compressed_and_stays_so(cluster):
    connector, large = connect(cluster), EDITED + b"# %s\n" % (b"x" * 2**20)
    for content in (large, BASE):
        load(connector, content)
        stored = cluster.api.get(CONFIGS)
        assert "data" not in stored
        assert gzip.decompress(base64.b64decode(stored["binaryData"]["queues.yaml.gz"])) == content
        assert connector.read().content == content
        assert runs(cluster, content)


@pytest.mark.parametrize(("content", "reason"), [(INVALID, "invalid quantity"), (b"partitions: [", "yaml")])
def test_a_refusal_has_the_schedulers_reason(cluster, content, reason):
    with pytest.raises(Refused, match=reason):
        load(connect(cluster), content)
    assert runs(cluster, BASE)


def test_a_config_that_validates_but_never_loads_is_unknown(cluster):
    write_config(connect(cluster), BASE.replace(b'"*"', b'"etl  analysts"'))
    with pytest.raises(Unknown, match=f"still reports the checksum {cluster.checksum()[:8].lower()}"):
        connect(cluster, timeout=3).refresh()


def test_without_hot_refresh_only_a_restart_loads(running):
    running.reset(BASE, {HOT_REFRESH: "False"})
    connector = connect(running)
    before = connector.observe()
    assert "only a restart" in before.notices[0]
    with pytest.raises(Unreachable, match="only a restart"):
        load(connector, EDITED)
    assert connector.observe().started == before.started
    connector.restart()
    assert runs(running, EDITED)
    assert connector.observe().started == str(running.started()) != before.started


class Denier(BaseHTTPRequestHandler):
    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        review["response"] = {"uid": review.pop("request")["uid"], "allowed": False, "status": {"message": "not today"}}
        self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: application/json\r\n\r\n" + json.dumps(review).encode())


@contextmanager
def denying_webhook(api):
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(api.certificate, api.certificate.with_suffix(".key"))
    hooks = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"

    def denies():
        try:
            api.patch(f"{CONFIGS}?dryRun=All", {"data": {"a": "b"}})
        except httpx2.HTTPStatusError:
            return True
        return False

    with HTTPServer(("127.0.0.1", 0), Denier) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        authority = base64.b64encode(api.certificate.read_bytes()).decode()
        hook = {
            "name": "admission-webhook.yunikorn.validate-conf",
            "clientConfig": {"url": f"https://127.0.0.1:{server.server_port}", "caBundle": authority},
            "rules": [
                {"operations": ["UPDATE"], "apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"]}
            ],
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
        }
        api.create(hooks, {"metadata": {"name": "deny"}, "webhooks": [hook]})
        try:
            wait_until(denies, "the webhook")
            yield
        finally:
            api.delete(hooks)
            wait_until(lambda: not denies(), "the webhook to go")
            server.shutdown()


def test_a_webhooks_denial_is_a_refusal(cluster):
    with denying_webhook(cluster.api), pytest.raises(Refused, match="denied the request: not today"):
        write_config(connect(cluster), EDITED)
    assert cluster.stored() == BASE


@pytest.mark.parametrize("settings", [{}, {HOT_REFRESH: "true"}])
def test_a_partition_is_dropped_without_the_running_scheduler_hearing_of_it(running, settings):
    running.reset(TWO_PARTITIONS, settings)
    connector, skipped = connect(running), running.log.read_text().count(SKIPPED)
    write_config(connector, BASE)
    stored = running.api.get(CONFIGS)
    assert stored["data"] == {"queues.yaml": BASE.decode(), **settings}
    assert "annotations" not in stored["metadata"]
    wait_until(lambda: running.log.read_text().count(SKIPPED) > skipped, "the shim to see the write")
    assert running.partitions() == {"default", "gpu"}
    assert "one restart fixes this" in connector.observe().notices[0]
    connector.restart()
    assert running.partitions() == {"default"}
    load(connector, EDITED)
    assert connector.observe().notices == ()


def test_a_partition_is_not_dropped_unless_the_restart_and_the_pause_will_work(running):
    running.reset(TWO_PARTITIONS)
    with pytest.raises(Unreachable, match="partition gpu hangs a running scheduler"):
        write_config(connect(running, deployment=None), BASE)
    with pytest.raises(Unreachable, match="403"):
        write_config(connect(running, deployment="another"), BASE)
    running.ignore_updates()
    with pytest.raises(Unreachable, match="did not switch hot refresh off"):
        write_config(connect(running, timeout=5), BASE)
    assert running.api.get(CONFIGS)["data"] == {"queues.yaml": TWO_PARTITIONS.decode()}


@pytest.mark.parametrize(
    "carry_on", [lambda connector: write_config(connector, BASE), lambda connector: connector.restart()]
)
def test_a_pause_left_by_a_killed_worker_is_undone(running, monkeypatch, carry_on):
    def die(patch):
        if "queues.yaml" in patch["data"]:
            raise SystemError

    running.reset(TWO_PARTITIONS)
    with monkeypatch.context() as patched:
        before_patches(patched, die)
        with pytest.raises(SystemError):
            write_config(connect(running), BASE)
    assert RESUME in running.api.get(CONFIGS)["metadata"]["annotations"]
    carry_on(connect(running))
    assert running.api.get(CONFIGS)["data"].keys() == {"queues.yaml"}


def test_a_scheduler_hung_by_an_outside_edit_is_restarted(running):
    def hung():
        try:
            connect(running, timeout=1).observe()
        except Unreachable as error:
            return "did not answer" in str(error)
        return False

    running.reset(TWO_PARTITIONS)
    running.write(BASE)
    wait_until(hung, "the deadlock", 20)
    connect(running, restart_timeout=12).restart()
    assert running.partitions() == {"default"}


def test_a_scheduler_that_cannot_start_is_reported_and_can_be_given_the_good_file_back(cluster):
    connector = connect(cluster)
    write_config(connector, TWO_PARTITIONS.replace(b"4Gi", b"4GB"))
    with pytest.raises(Refused, match="did not come back"):
        connect(cluster, restart_timeout=5).restart()
    write_config(connector, BASE)
    connector.restart()
    assert runs(cluster, BASE)
    assert connector.observe().notices == ()


@pytest.mark.parametrize(("spec", "state"), [({"paused": True}, "paused"), ({"replicas": 0}, "scaled to 0")])
def test_a_deployment_that_would_not_roll_is_left_alone(cluster, spec, state):
    before = cluster.api.patch(DEPLOYMENT, {"spec": spec})["spec"]
    with pytest.raises(Unreachable, match=state):
        connect(cluster).restart()
    assert cluster.api.get(DEPLOYMENT)["spec"] == before


def test_queues_and_applications_are_observed(cluster):
    first = cluster.submit("etl", "root.etl", 2 * GIB, groups=["batch", "staff"])
    second = cluster.submit("user1", "root.teams.web", 100 * GIB)
    cluster.submit("user1", "root.etl.below")
    wait_until(lambda: cluster.app(first)["applicationState"] == "Running", "the pod")
    snapshot = connect(cluster).observe()
    assert YUNIKORN.read_back(YUNIKORN.read(BASE), snapshot).mismatches == ()
    assert (snapshot.version, snapshot.checksum) == ("1.8.0", cluster.checksum())
    assert [(queue.path, queue.leaf, queue.dynamic, queue.applications) for queue in snapshot.queues] == [
        ("root", False, False, 2),
        ("root.etl", True, False, 1),
        ("root.teams", False, False, 1),
        ("root.teams.web", True, True, 1),
    ]
    assert snapshot.by_id[QueueId("default", "root.etl")].used == {"": {"memory": 2 * GIB, "vcore": 1000, "pods": 1}}
    assert [(app.id, app.user, app.queue, app.state) for app in snapshot.applications] == [
        (first, "etl", "root.etl", "RUNNING"),
        (second, "user1", "root.teams.web", "ACCEPTED"),
    ]
    assert snapshot.groups["etl"] == ("batch", "staff")


def test_nodes_join_the_schedulers_sizes_to_their_health_in_kubernetes(cluster):
    cluster.add_node("bare", {})
    cluster.add_node("silent", {"allocatable": {"cpu": "1"}, "conditions": [{"type": "Ready", "status": "Unknown"}]})
    cluster.cordon("node-1")
    cluster.add_foreign_pod("node-1", GIB)
    cluster.set_ready("node-2", False)
    cluster.resize("node-1", 4 * GIB)
    wait_until(lambda: len(cluster.nodes()) == 4, "the nodes")
    nodes = connect(cluster).observe().nodes
    assert [(node.name, node.ready, node.schedulable, node.usable) for node in nodes] == [
        ("bare", None, True, {}),
        ("node-1", True, False, {"memory": 3 * GIB, "vcore": 7000, "pods": 109}),
        ("node-2", False, True, {}),
        ("silent", False, True, {}),
    ]


def test_the_scheduler_is_observed_without_the_right_to_list_nodes(cluster):
    role = "/apis/rbac.authorization.k8s.io/v1/clusterroles/queueadmin-nodes"
    rules, connector = cluster.api.get(role)["rules"], connect(cluster)
    cluster.api.patch(role, {"rules": []})
    try:
        wait_until(lambda: connector.observe().notices, "the right to go")
        snapshot = connector.observe()
    finally:
        cluster.api.patch(role, {"rules": rules})
    assert [node.ready for node in snapshot.nodes] == [None, None]
    assert 'cannot list resource "nodes"' in snapshot.notices[0]


def test_the_example_role_reaches_no_other_object(cluster):
    tls, bearer = (
        ssl.create_default_context(cafile=cluster.api.certificate),
        {"Authorization": f"Bearer {cluster.token}"},
    )
    folder = CONFIGS.rpartition("/")[0]
    with httpx2.Client(base_url=cluster.api.url, verify=tls, headers=bearer, trust_env=False) as client:
        assert client.get(CONFIGS).status_code == 200
        answers = [client.get(folder), client.post(folder, json={"metadata": {"name": "a"}}), client.delete(CONFIGS)]
    assert [answer.status_code for answer in answers] == [403] * 3


@pytest.mark.parametrize(("token", "cause"), [("hunter2", "401.*have expired"), ("hunter2\n", "line break")])
def test_a_bad_token_is_explained_but_not_shown(cluster, tmp_path, token, cause):
    with pytest.raises(Unreachable, match=cause) as raised:
        connect_as(cluster, tmp_path, token).read()
    assert "hunter2" not in str(raised.value)


def test_the_account_of_a_pod_works(cluster, tmp_path, monkeypatch):
    (tmp_path / "token").write_text(cluster.token)
    (tmp_path / "namespace").write_text("elsewhere")
    shutil.copy(cluster.api.certificate, tmp_path / "ca.crt")
    monkeypatch.setattr(credentials, "SERVICE_ACCOUNT", tmp_path)
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", cluster.api.url.rpartition(":")[2])
    load(connect(cluster, kubeconfig="", in_cluster=True), EDITED)
    assert runs(cluster, EDITED)
