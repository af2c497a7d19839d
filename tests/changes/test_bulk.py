"""Edits of many queues, and removing a person, through the API and the pages."""

import re

import pytest

from queueadmin.changes.actions.set_house_rules import set_house_rules
from queueadmin.changes.actions.submit import submit
from queueadmin.changes.models import Change
from queueadmin.clusters.actions.set_roles import set_roles
from queueadmin.clusters.actions.upload import upload_cluster
from tests.core.bulk.configs import QUEUES_YAML, SUBMIT
from tests.shortcuts import put, run

REMOVAL = "/api/v1/remove-person/"
HTMX = {"headers": {"HX-Request": "true"}}


def test_the_api_previews_an_edit_and_saves_it_as_one_step(prod, api):
    client, change = api("editor"), prod.draft(put("root.ml", "user-limit-factor", "2"))
    edit = {"op": "set-many", "queues": ["root.*"], "key": "user-limit-factor", "value": "2"}
    asked = {"edit": edit, "change": change.pk}
    preview = client.post("/api/v1/clusters/prod/many-queues/preview/", asked, format="json").json()
    assert len(preview["changed"]) == 4
    assert [each["queues"] for each in preview["left_out"]] == [["root.etl"], ["root.ml"]]
    assert client.post(f"/api/v1/changes/{change.pk}/edits/", {"edits": [edit]}, format="json").status_code == 200
    saved = Change.objects.get().version
    assert (saved.undo_to, len(saved.queues)) == (change.version, 5)
    asked["edit"] = edit | {"queues": ["x*"]}
    assert client.post("/api/v1/clusters/prod/many-queues/preview/", asked, format="json").status_code == 422


def test_the_page_applies_only_what_was_previewed(prod, editor):
    form = {"queues": "root.etl.*\r\nml", "op": "grant", "users": "ann", "change": "live", "base": 1}
    shown = editor.post("/clusters/prod/many-queues/preview/", form, **HTMX).text
    assert "3 queues will change" in shown
    form["seen"] = re.search(r'name="seen" value="(\w+)"', shown)[1]
    assert editor.post("/clusters/prod/many-queues/", form | {"users": "anna"}, **HTMX).status_code == 409
    assert not Change.objects.exists()
    editor.post("/clusters/prod/many-queues/", form, **HTMX)
    assert Change.objects.get().version.checksum == form["seen"]


@pytest.fixture
def fleet(prod, people):
    """All name ann. The editor may edit prod and kube, may view seen, and has no role on secret."""
    prod.edit_outside(put("root.ml", SUBMIT, "ann,bob"))
    prod.poll()
    for name, roles in (("kube", ["editor"]), ("seen", ["viewer"]), ("secret", [])):
        set_roles(upload_cluster(name, QUEUES_YAML.encode(), by=people["admin"]).pk, "editor", roles, by=None)


def test_a_person_is_removed_with_one_change_for_each_cluster_that_one_may_edit(fleet, prod, api, editor):
    client = api("editor")
    found = client.get(REMOVAL, {"user": "ann"}).json()
    assert {each["cluster"]: each["may_edit"] for each in found} == {"kube": True, "prod": True, "seen": False}
    assert "secret" not in editor.get("/remove-person/", {"user": "ann"}).text
    for _ in range(2):
        made = client.post(REMOVAL, {"user": "ann", "reason": "Left"}, format="json").json()
        assert [(each["cluster"], each["change"]["state"]) for each in made] == [
            ("kube", "in_review"),
            ("prod", "in_review"),
        ]
    assert Change.objects.count() == 2
    run(prod.start(prod.approve(prod.cluster.changes.get())))
    assert prod.value("root.ml", SUBMIT) == "bob"


def test_a_refusal_on_one_cluster_does_not_stop_the_others(fleet, prod, api, people):
    client = api("editor")
    for name in ("secret", "absent"):
        assert client.post(REMOVAL, {"user": "ann", "clusters": {name: 1}}, format="json").status_code == 404
    set_house_rules(prod.cluster_id, [{"name": "Ticket", "kind": "ticket", "under": "root"}], by=people["admin"])
    seen = {"kube": 7, "prod": prod.cluster.live.number, "seen": 1}
    moved_on, blocked, forbidden = client.post(REMOVAL, {"user": "ann", "clusters": seen}, format="json").json()
    assert (moved_on["change"], blocked["change"]["state"], forbidden["change"]) == (None, "draft", None)
    assert "preview again" in moved_on["problem"]
    assert "Ticket" in blocked["problem"]
    assert "editor role" in forbidden["problem"]
    again = client.post(REMOVAL, {"user": "ann", "reason": "OPS-1"}, format="json").json()[1]["change"]
    assert (again["id"], again["state"]) == (blocked["change"]["id"], "in_review")


def test_the_preview_lists_what_the_person_has_in_queueadmin(prod, api):
    prod.set_policy(owners=[{"queue": "root.ml", "users": ["viewer"]}])
    set_roles(prod.cluster_id, "viewer", ["approver"], by=None)
    asking = {"name": "Ticket", "kind": "ticket", "under": "root", "action": "approve", "approvers": ["viewer"]}
    set_house_rules(prod.cluster_id, [asking], by=prod.people["admin"])
    (found,) = api("editor").get(REMOVAL, {"user": "viewer"}).json()
    role, owner, approver = found["on_server"]
    assert "Ticket" in approver
    assert "is approver" in role
    assert "root.ml" in owner


def test_another_persons_draft_does_not_stand_in_for_the_removal(prod, api):
    prod.edit_outside(put("root.ml", SUBMIT, "ann,bob"))
    prod.poll()
    draft = prod.draft(put("root.ml", SUBMIT, "bob"))
    (made,) = api("admin").post(REMOVAL, {"user": "ann"}, format="json").json()
    assert (made["change"]["state"], made["change"]["checksum"]) == ("in_review", draft.version.checksum)


def test_the_preview_lists_a_submitted_change_that_would_bring_the_name_back(prod, api):
    changes = [prod.draft(put("root.ml", SUBMIT, names)) for names in ("anna", "bob,ann")]
    for change in changes:
        submit(change.pk, by=prod.people["editor"], title="Access")
    (found,) = api("viewer").get(REMOVAL, {"user": "ann"}).json()
    assert found["on_server"] == [f"Change {changes[1].pk}, “Access”, would add the name once it is live."]
