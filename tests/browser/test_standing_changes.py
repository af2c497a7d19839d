"""From an editor's first click to a run in the live config, and its reversal."""

import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from tests.browser.person import YARN
from tests.browser.test_every_page import faults

pytestmark = pytest.mark.real


def reloads_until(person, text):
    for _ in range(200):
        person.page.reload()
        if text in person.page.locator("#standing").inner_text():
            return
        person.page.wait_for_timeout(300)
    person.sees(text, "#standing")


def test_a_standing_change_goes_live_and_is_reversed_when_it_is_paused(sign_in, editor, approver):
    page = editor.page
    page.goto(f"/clusters/{YARN}/")
    editor.follow("Calendar")
    editor.follow("New standing change")
    editor.sees("Every day, from 20:00 to 06:00, and Sat, Sun, all day", "#standing-preview")
    editor.fill({"From queue": "bi", "To queue": "root.analytics.reports"})
    editor.type("Move", "70")
    editor.sees("cannot give 70%", "#standing-preview")
    usual = int(re.search(r"has only (\d+)%", page.locator("#standing-preview").inner_text())[1])
    editor.type("Move", "1", "0%")
    editor.sees("from root.analytics.bi to root.analytics.reports", "#standing-preview")
    zone = page.locator("#standing-form h3 span").inner_text().strip("()")
    now = datetime.now(ZoneInfo(zone))
    for day in ("Sat", "Sun"):
        page.get_by_role("group", name="Period 2").get_by_label(day).uncheck()
    nights = page.get_by_role("group", name="Period 1")
    nights.get_by_label("From").fill(f"{now:%H:%M}")
    nights.get_by_label("To").fill(f"{now + timedelta(hours=3):%H:%M}")
    editor.sees(f"{now:%Y-%m-%d %H:%M}", "#standing-preview")
    assert faults(page) == []
    editor.fill({"Title": "Reports at night"})
    editor.follow("Submit for review")
    editor.sees("In review", "#change-state")
    change = page.url
    approver.approve(change)

    admin = sign_in("admin")
    admin.page.goto(change)
    admin.follow("Start the standing change")
    reloads_until(admin, "In force")
    assert faults(admin.page) == []
    editor.open(YARN, queue="root.analytics.bi")
    editor.sees("includes the standing change Reports at night", "#alerts")
    expect(editor.row("root.analytics.bi")).to_contain_text(f"{usual - 10}%")
    editor.follow("Calendar")
    editor.sees("Reports at night", "#calendar")
    assert faults(page) == []

    admin.follow("Pause")
    reloads_until(admin, "Done")
    editor.open(YARN, queue="root.analytics.bi")
    expect(editor.row("root.analytics.bi")).to_contain_text(f"{usual}%")
