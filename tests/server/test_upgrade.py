"""Data that earlier releases wrote must open whole."""

import html
import re
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import httpx2
import pytest

from tests.browser.server import PASSWORD, Server
from tests.real import postgres
from tests.real.yarn import wait_until

FIXTURES = sorted((Path(__file__).parents[1] / "fixtures").glob("*.tar.xz"))

pytestmark = pytest.mark.real


@pytest.fixture(params=FIXTURES, ids=lambda path: path.name.partition(".")[0])
def old(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path / "old", filter="data")
    return Server(tmp_path / "old", DATABASE_URL="")


def query(server, sql):
    with closing(sqlite3.connect(server.home / "queueadmin.sqlite3")) as database:
        return database.execute(sql).fetchall()


def every_page(server, name):
    """Follows links from the front page, to each path once. Returns each path's status."""
    with httpx2.Client(base_url=server.url, trust_env=False, timeout=120, follow_redirects=True) as browser:
        browser.get("/sign-in/")
        form = {"username": name, "password": PASSWORD, "csrfmiddlewaretoken": browser.cookies["queueadmin_csrf"]}
        browser.post("/sign-in/", data=form)
        statuses, links = {}, ["/"]
        while links:
            link = links.pop()
            if (path := re.split("[?#]", link)[0]) not in statuses:
                answer = browser.get(link)
                statuses[path] = answer.status_code
                links += map(html.unescape, re.findall(r'href="(/[^/"][^"]*)"', answer.text))
        return statuses


def test_it_is_upgraded_in_place_and_its_open_change_goes_live(old):
    changes = query(old, "SELECT id FROM changes_change")
    revisions = query(old, "SELECT name, number FROM clusters_revision JOIN clusters_cluster c ON c.id = cluster_id")
    [(head,)] = query(old, "SELECT number || ':' || hash FROM audit_head")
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


def test_its_backup_restores_into_postgresql(old, tmp_path):
    backup, migrations = old.home / "backup.gz", query(old, "SELECT * FROM django_migrations")
    if not backup.exists():
        old.run("backup", backup, check=True)
        assert query(old, "SELECT * FROM django_migrations") == migrations
    [(head,)] = query(old, "SELECT number || ':' || hash FROM audit_head")
    restored = Server(tmp_path / "new", DATABASE_URL=postgres.database_for(tmp_path / "new")).run("restore", backup)
    assert (restored.returncode, restored.stdout.splitlines()[-1:]) == (0, [f"Head: {head}"]), restored.stderr
