"""No path gets a blocking rule's breach live, short of an emergency rollout."""

import pytest

from queueadmin.audit.models import Act, Event
from queueadmin.changes.actions.promote import promote
from queueadmin.changes.actions.resolve_drift import keep_drift, undo_drift
from queueadmin.changes.actions.roll_back import roll_back
from queueadmin.changes.actions.submit import submit
from queueadmin.changes.actions.waive import waive_error
from queueadmin.changes.review.cautions import cautions
from queueadmin.changes.review.report import change_report
from queueadmin.connectors.simulated.connector import Simulated
from queueadmin.core.operations import Remove
from queueadmin.notifications.message import compose
from queueadmin.refusals import Refusal
from queueadmin.rollouts.actions.break_glass import break_glass
from queueadmin.rollouts.actions.reload import reload_cluster
from queueadmin.schedulers.upgrades import PrepareUpgrade
from tests.changes.house_rules.steps import NOT_TOO_BIG, allow, set_rules
from tests.changes.schedule_helpers import (
    ELSEWHERE,
    MONTH_END,
    for_three_days,
    missed,
    next_actions,
    run_due_tasks,
    scheduled,
)
from tests.real.yarn import scheduler_xml
from tests.shortcuts import CONFIG, SETTINGS, fresh, hours_later, in_hours, move, put, refused_with, run

NOT_TOO_SMALL = {"name": "Size", "setting": "capacity", "min": 25}


def cannot_be_submitted(prod, draft):
    with refused_with("house-rule"):
        submit(draft.pk, by=prod.people["editor"], title="A change")
    assert "house-rule" in prod.blockers(draft)


def test_old_breaches_do_not_block_but_new_and_worse_ones_do(prod):
    set_rules(prod, NOT_TOO_BIG)
    assert prod.roll_out(ELSEWHERE).state == "live"
    cannot_be_submitted(prod, prod.draft(MONTH_END))
    cannot_be_submitted(prod, prod.draft(move(46, "analytics", "ml")))


def test_a_rule_that_comes_after_the_approval_blocks_the_page_and_the_api_and_is_not_waived(prod, api, admin):
    change = prod.approved(MONTH_END)
    set_rules(prod, NOT_TOO_BIG)
    answer = api("operator").post(f"/api/v1/changes/{change.pk}/rollout/")
    assert (answer.status_code, [each["code"] for each in answer.json()["blockers"]]) == (409, ["house-rule"])
    assert admin.post(f"/changes/{change.pk}/rollout/", {"version": change.version.number}).status_code == 409
    breach = change_report(fresh(change)).findings[0]
    with pytest.raises(Refusal, match="cannot be waived"):
        waive_error(change.pk, breach.fingerprint, by=prod.people["operator"], reason="It is fine")
    allow(prod, change=change.pk)
    assert run(prod.start(change)).state == "live"


def test_a_proposed_file_is_refused_with_its_findings(prod, api):
    set_rules(prod, NOT_TOO_BIG)
    content = scheduler_xml(SETTINGS | {"root.ml.capacity": 35, "root.analytics.capacity": 30}).decode()
    answer = api("editor").put(
        "/api/v1/clusters/prod/config/",
        {"content": content, "title": "More"},
        format="json",
        headers={"If-Match": prod.cluster.live.checksum},
    )
    assert (answer.status_code, [each["queue"] for each in answer.json()["findings"]]) == (422, ["root.ml"])
    assert not prod.cluster.changes.exists()


def test_a_rule_that_comes_just_after_the_start_cancels_the_rollout(prod):
    rollout = prod.start(prod.approved(MONTH_END))
    set_rules(prod, NOT_TOO_BIG)
    assert (run(rollout).state, prod.connector.read().content) == ("cancelled", CONFIG)


def test_a_rule_that_comes_after_the_schedule_is_announced_and_stops_it(prod):
    change = scheduled(prod)
    set_rules(prod, NOT_TOO_BIG)
    run_due_tasks()
    assert "“Size”" in Event.objects.get(action=Act.SCHEDULE_AT_RISK).summary
    with hours_later(48, 1):
        run_due_tasks()
    assert "“Size”" in missed(change)


@pytest.mark.slow
def test_an_exception_must_last_until_the_scheduled_time(prod):
    set_rules(prod, NOT_TOO_BIG)
    allow(prod, hours=24)
    with refused_with("house-rule"):
        scheduled(prod)
    allow(prod, hours=72)
    change = scheduled(prod)
    allow(prod, hours=47)
    with hours_later(48, 1):
        run_due_tasks()
    assert "“Size”" in missed(change)


MORE_ETL, MORE_HOURLY = move(50, "etl", "analytics"), move(60, "hourly", "nightly", "root.etl")
SMALL_LEAVES = {"name": "Size", "effective": "guaranteed-percent", "max": 25, "under": "root.etl"}


@pytest.mark.slow
def test_two_changes_that_break_a_rule_only_together_are_stopped_after_the_merge(prod):
    set_rules(prod, SMALL_LEAVES | {"max": 36})
    second = prod.approved(move(80, "hourly", "nightly", "root.etl"))
    assert prod.roll_out(MORE_ETL).state == "live"
    prod.approve(prod.merge(second))
    with refused_with("house-rule", "root.etl.hourly"):
        prod.start(second)


@pytest.fixture
def end_drain(monkeypatch):
    return lambda: monkeypatch.setattr(Simulated, "_applications_left", lambda *_: 0)


@pytest.mark.sampled(1)
@pytest.mark.parametrize(("action", "state"), [("block", "held"), ("approve", "held"), ("warn", "live")])
def test_a_rule_that_comes_during_a_drain_applies_to_the_step_after_it(prod, end_drain, action, state):
    rollout = prod.roll_out(Remove(queue="root.legacy", balance="etl"))
    set_rules(prod, NOT_TOO_BIG | {"action": action})
    end_drain()
    assert (run(rollout).state, prod.value("root.etl", "capacity")) == (state, "35" if state == "live" else "30")


@pytest.mark.slow
def test_an_edit_that_is_replayed_after_a_drain_is_judged_on_the_new_config(prod, end_drain):
    set_rules(prod, SMALL_LEAVES)
    rollout = prod.roll_out(Remove(queue="root.legacy", balance="etl"))
    assert prod.roll_out(move(80, "nightly", "hourly", "root.etl"), by="editor2").state == "live"
    end_drain()
    rollout = run(rollout)
    assert (rollout.state, "root.etl.nightly" in rollout.outcome) == ("held", True)
    assert prod.value("root.etl", "capacity") == "30"


@pytest.mark.slow
def test_an_undo_that_breaks_a_rule_waits_and_people_are_told(prod):
    undo = for_three_days(prod)
    set_rules(prod, NOT_TOO_SMALL)
    run_due_tasks()
    assert Event.objects.filter(action=Act.SCHEDULE_AT_RISK, change=undo.pk).exists()
    with hours_later(72, 1):
        run_due_tasks()
        assert "“Size”" in missed(undo)
        assert (next_actions(prod, "operator"), prod.value("root.ml", "capacity")) == (
            {undo.pk: "End the temporary change"},
            "35",
        )
        allow(prod)
        assert (run(prod.start(undo)).state, prod.value("root.ml", "capacity")) == ("live", "20")


def test_the_review_of_a_temporary_change_says_that_its_undo_would_be_blocked(prod):
    set_rules(prod, NOT_TOO_SMALL)
    change = prod.submitted(MONTH_END, until=in_hours(72))
    assert [each.code for each in cautions(change, change_report(change))] == ["undo-breaks-rule"]


@pytest.mark.slow
def test_an_undo_needs_no_ticket_and_may_take_back_what_its_change_gave(prod):
    undo = for_three_days(prod)
    set_rules(prod, {"name": "Ticket", "kind": "ticket"}, {"name": "Cuts", "kind": "max-loss", "max": 10})
    with hours_later(72, 1):
        run_due_tasks()
    assert fresh(undo).state == "live"


@pytest.mark.slow
def test_a_roll_back_is_judged(prod):
    prod.roll_out(MONTH_END)
    set_rules(prod, NOT_TOO_SMALL)
    cannot_be_submitted(prod, roll_back(prod.cluster_id, 1, by=prod.people["editor"]))


@pytest.mark.slow
def test_a_promotion_is_judged_by_the_rules_of_its_target_and_brings_no_exception(prod, simulate):
    staging = simulate(CONFIG, name="staging")
    set_rules(prod, NOT_TOO_BIG), set_rules(staging, NOT_TOO_BIG), allow(staging)
    change = staging.roll_out(MONTH_END).change
    cannot_be_submitted(prod, promote(change.pk, prod.cluster_id, by=prod.people["editor"]))


@pytest.mark.slow
def test_an_upgrade_draft_is_judged(simulate):
    unused = {"queue-mappings": "u:ann:ml", "mapping-rule-format": "json", "mapping-rule-json": '{"rules": []}'}
    prod = simulate(scheduler_xml(SETTINGS | unused), "yarn:3.3.6")
    set_rules(prod, {"name": "Ticket", "kind": "ticket"})
    draft = prod.draft(PrepareUpgrade(to="3.4.2"))
    with refused_with("house-rule"):
        submit(draft.pk, by=prod.people["editor"], title="Upgrade")


def test_drift_that_breaks_a_rule_is_shown_and_kept_only_with_an_exception(prod, api, admin):
    set_rules(prod, NOT_TOO_BIG)
    prod.edit_outside(MONTH_END)
    drift = prod.poll().drifts.get()
    (listed,) = api("viewer").get("/api/v1/clusters/prod/drift/").json()["results"]
    assert [each["queue"] for each in listed["house_rules"]] == ["root.ml"]
    assert "Breaks house rules: “Size”" in compose("id", Event.objects.get(action=Act.DRIFT_FOUND)).facts
    assert "cannot be kept" in admin.get("/clusters/prod/history/").text
    with refused_with("house-rule"):
        keep_drift(prod.cluster_id, drift.pk, by=prod.people["operator"])
    allow(prod)
    assert keep_drift(prod.cluster_id, drift.pk, by=prod.people["operator"]).state == "kept"


@pytest.mark.slow
def test_an_undo_of_drift_is_judged(prod):
    set_rules(prod, NOT_TOO_SMALL)
    prod.edit_outside(MONTH_END)
    cannot_be_submitted(prod, undo_drift(prod.cluster_id, prod.poll().drifts.get().pk, by=prod.people["editor"]))


@pytest.mark.slow
def test_an_outside_edit_that_is_not_loaded_gets_in_neither_by_a_refresh_nor_with_another_change(prod):
    set_rules(prod, NOT_TOO_BIG)
    prod.edit_outside(MONTH_END, load=False)
    prod.poll()
    with refused_with("house-rule"):
        reload_cluster(prod.cluster_id, by=prod.people["operator"])
    cannot_be_submitted(prod, prod.draft(ELSEWHERE))


def test_an_emergency_rollout_goes_past_a_rule_on_record(prod):
    set_rules(prod, NOT_TOO_BIG, {"name": "Ticket", "kind": "ticket"})
    rollout = break_glass(prod.draft(MONTH_END).pk, by=prod.people["admin"], reason="Outage")
    assert (run(rollout).state, prod.value("root.ml", "capacity")) == ("live", "35")
    skipped = " ".join(Event.objects.get(action=Act.GLASS_BROKEN).details["skipped"])
    assert ("“Size”: root.ml" in skipped, "“Ticket”" in skipped) == (True, True)


def test_yunikorn_is_judged_too(simulate):
    config = b"partitions:\n- name: default\n  queues:\n  - {name: root, submitacl: ann, queues: [{name: ml}]}\n"
    prod = simulate(config, "yunikorn:1.8.0", filename="queues.yaml")
    set_rules(prod, {"name": "Closed", "kind": "no-open-acl"})
    cannot_be_submitted(prod, prod.draft(put("root", "submitacl", "*")))
