"""Data that earlier releases wrote must open whole."""

import html
import json
import re
import shutil
import tarfile
import zlib
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from uuid import UUID

import httpx2
import msgspec
import pytest
from django.apps import apps

from queueadmin.core.units import MB
from queueadmin.core.workloads.figures import ALL, Span
from tests.real import postgres
from tests.real.server import PASSWORD, Server
from tests.real.yarn import wait_until

FIXTURES = sorted((Path(__file__).parents[1] / "fixtures").glob("*.tar.xz"))
NOT_BACKED_UP = ("server_secretkey", "server_heartbeat")


@pytest.fixture(params=FIXTURES, ids=lambda path: path.name.partition(".")[0])
def old(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path / "old", filter="data")
    return Server(tmp_path / "old", DATABASE_URL="")


def plain(value):
    """One form for what SQLite keeps as text and PostgreSQL in types of its own."""
    match value:
        case datetime():
            return str(value.astimezone(UTC).replace(tzinfo=None))
        case UUID():
            return value.hex
        case bool():
            return int(value)
        case str() if value.startswith(("[", "{")):
            with suppress(ValueError):
                return plain(json.loads(value))
        case list() | dict():
            return json.dumps(value, sort_keys=True)
    return value


def selects(server):
    """For each of queueadmin's own tables, a query for the columns that it has now."""
    columns = server.query("""
        SELECT t.name, group_concat('"' || c.name || '"') FROM sqlite_master t, pragma_table_info(t.name) c
        WHERE t.type = 'table' GROUP BY t.name
    """)
    ours = tuple(f"{app.label}_" for app in apps.get_app_configs() if app.name.startswith("queueadmin."))
    kept = [(table, names) for table, names in columns if table.startswith(ours) and table != "clusters_sample"]
    return [f"SELECT {names} FROM {table}" for table, names in kept]


def samples(server):
    """By cluster and hour, each queue's sums of guaranteed and used bytes, from the release's table of samples."""
    found = Counter()
    for cluster, at, packed in server.query("SELECT cluster_id, at, packed FROM clusters_sample"):
        hour = int(datetime.fromisoformat(at).replace(tzinfo=UTC).timestamp() // 3600)
        for partition, queues in msgspec.msgpack.decode(zlib.decompress(packed)).items():
            for path, amounts in queues.items():
                for name, amount in zip(("guaranteed", "used"), amounts, strict=True):
                    found[cluster, hour, partition, path, name] += amount * MB
    assert found.total()
    return found


def hourly_samples(server):
    """The same, from the hourly figures that they became."""
    found = Counter()
    for cluster, hour, packed in server.query("SELECT cluster_id, start, packed FROM workloads_block WHERE hours = 1"):
        span = msgspec.msgpack.decode(zlib.decompress(packed), type=Span)
        assert span.seen == span.samples > 0
        for queue, figures in span.of(ALL).items():
            for name in ("guaranteed", "used"):
                found[cluster, hour, *queue, name] += getattr(figures.resources["memory"], name)
    return found


def rows(server, queries):
    """Read with none of queueadmin's code."""
    return {query: Counter(tuple(map(plain, row)) for row in server.query(query)) for query in queries}


def lost(before, server):
    """The rows that it no longer has, once fingerprints are read as its audit says that they were replaced."""
    events = server.query("SELECT details FROM audit_event WHERE action = 'change.fingerprints-replaced'")
    replaced = {old: new for (details,) in events for old, new in json.loads(plain(details))["replaced"].items()}

    def renewed(value):
        if isinstance(value, str) and value.startswith('["') and replaced.keys() & set(json.loads(value)):
            return plain(sorted(replaced.get(each, each) for each in json.loads(value)))
        return replaced.get(value, value)

    after = rows(server, before)
    return [
        (query, row)
        for query, kept in before.items()
        for row in kept - after[query]
        if tuple(map(renewed, row)) not in after[query] and not query.endswith("audit_head")
    ]


def every_page(server, name):
    """Follows links from the front page and the list of all changes, to each path once. Returns each path's status."""
    with httpx2.Client(base_url=server.url, trust_env=False, timeout=120, follow_redirects=True) as browser:
        browser.get("/sign-in/")
        form = {"username": name, "password": PASSWORD, "csrfmiddlewaretoken": browser.cookies["queueadmin_csrf"]}
        browser.post("/sign-in/", data=form)
        statuses, links = {}, ["/", "/changes/?show=all"]
        while links:
            link = links.pop()
            if (path := re.split("[?#]", link)[0]) not in statuses:
                answer = browser.get(link)
                statuses[path] = answer.status_code
                links += map(html.unescape, re.findall(r'href="(/[^/"][^"]*)"', answer.text))
        return statuses


def finish_open_changes(server, head):
    """What was waived, approved or draining under the release goes live with no new waiver or approval."""
    with server.api("admin") as admin:
        changes = {change["title"]: f"changes/{change['id']}/" for change in admin.get("changes/").json()["results"]}

        def goes_live(title, cluster):
            wait_until(lambda: admin.get(changes[title]).json()["state"] != "rolling_out", title)
            change = admin.get(changes[title]).json()
            assert change["state"] == "live", admin.get(f"clusters/{cluster}/rollouts/").text
            assert admin.get(f"clusters/{cluster}/config/").json()["checksum"] == change["checksum"]

        drain = admin.get("clusters/demo-yarn/rollouts/").json()["results"][0]
        assert drain["state"] == "draining"
        admin.post(f"rollouts/{drain['id']}/kill/", json={"all": True, "reason": "Idle"}).raise_for_status()
        for title, confirm in (("Waived", []), ("Approved removal", ["root.default"])):
            started = admin.post(f"{changes[title]}rollout/", json={"confirm": confirm})
            assert started.status_code == 202, started.text
        goes_live("Retire the legacy queue", "demo-yarn")
        goes_live("Waived", "demo-yunikorn")
        goes_live("Approved removal", "demo-west")
    verified = server.run("audit", "verify", "--head", head)
    assert verified.returncode == 0, verified.stdout + verified.stderr
    assert "Traceback" not in server.log.read_text()


def head_of(server):
    return server.query("SELECT number || ':' || hash FROM audit_head")[0][0]


def test_it_is_upgraded_in_place_with_every_row(old):
    before, sampled = rows(old, selects(old)), samples(old)
    old.run("token", "admin", "--list", check=True)  # It migrates, and writes nothing else.
    assert lost(before, old) == []
    assert hourly_samples(old) == sampled


@pytest.mark.real
def test_after_the_upgrade_every_page_opens_and_its_open_changes_go_live(old):
    changes = old.query("SELECT id FROM changes_change")
    revisions = old.query("SELECT name, number FROM clusters_revision JOIN clusters_cluster c ON c.id = cluster_id")
    head = head_of(old)
    old.add_user("admin", "--password")
    with old:
        pages = every_page(old, "admin")
        assert {path: status for path, status in pages.items() if status != 200} == {}
        assert {f"/changes/{pk}/" for (pk,) in changes} <= set(pages)
        assert {f"/clusters/{name}/revisions/{number}/" for name, number in revisions} <= set(pages)
        finish_open_changes(old, head)


@pytest.mark.slow
def test_it_is_verified_and_backed_up_without_being_migrated(old):
    migrations = old.query("SELECT * FROM django_migrations")
    old.run("audit", "verify", check=True)
    old.run("backup", old.home / "another.gz", check=True)
    assert old.query("SELECT * FROM django_migrations") == migrations


@pytest.mark.real
def test_its_backup_restores_into_postgresql_with_every_row_and_its_open_changes_go_live(old, tmp_path):
    home = tmp_path / "new"
    shutil.copytree(old.home, home, ignore=shutil.ignore_patterns("*.sqlite3*"))
    new = Server(home, DATABASE_URL=postgres.database_for(home))
    restored = new.run("restore", home / "backup.gz", "--resume-rollouts")
    assert restored.returncode == 0, restored.stderr
    source = rows(old, [query for query in selects(old) if not query.endswith(NOT_BACKED_UP)])
    assert sum(map(len, source.values())) > 100
    assert lost(source, new) == []
    assert hourly_samples(new) == samples(old)
    with new:
        finish_open_changes(new, head_of(old))
