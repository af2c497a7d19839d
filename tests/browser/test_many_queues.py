"""From the first click in the table of queues to the live config."""

import pytest
from playwright.sync_api import expect

from tests.browser.person import YARN, YUNIKORN
from tests.browser.test_every_page import faults

pytestmark = pytest.mark.real


def test_queues_are_selected_by_mouse_keyboard_and_search_and_set_in_one_step(editor, approver):
    page = editor.page
    editor.open(YARN)
    editor.row("root.analytics").get_by_role("checkbox").click()
    editor.row("root.analytics.bi").get_by_role("checkbox").click(modifiers=["Shift"])
    editor.sees("3 selected", "#selection")
    page.keyboard.press("Shift+ArrowDown")
    editor.sees("4 selected", "#selection")
    page.keyboard.press("Space")
    editor.sees("3 selected", "#selection")
    editor.type(page.get_by_label("Find a queue"), "etl.*")
    editor.sees("Edit all 2 found", "#selection")
    page.get_by_label("Select all that are shown").check()
    page.reload()
    editor.sees("5 selected", "#selection")
    assert faults(page) == []

    editor.follow("Edit them together")
    editor.type("Setting", "user-limit-factor")
    editor.type("Value", "x")
    editor.sees("Error", "#preview")
    editor.type("Value", "7")
    editor.sees("4 queues will change", "#preview")
    editor.sees("root.analytics: user-limit-factor applies only to leaf queues", ".left-out")
    page.reload()
    editor.sees("4 queues will change", "#preview")
    assert faults(page) == []
    editor.follow("Apply to the draft")
    editor.sees("4 queues changed", "#draft")
    editor.follow("Undo")
    expect(page.locator(".tree tr.changed")).to_have_count(0)
    editor.follow("Redo")
    editor.take_live("More for each user", approver)
    editor.open(YARN, queue="root.etl.nightly")
    expect(editor.field("User limit factor")).to_have_value("7")


def test_access_is_granted_by_pattern_and_the_person_is_then_removed_everywhere(editor, approver):
    page = editor.page
    editor.open(YUNIKORN)
    editor.follow("Edit many queues")
    editor.fill({"Action": "Grant access", "Users": "nightly-etl"})
    editor.type("Queues", "root.x*")
    editor.sees("No queue matches", "#preview")
    editor.type("Queues", "root.+")
    editor.sees("submitacl allows everyone", ".left-out")
    editor.follow("Apply to the draft")
    editor.take_live("Let the loader in", approver)

    editor.open(YARN, "many-queues", queues="etl.*")
    editor.fill({"Action": "Revoke access", "Users": "nightly-etl"})
    editor.sees("nightly-etl may still submit, through acl_submit_applications of root.etl", ".remaining")
    expect(editor.control("Apply to the draft")).to_have_count(0)

    editor.follow("Clusters")
    editor.follow("Remove a person")
    editor.type("User name", "nightly-etl")
    editor.follow("Preview")
    expect(page.get_by_role("region", name=YARN, exact=True)).to_contain_text("u:nightly-etl:root.etl.nightly")
    assert faults(page) == []
    editor.fill({"Reason": "The loader is retired"})
    editor.follow("Submit for review")
    preview = page.url
    for cluster in (YARN, YUNIKORN):
        page.goto(preview)
        page.get_by_role("region", name=cluster, exact=True).get_by_role("link", name="Change").click()
        page.wait_for_url("**/changes/*/")
        approver.approve(page.url)
        editor.roll_out(page.url)
        editor.rollout_ends()
    page.goto(preview)
    editor.sees(YARN, "#not-named")
    editor.sees(YUNIKORN, "#not-named")
