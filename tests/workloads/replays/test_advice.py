"""Advice on the server: from the page or the API to an ordinary draft."""

import pytest

from queueadmin.changes.actions.review import consent
from queueadmin.changes.actions.submit import submit
from queueadmin.changes.models import Change
from queueadmin.workloads.replays.runner import run_waiting
from tests.changes.house_rules.steps import set_rules
from tests.shortcuts import put, refused_with, run

API = "/api/v1/clusters/prod/advice/"
PAGE = "/clusters/prod/usage/advice/"
ROOM = {"name": "Room", "under": "root", "setting": "maximum-capacity", "max": 40}


def advice(client, **asked):
    assert client.get(API, asked).json()["state"] == "waiting"
    run_waiting()
    return client.get(API, asked).json()["advice"]


def take(client, option, **asked):
    return client.post(f"{API}draft/", {"checksum": option["checksum"], **asked}, format="json")


def test_an_editor_makes_a_draft_that_needs_the_usual_approval_and_consent(busy, api):
    busy.set_policy(owners=[{"queue": "root.etl", "users": ["editor2"]}])
    found = advice(api("viewer"))
    option = found["options"][0]
    assert (found["queue"], Change.objects.count()) == ("root.etl", 0)
    assert take(api("approver"), option).status_code == 403
    change = Change.objects.get(pk=take(api("editor"), option).json()["id"])
    assert (change.state, change.title, change.version.checksum) == (
        "draft",
        "Fix the waiting in root.etl",
        option["checksum"],
    )
    submit(change.pk, by=busy.people["editor"])
    assert len(busy.blockers(change)) == 2
    busy.approve(change, by="editor2", verb=consent)
    assert run(busy.start(busy.approve(change))).state == "live"
    assert float(busy.value("root.etl", "maximum-capacity")) > 40


@pytest.mark.sampled(1)
@pytest.mark.parametrize(
    "meanwhile", [lambda prod: set_rules(prod, ROOM), lambda prod: prod.roll_out(put("root.ml", "priority", "1"))]
)
def test_advice_from_before_a_new_rule_or_config_is_refused(busy, api, meanwhile):
    option = advice(editor := api("editor"))["options"][0]
    meanwhile(busy)
    drafts = Change.objects.count()
    assert (take(editor, option).status_code, Change.objects.count()) == (409, drafts)


@pytest.mark.slow
def test_advice_cannot_get_a_breach_live(busy, api):
    option = advice(editor := api("editor"))["options"][0]
    early, late = (Change.objects.get(pk=take(editor, option).json()["id"]) for _ in range(2))
    busy.approve(submit(early.pk, by=busy.people["editor"]))
    set_rules(busy, ROOM)
    with refused_with("house-rule"):
        busy.start(early)
    with refused_with("house-rule"):
        submit(late.pk, by=busy.people["editor"])
    options = advice(editor)["options"]
    ceilings = [each["new"] for option in options for each in option["settings"] if each["key"] == "maximum-capacity"]
    assert set(ceilings) == {"40"}
    assert take(editor, option).status_code == 409


@pytest.mark.slow
def test_a_leaf_is_sized_with_its_siblings_and_a_lock_holds(busy, api, editor):
    asked = {"goal": "right-size", "queue": "ml", "lock": ["etl"]}
    found = advice(client := api("editor"), **asked)
    edited = {each["queue"] for option in found["options"] for each in option["settings"]}
    assert (found["queue"], edited) == ("root", {"root.bi", "root.ml"})
    assert "Mean need" in editor.get(PAGE, asked).text
    assert take(client, found["options"][0], **asked).json()["title"] == "Right-size root"
    assert client.get(API, asked | {"lock": ["root.nothing"]}).status_code == 422


def test_without_a_history_the_page_and_the_api_say_so(prod, api, editor):
    assert api("viewer").get(API).json()["state"] == "none"
    assert "No jobs of prod are recorded yet" in editor.get(PAGE).text
