"""From an admin's first click to a blocked change, an exception and the live config."""

import pytest
from playwright.sync_api import expect

from tests.browser.person import YARN, YUNIKORN, typed_time
from tests.browser.test_every_page import faults

pytestmark = pytest.mark.real


def test_a_rule_blocks_a_change_until_an_exception_lets_it_go_live(sign_in, editor, approver):
    admin = sign_in("admin")
    admin.page.goto(f"/clusters/{YARN}/")
    admin.follow("Manage")
    admin.follow("House rules")
    admin.page.get_by_text("Add a rule").click()
    admin.follow("Bounds on a value")
    admin.fill({"Name": "Fair to others", "Value": "user-limit-factor"})
    admin.type("At most", "x")
    admin.sees("not an amount", "#rule-preview")
    admin.type("At most", "0", ".5")
    admin.sees("queues break it today", "#rule-preview")
    admin.type("At most", "5")
    admin.sees("at most 5", "#rule-preview")
    assert faults(admin.page) == []
    admin.follow("Save the rule")
    expect(admin.page.get_by_role("group", name="Fair to others")).to_contain_text("Blocks")

    editor.open(YARN, queue="root.etl.nightly")
    editor.type("User limit factor", "9")
    editor.sees("The house rule “Fair to others”", "#findings")
    editor.saved()
    editor.follow("Review and submit")
    editor.sees("A house rule blocks this change")
    expect(editor.control("Submit for review")).to_be_disabled()

    admin.page.goto(editor.page.url)
    admin.page.get_by_text("Grant an exception to").click()
    admin.fill({"Reason for the exception": "One user runs the backfill"})
    admin.page.get_by_label("It expires").fill(typed_time(days=7))
    assert faults(admin.page) == []
    admin.follow("Grant the exception")
    admin.sees("An exception allows this", "#house-rules")

    editor.page.reload()
    change = editor.submit("Backfill")
    approver.approve(change)
    admin.roll_out(change)
    admin.rollout_ends()
    admin.page.goto(f"/clusters/{YARN}/house-rules/")
    admin.sees("One user runs the backfill", "#exceptions")
    rule = admin.page.get_by_role("group", name="Fair to others")
    rule.get_by_text("it today").click()
    expect(rule).to_contain_text("root.etl.nightly has user-limit-factor 9")


def test_a_starter_rule_is_switched_on_exported_removed_and_imported(sign_in):
    admin = sign_in("admin")
    admin.page.goto(f"/clusters/{YUNIKORN}/house-rules/")
    rule = admin.page.get_by_role("group", name="Plain names")
    rule.get_by_role("button", name="Switch on").click()
    expect(rule).to_contain_text("Switch off")
    with admin.page.expect_download() as download:
        admin.control("Download the rules file").click()
    rule.get_by_role("button", name="Remove").click()
    expect(rule).to_have_count(0)
    admin.page.get_by_text("Import a rules file").click()
    admin.page.get_by_label("Rules file").set_input_files(download.value.path())
    admin.follow("Import")
    expect(rule).to_contain_text("Switch off")
