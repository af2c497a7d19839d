import json
import socket
import sys

import msgspec
import pytest

from queueadmin.connectors.base import Unknown, Unreachable
from queueadmin.connectors.transport.deadline import Deadline
from queueadmin.connectors.transport.http import BadStatus
from queueadmin.connectors.yunikorn_kubernetes.client import credentials
from queueadmin.connectors.yunikorn_kubernetes.client.kept_session import KeptSession
from queueadmin.connectors.yunikorn_kubernetes.client.kube import CONFIG_MAP, Kube
from queueadmin.connectors.yunikorn_kubernetes.options import YuniKornOptions

TABLE = {"url": "http://scheduler.invalid:9080", "namespace": "yunikorn"}


def options(**changes):
    return msgspec.convert(TABLE | changes, YuniKornOptions)


def load(**changes):
    return credentials.load(options(**changes), Deadline(5)).config


def kubeconfig(folder, user, server="https://api.invalid", **route):
    file = folder / "kubeconfig"
    entries = {
        "current-context": "a",
        "clusters": [{"name": "a", "cluster": {"server": server, **route} if server else {}}],
        "users": [{"name": "a", "user": user}, {"name": "b", "user": {"tokenFile": "token"}}],
        "contexts": [{"name": name, "context": {"cluster": "a", "user": name}} for name in "ab"],
    }
    file.write_text(json.dumps(entries))
    return str(file)


def plugin(code):
    command = {"command": sys.executable, "args": ["-c", code], "env": [{"name": "WORD", "value": "hunter2"}]}
    return {"exec": {"apiVersion": "client.authentication.k8s.io/v1", **command}}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({}, "either kubeconfig"),
        ({"kubeconfig": "/a", "in_cluster": True}, "either kubeconfig"),
        ({"kubeconfig": "a"}, "absolute"),
        ({"in_cluster": True, "context": "a"}, "context goes with"),
        ({"in_cluster": True, "namespace": "a/../b"}, "namespace"),
        ({"in_cluster": True, "url": "scheduler:9080"}, "url must"),
        *(({"in_cluster": True, "timeout": seconds}, "timeout") for seconds in (0, -1, float("inf"), float("nan"))),
    ],
)
def test_a_wrong_table_is_explained(changes, cause):
    with pytest.raises(msgspec.ValidationError, match=cause):
        options(**changes)


def test_the_named_context_is_used_and_its_files_lie_beside_the_kubeconfig(tmp_path):
    config = load(kubeconfig=kubeconfig(tmp_path, {}), context="b")
    assert config.user.token_file == str(tmp_path / "token")


def test_a_file_for_several_clusters_needs_its_context_named(tmp_path):
    file = tmp_path / kubeconfig(tmp_path, {})
    file.write_text(file.read_text().replace('"cluster": "a", "user": "b"', '"cluster": "other", "user": "b"'))
    with pytest.raises(Unreachable, match=r'several clusters.*context = "a"'):
        load(kubeconfig=str(file))
    assert load(kubeconfig=str(file), context="a").context_name == "a"


def test_a_missing_context_or_server_is_never_replaced_by_a_default(tmp_path):
    with pytest.raises(Unreachable, match="Context 'c' not found"):
        load(kubeconfig=kubeconfig(tmp_path, {}), context="c")
    with pytest.raises(Unreachable, match="names no API server"):
        load(kubeconfig=kubeconfig(tmp_path, {}, server=None))


@pytest.mark.parametrize("text", ["", "[]", "users: [{token: hunter2", "clusters: 1", "\udcff"])
def test_a_broken_kubeconfig_is_named_but_not_quoted(tmp_path, text):
    (tmp_path / "config").write_text(text, errors="surrogateescape")
    with pytest.raises(Unreachable, match="is not a complete kubeconfig") as raised:
        load(kubeconfig=str(tmp_path / "config"))
    assert "hunter2" not in str(raised.value)


def test_in_cluster_outside_a_pod_is_explained(tmp_path, monkeypatch):
    monkeypatch.setattr(credentials, "SERVICE_ACCOUNT", tmp_path)
    with pytest.raises(Unreachable, match="not a pod with a service account"):
        load(in_cluster=True)


def test_a_credential_command_gives_the_token(tmp_path):
    user = plugin("import json, os; print(json.dumps({'status': {'token': os.environ['WORD']}}))")
    assert credentials.load(options(kubeconfig=kubeconfig(tmp_path, user)), Deadline(30)).config.user.token == "hunter2"


@pytest.mark.parametrize(
    ("ending", "seconds", "cause"),
    [
        ("exit('sign in again')", 30, "sign in again"),
        ("", 30, "no ExecCredential"),
        ("time.sleep(60)", 1, "within 1 s"),
    ],
)
def test_a_failing_credential_command_is_explained_without_its_output(tmp_path, ending, seconds, cause):
    user = plugin(f"import time; print('hunter2', flush=True); {ending}")
    with pytest.raises(Unreachable, match=cause) as raised:
        credentials.load(options(kubeconfig=kubeconfig(tmp_path, user)), Deadline(seconds))
    assert "hunter2" not in str(raised.value)


def test_a_write_that_gets_no_answer_is_unknown_but_one_that_cannot_connect_changed_nothing(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        table = options(kubeconfig=kubeconfig(tmp_path, {}, f"http://127.0.0.1:{silent.getsockname()[1]}"))
        with Kube(table, Deadline(2)) as kube, pytest.raises(Unknown, match="did not answer within 2 s"):
            kube.patch(CONFIG_MAP, "a", {})
    with Kube(table, Deadline(20)) as kube, pytest.raises(Unreachable, match="cannot be reached"):
        kube.patch(CONFIG_MAP, "a", {})


def test_impersonation_is_refused_rather_than_ignored(tmp_path):
    file = kubeconfig(tmp_path, {"token": "hunter2", "as": "limited"})
    with pytest.raises(Unreachable, match="impersonates"):
        load(kubeconfig=file)
    assert load(kubeconfig=file, context="b").context_name == "b"


def test_the_kubeconfigs_proxy_is_used(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        route = {"proxy-url": f"http://127.0.0.1:{proxy.getsockname()[1]}"}
        with Kube(options(kubeconfig=kubeconfig(tmp_path, {}, **route)), Deadline(2)) as kube:
            with pytest.raises(Unreachable):
                kube.get(CONFIG_MAP, "a", dict)
            proxy.settimeout(30)
            with proxy.accept()[0] as connection:
                assert connection.recv(100).startswith(b"CONNECT api.invalid:443 ")


@pytest.mark.parametrize(
    ("route", "cause"),
    [
        ({"proxy-url": "socks5://user1:hunter2@proxy.invalid"}, "proxy-url.*SOCKS"),
        ({"proxy-url": "http://proxy.invalid", "tls-server-name": "a"}, "both proxy-url and tls-server-name"),
    ],
)
def test_a_route_that_cannot_be_followed_is_refused_by_name(tmp_path, route, cause):
    with pytest.raises(Unreachable, match=cause) as raised:
        load(kubeconfig=kubeconfig(tmp_path, {}, **route))
    assert "hunter2" not in str(raised.value)


def test_a_token_is_not_sent_in_the_clear(tmp_path):
    server = "http://server.invalid:8080"
    file = kubeconfig(tmp_path, {"token": "hunter2"}, server)
    with pytest.raises(Unreachable, match="allow_plain_http"):
        load(kubeconfig=file)
    assert load(kubeconfig=file, allow_plain_http=True).user.token == "hunter2"
    assert load(kubeconfig=kubeconfig(tmp_path, {}, server)).cluster.server == server


def test_reads_share_a_session_until_its_credentials_are_refused_or_the_kubeconfig_changes(tmp_path):
    session, used = KeptSession(options(kubeconfig=kubeconfig(tmp_path, {"token": "a"}))), []

    def read(*statuses):
        """Returns how many sessions there have been."""
        answers = list(statuses)

        def call(kube):
            used.append(kube)
            if answers:
                raise BadStatus("No.", answers.pop(0))

        session.read(call, Deadline(5))
        return len(set(used))

    assert (read(), read()) == (1, 1)
    with pytest.raises(BadStatus):
        read(403)
    assert (read(), read(401), read()) == (1, 2, 2)
    kubeconfig(tmp_path, {"token": "b"})
    assert read() == 3
    with pytest.raises(BadStatus):
        read(401, 401)
