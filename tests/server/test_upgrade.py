"""Data that earlier releases wrote must open whole."""

import html
import json
import re
import tarfile
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from uuid import UUID

import httpx2
import pytest
from django.apps import apps

from tests.browser.server import PASSWORD, Server
from tests.real import postgres
from tests.real.yarn import wait_until

FIXTURES = sorted((Path(__file__).parents[1] / "fixtures").glob("*.tar.xz"))
NOT_BACKED_UP = ("server_secretkey", "server_heartbeat")

pytestmark = pytest.mark.real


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
    return [f"SELECT {names} FROM {table}" for table, names in columns if table.startswith(ours)]


def rows(server, queries):
    """Read with none of queueadmin's code."""
    return {query: Counter(tuple(map(plain, row)) for row in server.query(query)) for query in queries}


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


def test_it_is_upgraded_in_place_with_every_row_and_its_open_change_goes_live(old):
    changes = old.query("SELECT id FROM changes_change")
    revisions = old.query("SELECT name, number FROM clusters_revision JOIN clusters_cluster c ON c.id = cluster_id")
    [(head,)] = old.query("SELECT number || ':' || hash FROM audit_head")
    before = rows(old, selects(old))
    old.run("token", "admin", "--list", check=True)  # It migrates, and writes nothing else.
    assert rows(old, before) == before
    old.add_user("admin", "--password")
    with old, old.api("admin") as admin, old.api("approver") as approver:
        pages = every_page(old, "admin")
        assert {path: status for path, status in pages.items() if status != 200} == {}
        assert {f"/changes/{pk}/" for (pk,) in changes} <= set(pages)
        assert {f"/clusters/{name}/revisions/{number}/" for name, number in revisions} <= set(pages)
        waiting = admin.get("changes/?state=in_review").json()["results"]
        change = next(change for change in waiting if change["title"] == "Retire the legacy queue")
        url = f"changes/{change['id']}/"
        approver.post(f"{url}approve/", json={"checksum": change["checksum"]}).raise_for_status()
        admin.post(f"{url}rollout/", json={"confirm": ["root.legacy"]}).raise_for_status()
        wait_until(lambda: admin.get(url).json()["state"] != "rolling_out", "the rollout")
        assert admin.get(url).json()["state"] == "live"
        assert admin.get("clusters/demo-yarn/config/").json()["checksum"] == change["checksum"]
    verified = old.run("audit", "verify", "--head", head)
    assert verified.returncode == 0, verified.stdout + verified.stderr
    assert "Traceback" not in old.log.read_text()


def test_its_backup_restores_into_postgresql_with_every_row(old, tmp_path):
    backup, migrations = old.home / "backup.gz", old.query("SELECT * FROM django_migrations")
    if not backup.exists():
        old.run("backup", backup, check=True)
        assert old.query("SELECT * FROM django_migrations") == migrations
    [(head,)] = old.query("SELECT number || ':' || hash FROM audit_head")
    new = Server(tmp_path / "new", DATABASE_URL=postgres.database_for(tmp_path / "new"))
    restored = new.run("restore", backup, "--resume-rollouts")
    assert (restored.returncode, restored.stdout.splitlines()[-1:]) == (0, [f"Head: {head}"]), restored.stderr
    source = rows(old, [query for query in selects(old) if not query.endswith(NOT_BACKED_UP)])
    assert sum(map(len, source.values())) > 100
    assert rows(new, source) == source
