"""The text editor, offline clusters and history."""

import pytest
from playwright.sync_api import expect

from tests.browser.person import YARN
from tests.real.yarn import scheduler_xml
from tests.shortcuts import CONFIG, SETTINGS

pytestmark = pytest.mark.real

CRLF = CONFIG.replace(b"\n", b"\r\n").replace(b"<configuration>", "<configuration>\n  <!-- Größe -->".encode())


@pytest.fixture
def admin(sign_in):
    return sign_in("admin")


def retype(person, old, new):
    """Select some text in the editor, and type over it."""
    text = person.page.locator("#text")
    start = text.input_value().index(old)
    text.evaluate("(text, span) => { text.focus(); text.setSelectionRange(...span); }", [start, start + len(old)])
    person.page.keyboard.type(new)
    person.page.keyboard.press("Control+s")
    person.sees("Saved", "#saved")


def test_findings_stand_on_their_lines_and_broken_text_is_kept(admin):
    admin.upload("typing", CONFIG)
    admin.follow("File")
    retype(admin, "70<", "x<")
    expect(admin.page.locator(".gutter .bad").first).to_have_text("7")
    expect(admin.page.locator("#text")).to_be_focused()
    retype(admin, "20</value>", "20</valeu>")
    expect(admin.page.locator(".gutter .bad")).to_have_text("9")
    admin.follow("Queues")
    admin.sees("Your draft cannot be read")
    admin.follow("Open the text")
    assert "20</valeu>" in admin.page.evaluate("getSelection().toString()")


def test_an_offline_rollout_returns_the_file_with_one_place_changed(admin, approver):
    admin.upload("offline", CRLF)
    admin.follow("Manage")
    admin.fill({"Username": "approver"})
    admin.page.get_by_label("Approver").last.check()
    admin.follow("Grant")
    admin.follow("Queues")
    admin.follow("File")
    assert admin.download() == CRLF
    retype(admin, "nightly,hourly", "hourly,nightly")
    change = admin.submit("Reorder")
    approver.approve(change)
    admin.roll_out(change)
    admin.rollout_ends("Ready to download")
    assert admin.download() == CRLF.replace(b"nightly,hourly", b"hourly,nightly")


def test_a_label_enters_and_leaves_lists_of_labels(admin):
    lists = {"root.etl.accessible-node-labels": "ssd", "root.ml.accessible-node-labels": "gpu"}
    admin.upload("labels", scheduler_xml({**SETTINGS, **lists, "root.ml.default-node-label-expression": "gpu"}))
    admin.open("labels", queue="root.etl.hourly", panel="share", label="gpu")
    admin.follow("Give hourly a share of gpu")
    admin.pick("root.etl", "Settings")
    expect(admin.field("Accessible labels")).to_have_value("ssd,gpu")
    admin.page.locator("#tools summary").click()
    admin.follow("Remove gpu from every queue")
    admin.follow("File")
    # Left with no list at all, root.ml would inherit every label.
    assert admin.download() == scheduler_xml({**SETTINGS, **lists, "root.ml.accessible-node-labels": " "})


def test_a_file_that_is_no_config_is_refused_with_its_line(admin):
    admin.page.goto("/upload/")
    admin.expect_failed_requests()
    admin.choose("broken", CONFIG.replace(b"20</value>", b"20</valeu>"))
    admin.control("Upload").click()
    admin.sees("line 9", ".problem")
    expect(admin.field("Name")).to_have_value("broken")


def test_any_two_revisions_compare_and_one_can_be_rolled_back_to(editor):
    editor.open(YARN, "history")
    editor.page.get_by_label("From revision").fill("1")
    editor.follow("Compare")
    expect(editor.page.get_by_role("row", name="root.etl.hourly Removed")).to_be_visible()
    editor.follow("r1")
    original = editor.download()
    editor.follow("Roll back to r1")
    assert editor.download() == original


def test_undoing_one_change_keeps_the_later_ones(editor):
    editor.open(YARN, queue="root.analytics.bi", panel="history")
    editor.sees("More room for dashboards", "#panel")
    expect(editor.page.locator("time-chart canvas")).to_be_visible()
    editor.follow("r2")
    editor.follow("Undo only this change")
    editor.sees("Moves 204.8 GB from root.analytics.bi to root.analytics.adhoc.", "#headline")
    assert b"hourly" not in editor.download()
