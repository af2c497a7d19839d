"""Stating rules and exceptions, and what they ask of a review."""

import json

import pytest
from click.testing import CliRunner

from queueadmin.audit.models import Act, Event
from queueadmin.changes.actions.set_house_rules import save_house_rule
from queueadmin.changes.actions.submit import submit
from queueadmin.changes.house_rules.stored import rules_of
from queueadmin.cli.main import main
from queueadmin.core.operations import Add
from queueadmin.refusals import Invalid
from tests.changes.house_rules.steps import NOT_TOO_BIG, allow, set_rules
from tests.changes.schedule_helpers import MONTH_END
from tests.shortcuts import CONFIG, fresh, hours_later, in_hours, move, refused_with

RULES = "/api/v1/clusters/prod/house-rules/"


def test_the_starter_rules_are_switched_off_and_show_what_they_would_find(prod, admin):
    assert rules_of(prod.cluster).rules
    assert not rules_of(prod.cluster).enabled
    assert "6 queues break it today" in admin.get("/clusters/prod/house-rules/").text


def test_every_edit_of_rules_and_exceptions_is_audited(prod, api):
    admin, key = api("admin"), {"rule": "Size", "queue": "root.ml"}
    assert admin.put(RULES, {"rules": [NOT_TOO_BIG], "number": 0}, format="json").status_code == 200
    assert admin.put(RULES, {"rules": [], "number": 0}, format="json").status_code == 409
    assert admin.put(RULES, {}, format="json").status_code == 400
    granted = admin.post(f"{RULES}exceptions/", key | {"reason": "Month end", "expires": in_hours(5)}, format="json")
    assert [each["by"] for each in granted.json()["exceptions"]] == ["admin"]
    assert admin.post(f"{RULES}exceptions/end/", key, format="json").json()["exceptions"] == []
    ended, grant, saved = Event.objects.filter(action__in=[Act.RULES_SET, Act.EXCEPTION_GRANTED, Act.EXCEPTION_ENDED])
    assert (ended.action, grant.why) == (Act.EXCEPTION_ENDED, "Month end")
    assert "max = 30" in saved.details["changed"]["Size"]["new"]


def test_the_exported_file_gives_ci_the_servers_answer_and_imports_as_it_was(prod, api, tmp_path):
    set_rules(prod, NOT_TOO_BIG, {"name": "Off", "kind": "no-open-acl", "enabled": False})
    allow(prod, "root.analytics")
    admin, before = api("admin"), rules_of(prod.cluster)
    (rules := tmp_path / "rules.toml").write_bytes(admin.get(f"{RULES}file/").content)
    (config := tmp_path / "live.xml").write_bytes(CONFIG)
    checked = CliRunner().invoke(main, ["check", str(config), "--rules", str(rules), "--json"])
    in_ci = [each for each in json.loads(checked.stdout)["findings"] if each["code"].startswith("house-rule")]
    on_server = [each["finding"] for each in admin.get(f"{RULES}breaches/").json()["breaches"]]
    assert (len(in_ci), in_ci) == (2, on_server[::-1])
    set_rules(prod)
    assert admin.put(f"{RULES}file/", {"content": rules.read_text()}, format="json").status_code == 200
    assert rules_of(prod.cluster) == before


@pytest.mark.sampled(1)
@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ({"under": "root.elt"}, "Did you mean root.etl"),
        ({"setting": "maxapplications"}, "no setting"),
        ({"action": "approve", "approvers": ["viewer"]}, "viewer is not an approver"),
        ({"name": "Plain names"}, "Two rules"),
    ],
)
def test_a_rule_that_could_not_work_is_refused(prod, rule, words):
    with pytest.raises(Invalid, match=words):
        save_house_rule(prod.cluster_id, NOT_TOO_BIG | rule, by=prod.people["admin"])


def test_an_exception_needs_a_reason_and_a_near_expiry_and_follows_its_rule(prod):
    set_rules(prod, NOT_TOO_BIG)
    for terms in ({"reason": " "}, {"hours": -1}, {"hours": 24 * 400}, {"rule": "Sise"}, {"change": 99}):
        with pytest.raises(Invalid):
            allow(prod, **terms)
    allow(prod)
    save_house_rule(prod.cluster_id, NOT_TOO_BIG | {"name": "Big", "under": "etl"}, by=prod.people["admin"], was="Size")
    found = rules_of(prod.cluster)
    assert (found.rules[0].under, found.exceptions[0].rule) == ("root.etl", "Big")
    with hours_later(25):
        assert rules_of(prod.cluster).exceptions == ()


def test_a_rule_can_ask_for_further_approvals_from_named_people(prod):
    change = prod.approved(MONTH_END)
    set_rules(prod, NOT_TOO_BIG | {"action": "approve"})
    assert (fresh(change).state, prod.blockers(change)) == ("in_review", ["approval"])
    assert prod.approve(change, by="admin").state == "approved"
    set_rules(prod, NOT_TOO_BIG | {"action": "approve", "approver_groups": ["capacity"]})
    assert (fresh(change).state, prod.blockers(change)) == ("in_review", ["approval"])
    set_rules(prod, NOT_TOO_BIG | {"action": "approve", "approvers": ["admin"]})
    assert (fresh(change).state, prod.blockers(change)) == ("approved", [])


@pytest.mark.slow
def test_owners_do_not_act_alone_against_a_rule_that_asks_for_approvals(prod):
    prod.set_policy(owners=[{"queue": "root.etl", "users": ["editor"]}], owners_act_alone=True)
    change = prod.submitted(move(40, "hourly", "nightly", "root.etl"))
    assert change.state == "approved"
    set_rules(prod, NOT_TOO_BIG | {"action": "approve"})
    assert prod.blockers(change) == ["approval"]


def test_a_ticket_is_asked_for_when_the_change_is_submitted(prod):
    set_rules(prod, {"name": "Ticket", "kind": "ticket"})
    draft, editor = prod.draft(MONTH_END), prod.people["editor"]
    assert "house-rule" not in prod.blockers(draft)
    with refused_with("house-rule"):
        submit(draft.pk, by=editor, title="More", reason="Month end")
    assert submit(draft.pk, by=editor, title="More", reason="Month end, OPS-7").state == "in_review"


@pytest.mark.slow
def test_a_new_leaf_can_get_its_owners_before_it_exists(prod):
    set_rules(prod, {"name": "Owned", "kind": "owner"})
    draft = prod.draft(Add(queue="root", name="trial", share="1"))
    assert "house-rule" in prod.blockers(draft)
    prod.set_policy(owners=[{"queue": "root.trial", "users": ["editor2"]}])
    assert "house-rule" not in prod.blockers(draft)


def test_the_form_previews_a_rule_and_keeps_users_text_as_text(prod, admin):
    page, typed = "/clusters/prod/house-rules/", {"under": "etl", "value": "capacity", "max": "30"}
    assert "root.etl.nightly has capacity 70%" in admin.get(f"{page}preview/", typed).text
    assert "Enter a bound" in admin.get(f"{page}preview/", typed | {"kind": "bound", "max": ""}).text
    assert "not an amount" in admin.get(f"{page}preview/", typed | {"max": "3o 0"}).text
    assert admin.post(page, typed | {"name": "<b>&", "approvals": 2}).status_code == 302
    assert "<b>&" not in admin.get(page, {"edit": "<b>&"}).text
    assert rules_of(prod.cluster).rules[-1].max == 30
