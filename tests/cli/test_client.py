"""`pull`, `propose` and `status` against a real server."""

import json
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx2
import pytest

from tests.real.machine import free_port, self_signed
from tests.real.server import COMMAND, Server
from tests.real.yarn import wait_until
from tests.shortcuts import CONFIG

pytestmark = pytest.mark.real

PLAIN = CONFIG[CONFIG.index(b"<configuration") :].replace(b"\n", b"\r\n")
LATIN = '<?xml version="1.0" encoding="ISO-8859-1"?>\r\n<!-- équipe -->\r\n'.encode("latin-1") + PLAIN


class Site(Server):
    def call(self, method, path, by="first", **body):
        headers = {"Authorization": f"Bearer {self.tokens[by]}"}
        answer = httpx2.request(
            method, f"{self.url}/api/v1/{path}", json=body, headers=headers, trust_env=False, timeout=120
        )
        assert answer.is_success, answer.text
        return answer.json()

    def approve(self, number):
        self.call(
            "POST", f"changes/{number}/approve/", "second", checksum=self.call("GET", f"changes/{number}/")["checksum"]
        )

    def roll_out(self, number):
        self.approve(number)
        self.call("POST", f"changes/{number}/rollout/")
        wait_until(lambda: self.call("GET", f"changes/{number}/")["state"] == "live", "the rollout")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("home"), "--port", str(free_port()))
    site.add_user("first", "--admin")
    token = subprocess.run(
        [*COMMAND, "token", "first"], env=site.environment, capture_output=True, text=True, check=True
    )
    site.tokens = {"first": token.stdout.strip()}
    with site:
        site.call("POST", "users/", username="second", admin=True)
        site.tokens["second"] = subprocess.check_output(
            [*COMMAND, "token", "second"], env=site.environment, text=True
        ).strip()
        yield site


@pytest.fixture
def cluster(site, run, monkeypatch, tmp_path):
    """An offline cluster of this test's own, pulled to mine.xml."""
    monkeypatch.setenv("QUEUEADMIN_URL", site.url)
    monkeypatch.setenv("QUEUEADMIN_TOKEN", site.tokens["first"])
    name = site.call("POST", "clusters/", name=tmp_path.name, content=LATIN.decode("latin-1"))["name"]
    assert run("pull", name, "mine.xml").exit_code == 0
    return name


def limited(data, queue, limit):
    key = f"yarn.scheduler.capacity.root.{queue}.maximum-applications"
    added = f"<property><name>{key}</name><value>{limit}</value></property>\r\n</configuration>"
    return data.replace(b"</configuration>", added.encode())


@pytest.fixture
def propose(cluster, run):
    def propose(queue=None, limit=10, *options, path="mine.xml"):
        if queue:
            Path(path).write_bytes(limited(Path(path).read_bytes(), queue, limit))
        return run("propose", cluster, path, "-m", "A limit", *options)

    return propose


@pytest.fixture
def newer_work(site, cluster, run, propose):
    run("pull", cluster, "theirs.xml")
    site.roll_out(propose("ml", 20, path="theirs.xml").stdout.strip())


def test_the_exact_bytes_come_down_and_go_up(site, cluster, run, propose):
    assert Path("mine.xml").read_bytes() == run("pull", cluster).stdout_bytes == LATIN
    assert json.loads(run("pull", cluster, "--json").stdout)["content"] == LATIN.decode("latin-1")
    number = propose("ml").stdout.strip()
    assert (run("status", number).exit_code, "is in review" in run("status", number).stdout) == (1, True)
    site.roll_out(number)
    assert run("status", number).exit_code == run("pull", cluster, "mine.xml").exit_code == 0
    assert run("pull", cluster).stdout_bytes == limited(LATIN, "ml", 10)
    assert propose("analytics").exit_code == 0


def test_proposing_the_same_again_names_the_first_change(site, propose):
    number, again = propose("ml").stdout, propose()
    assert (again.exit_code, again.stdout, "has proposed this already" in again.stderr) == (0, number, True)
    assert json.loads(propose(None, 0, "--json").stdout)["outcome"] == "exists"
    site.call("POST", f"changes/{number.strip()}/withdraw/")
    assert int(propose().stdout) > int(number)


def test_pull_leaves_edits_alone(cluster, run):
    Path("mine.xml").write_bytes(b"an edit")
    assert [run("pull", cluster, path).exit_code for path in ("mine.xml", "good.xml")] == [1, 1]
    assert Path("mine.xml").read_bytes() == b"an edit"
    assert run("pull", cluster, "mine.xml", "--force").exit_code == 0
    assert Path("mine.xml").read_bytes() == LATIN


def test_a_stale_edit_shows_the_merge_and_is_proposed_only_when_asked_again(site, cluster, propose, newer_work):
    stale = propose("analytics")
    assert (stale.exit_code, stale.stdout) == (1, "")
    assert any(line.startswith("+") and "ml.maximum-applications" in line for line in stale.stderr.splitlines())
    assert Path("mine.xml").read_bytes() == limited(LATIN, "analytics", 10)
    merged = propose(None, 0, "--merge", "--json")
    assert (merged.exit_code, json.loads(merged.stdout)["outcome"]) == (1, "stale")
    assert site.call("GET", f"changes/?cluster={cluster}")["count"] == 1
    content = site.call("GET", f"changes/{propose().stdout.strip()}/content/")["content"]
    assert all(f"{queue}.maximum-applications" in content for queue in ("ml", "analytics"))


def test_a_conflict_is_listed_and_changes_nothing(propose, newer_work):
    result = propose("ml", 10, "--merge")
    assert result.exit_code == 1
    assert 'root.ml maximum-applications: base null, yours "10", live "20"' in result.stderr
    assert (Path("mine.xml").read_bytes(), propose().exit_code) == (limited(LATIN, "ml", 10), 1)


def test_two_moves_of_capacity_are_both_made_when_asked(site, cluster, run, propose):
    run("pull", cluster, "theirs.xml")
    for path, moves in (
        ("theirs.xml", "nightly capacity=60 hourly capacity=40"),
        ("mine.xml", "nightly capacity=65 hourly capacity=35"),
    ):
        assert run("set", path, *moves.split(), "--in-place").exit_code == 0
    site.roll_out(propose(path="theirs.xml").stdout.strip())
    mine = Path("mine.xml").read_bytes()
    assert "--merge --replay applies both changes" in propose(None, 0, "--merge").stderr
    assert Path("mine.xml").read_bytes() == mine
    assert propose(None, 0, "--merge", "--replay").exit_code == 1
    assert Path("mine.xml").read_bytes() == mine.replace(b">65<", b">55<").replace(b">35<", b">45<")
    assert propose().exit_code == 0


def test_the_base_is_never_guessed(cluster, run, propose):
    Path("original.xml").write_bytes(LATIN)
    note = Path("mine.xml.base")
    for text, says in ((note.read_text().replace(cluster, "other"), "pulled from other"), ("<<<<<<<", "is not as")):
        note.write_text(text)
        assert says in propose().stderr
    note.unlink()
    result = propose("ml")
    assert (result.exit_code, "--base" in result.stderr) == (2, True)
    assert propose(None, 0, "--base", "0" * 64).exit_code == 1
    assert propose(None, 0, "--base", "original.xml").exit_code == 0


def test_a_config_that_would_be_refused_is_a_no_and_an_unreadable_one_a_wrong_call(propose):
    assert propose().exit_code == 1
    Path("mine.xml").write_bytes(LATIN.replace(b">70<", b">75<"))
    result = propose()
    assert (result.exit_code, "mine.xml:" in result.stderr, ": error: " in result.stderr) == (1, True, True)
    Path("mine.xml").write_bytes(LATIN.replace(b"ISO-8859-1", b"UTF-8"))
    assert (propose().exit_code, "not valid UTF-8" in propose().stderr) == (2, True)


def test_waiting_ends_on_a_time_out_a_goal_or_a_final_state(site, run, propose):
    number = propose("ml").stdout.strip()
    result = run("status", number, "--wait", "--timeout", "1", "--json")
    assert (result.exit_code, json.loads(result.stdout)["timed_out"]) == (1, True)
    site.approve(number)
    assert run("status", number, "--wait", "--until", "approved").exit_code == 0
    site.call("POST", f"changes/{number}/withdraw/")
    assert run("status", number, "--wait").exit_code == 1
    assert run("status", "999999", "--wait").exit_code == 2


def test_waiting_rides_out_a_restart_and_imports_no_django(site, propose):
    number, log = propose("ml").stdout.strip(), Path("status.log")
    command = [COMMAND[0], "-X", "importtime", *COMMAND[1:], "status", number, "--wait", "--timeout", "600"]
    environment = {**site.environment, "QUEUEADMIN_URL": site.url, "QUEUEADMIN_TOKEN": site.tokens["first"]}
    with log.open("w") as out, subprocess.Popen(command, env=environment, stdout=out, stderr=out) as waiting:
        try:
            wait_until(lambda: "in review" in log.read_text(), "the first look")
            site.__exit__()
            wait_until(lambda: "Trying again" in log.read_text(), "a failed look")
            site.__enter__()
            site.roll_out(number)
            assert waiting.wait(120) == 0
        finally:
            waiting.kill()
    assert "django" not in log.read_text()


def test_the_token_comes_from_a_file_and_is_never_printed(site, cluster, run, monkeypatch):
    Path("token").write_text(f"\ufeff{site.tokens['first']}\r\n")
    for wrong in ("qa_revoked", "qa_two words", ""):
        monkeypatch.setenv("QUEUEADMIN_TOKEN", wrong)
        result = run("pull", cluster)
        assert (result.exit_code, "qa_" in result.output, "token" in result.stderr) == (2, False, True)
    assert "qa_" not in run("pull", cluster, "--token-file", "qa_given_by_mistake").output
    assert run("pull", cluster, "--token-file", "token").exit_code == 0


def test_a_bad_address_is_a_wrong_call(site, cluster, run):
    down = f"http://127.0.0.1:{free_port()}"
    for url in ("", "host", "http://user:hush@127.0.0.1", "http://[", down, f"{site.url}/elsewhere"):
        result = run("pull", cluster, "--url", url)
        assert (result.exit_code, "hush" in result.output) == (2, False)
    assert run("status", "1", "--wait", "--timeout", "1", "--url", down).exit_code == 2


def test_the_token_is_not_sent_in_the_clear(cluster, run, monkeypatch):
    monkeypatch.setattr("queueadmin.cli.client.is_loopback", lambda host: False)
    assert "unencrypted" in run("pull", cluster).stderr


def test_a_private_ca_is_trusted_only_when_named(site, cluster, run, tmp_path):
    class Forward(BaseHTTPRequestHandler):
        def do_GET(self):
            headers = {"Authorization": self.headers["Authorization"]}
            answer = httpx2.get(site.url + self.path, headers=headers, trust_env=False, timeout=120)
            self.send_response(answer.status_code)
            self.end_headers()
            self.wfile.write(answer.content)

    certificate, key = self_signed(tmp_path)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with HTTPServer(("127.0.0.1", 0), Forward) as front:
        front.socket = context.wrap_socket(front.socket, server_side=True)
        threading.Thread(target=front.serve_forever, daemon=True).start()
        url = f"https://127.0.0.1:{front.server_port}"
        untrusted = run("status", "1", "--wait", "--timeout", "60", "--url", url)
        trusted = run("pull", cluster, "--url", url, "--ca-file", str(certificate))
        front.shutdown()
    assert (untrusted.exit_code, "not trusted" in untrusted.stderr) == (2, True)
    assert trusted.stdout_bytes == LATIN


def test_a_fault_in_a_wrapping_file_is_named_at_the_files_line(site, cluster, run):
    config = ["partitions:", "- name: default", "  queues:", "  - name: root"]
    name = site.call("POST", "clusters/", name=f"{cluster}-k8s", content="\n".join(config))["name"]
    run("pull", name, "queues.yaml")
    wrapped = "".join(f"    {each}\n" for each in (*config, "partitions: ["))
    Path("values.yaml").write_text(f"a: 1\nb: 2\nyunikornDefaults:\n  queues.yaml: |\n{wrapped}")
    assert "values.yaml:10:" in run("propose", name, "values.yaml", "-m", "Odd", "--base", "queues.yaml").stderr


def test_a_file_that_breaks_a_house_rule_is_not_proposed(site, cluster, run):
    rule = {"name": "Few", "setting": "maximum-applications", "max": 5000}
    site.call("PUT", f"clusters/{cluster}/house-rules/", rules=[rule])
    Path("mine.xml").write_bytes(limited(LATIN, "ml", 5001))
    result = run("propose", cluster, "mine.xml", "--title", "More")
    assert (result.exit_code, "[house-rule]" in result.stderr) == (1, True), result.stderr
    assert site.call("GET", f"changes/?cluster={cluster}")["results"] == []
