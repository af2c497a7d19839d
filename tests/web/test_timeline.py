"""History is one list, under few tabs."""

from unittest.mock import Mock

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from queueadmin.changes.actions.resolve_drift import keep_drift
from queueadmin.connectors.base import Unreachable
from queueadmin.connectors.simulated.connector import Simulated
from queueadmin.core.operations import Remove
from queueadmin.demo.seed import FILES
from queueadmin.rollouts.actions.archive_cluster import archive_cluster
from queueadmin.rollouts.actions.reload import reload_cluster
from tests.shortcuts import move, put, run
from tests.web.markup import parse, words

HISTORY = "/clusters/prod/history/"


def listed(client, url=HISTORY, **query):
    """Each row's title, result and revisions."""
    rows = parse(client.get(url, query, follow=True)).findall(".//*[@id='timeline']//tbody/tr")
    cells = (map(words, row) for row in rows)
    return [(what.partition(" r3")[0], result, revisions) for _, what, _, result, revisions in cells]


def test_changes_drift_and_refreshes_are_one_list_and_a_drains_steps_are_one_row(prod, people, admin, monkeypatch):
    prod.edit_outside(put("root.ml", "user-limit-factor", "3"))
    cluster = prod.poll()
    keep_drift(cluster.pk, cluster.drifts.get().pk, by=people["operator"])
    prod.roll_out(Remove(queue="root.etl.hourly"), title="Retire hourly")
    refresh = run(reload_cluster(cluster.pk, by=people["operator"], restart=False, reason="to be sure"))
    with monkeypatch.context() as patch:
        patch.setattr(Simulated, "write", Mock(side_effect=Unreachable("The disk is full")))
        prod.roll_out(move(25, "ml", "analytics"), title="More for ml")
    rows = listed(admin)
    assert [row[1:] for row in rows] == [
        ("Failed", ""),
        ("Loaded", ""),
        ("Rolled out", "r3 to r4 Live"),
        ("Drift, kept", "r2"),
        ("Imported", "r1"),
    ]
    assert [row[0] for row in rows[:2]] == ["More for ml", refresh.title]
    assert rows[2][0] == "Retire hourly 2 steps"
    assert listed(admin, "/clusters/prod/drift/") == rows
    assert listed(admin, "/clusters/prod/rollouts/") == rows[:3]
    assert listed(admin, show="outside") == [rows[3]]
    assert listed(admin, touching="ml") == [rows[0], rows[3]]


def test_archiving_a_cluster_does_not_make_its_drift_undone(prod, people, admin):
    prod.edit_outside(put("root.ml", "user-limit-factor", "3"))
    archive_cluster(prod.poll().pk, by=people["admin"], reason="Switched off", confirm=["prod"])
    assert listed(admin)[0][1] == "Drift, never resolved"


@pytest.mark.slow
def test_a_drain_under_way_stays_on_top_and_drift_is_decided_on_the_same_page(prod, admin):
    prod.roll_out(Remove(queue="root.legacy"), title="Retire legacy")
    prod.edit_outside(put("root.ml", "user-limit-factor", "3"))
    prod.poll()
    assert [row[1] for row in listed(admin)] == ["Waiting", "Drift, unresolved", "Imported"]
    assert "Propose an undo" in admin.get(HISTORY).text


@pytest.mark.slow
def test_more_rows_take_no_more_queries(prod, admin):
    def queries():
        prod.roll_out(put("root.ml", "user-limit-factor", str(prod.cluster.live.number + 1)))
        with CaptureQueriesContext(connection) as made:
            admin.get(HISTORY)
        return sum("rollouts_rollout" in query["sql"] or "clusters_revision" in query["sql"] for query in made)

    assert len({queries() for _ in range(3)}) == 1


@pytest.mark.slow
def test_few_tabs_lead_to_every_page(simulate, admin):
    simulate((FILES / "queues.yaml").read_bytes(), "yunikorn:1.8.0", filename="queues.yaml")
    seen, todo = set(), {"/clusters/prod/"}
    while todo:
        seen.add(url := todo.pop())
        [nav] = parse(admin.get(url)).findall(".//nav[@id='tabs']")
        assert [link.text for link in nav[0]] == [
            "Queues",
            "Usage",
            "Placement",
            "Nodes",
            "Calendar",
            "History",
            "Manage",
        ]
        assert [link.get("href") for link in nav.findall(".//a[@aria-current='page']")] == [url]
        todo |= {link.get("href") for link in nav.iter("a")} - seen
    pages = ("access", "file", "placement", "nodes", "history", "people", "policy", "reload", "reports/templates")
    assert {f"/clusters/prod/{page}/" for page in pages} <= seen
