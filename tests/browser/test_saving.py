"""What is typed is never lost: not to a slow answer, a failed request, another tab or an edit on the cluster."""

import pytest
from playwright.sync_api import expect

from tests.browser.person import YARN
from tests.real.yarn import wait_until

pytestmark = pytest.mark.real

EDITS = "**/edit/?*"


def hold(person, pattern):
    """Requests wait in the list until the test lets them go."""
    held = []
    person.page.route(pattern, lambda route: held.append(route))
    return held


def first_of(person, held):
    # Playwright hands over requests only while it is being asked something.
    wait_until(lambda: person.page.title() and held, "a request")
    return held.pop(0)


def test_typing_goes_on_through_a_slow_answer(editor):
    editor.open(YARN, queue="root.analytics", panel="share")
    held, keys = hold(editor, EDITS), editor.page.keyboard
    editor.fill({"Take from": "reports", "adhoc": "1"})
    slow = first_of(editor, held)
    keys.type("2.")
    slow.continue_()
    slow = first_of(editor, held)
    keys.type("5")
    editor.sees("Saving…", "#draft")
    slow.continue_()
    first_of(editor, held).continue_()
    editor.saved()
    expect(editor.field("adhoc")).to_be_focused()
    expect(editor.field("adhoc")).to_have_value("12.5")
    expect(editor.field("reports")).to_have_value("52.5")


def test_leaving_at_once_waits_for_every_field(editor):
    editor.open(YARN, queue="root.ml")
    editor.fill({"Maximum capacity": "45", "User limit factor": "3"})
    editor.pick("root.legacy")
    editor.follow("Review and submit")
    editor.sees("Sets “Maximum capacity” of root.ml to 45; sets “User limit factor” of root.ml to 3", "#headline")


def test_leaving_at_once_is_called_off_by_a_refusal(editor):
    editor.open(YARN, queue="root", panel="share")
    editor.expect_failed_requests()
    held = hold(editor, EDITS)
    editor.fill({"ml": "lots"})
    editor.control("Nodes").click()
    first_of(editor, held).continue_()
    editor.sees("“lots” is not an amount", ".problem")
    editor.fill({"ml": "20"})
    first_of(editor, held).continue_()
    editor.saved()


def test_a_slow_look_at_the_cluster_neither_holds_up_an_edit_nor_hides_it(editor):
    editor.open(YARN, queue="root.ml")
    held = hold(editor, f"**/{YARN}/?*")
    look = first_of(editor, held)
    editor.edit({"Maximum capacity": "45"})
    look.continue_()
    first_of(editor, held)
    assert "45%" in editor.row("root.ml").inner_text()


def test_a_failed_request_is_shown_and_can_be_tried_again(editor):
    editor.open(YARN, queue="root.ml")
    editor.expect_failed_requests()
    editor.page.route(EDITS, lambda route: route.abort(), times=1)
    editor.fill({"Maximum capacity": "45"})
    editor.sees("The server did not answer", ".problem")
    editor.page.route(EDITS, lambda route: route.fulfill(status=502, body="<h1>Bad gateway</h1>"), times=1)
    editor.control("Try again").click()
    editor.sees("The server answered 502", ".problem")
    editor.control("Try again").click()
    editor.saved()
    expect(editor.page.locator(".problem")).to_have_count(0)
    editor.page.reload()
    expect(editor.field("Maximum capacity")).to_have_value("45")


def test_two_tabs_cannot_overwrite_each_other(sign_in, editor):
    editor.open(YARN, queue="root.ml")
    editor.edit({"Maximum capacity": "45"})
    other = sign_in("editor")
    other.page.goto(editor.page.url)
    editor.edit({"Maximum capacity": "50"})
    other.sees("saved elsewhere", "#draft")
    other.expect_failed_requests()
    other.fill({"Maximum capacity": "60"})
    other.sees("saved elsewhere", ".problem")
    expect(other.field("Maximum capacity")).to_have_value("60")
    editor.page.reload()
    expect(editor.field("Maximum capacity")).to_have_value("50")


def test_a_draft_says_by_itself_that_it_is_stale_and_merges_with_a_typed_value(server, editor):
    editor.open(YARN, queue="root.etl.backfill")
    editor.edit({"User limit factor": "5"})
    file = server.stored(YARN)
    file.write_bytes(file.read_bytes().replace(b"<value>3</value>", b"<value>7</value>"))
    editor.sees("Stale", "#draft")
    editor.follow("Merge with live")
    editor.sees("User limit factor", "[data-conflict]")
    editor.fill({"Result for user-limit-factor of root.etl.backfill": "6"})
    editor.follow("Use this result")
    editor.sees("Sets “User limit factor” of root.etl.backfill to 6", "#headline")


def test_a_merge_shows_each_move_and_keeps_its_decisions(editor):
    editor.page.goto("/changes/")
    editor.follow("More room for model training")
    editor.follow("Merge with live")
    editor.sees("2 to decide", "#undecided")
    expect(editor.page.get_by_role("row", name="root.analytics 45% 40% −5 40% −5")).to_be_visible()
    editor.fill({"Result for capacity of root.ml": "12,5"})
    editor.sees("97.5%", "[id^=total-]")
    editor.page.get_by_label("Make both moves").check()
    expect(editor.field("Result for capacity of root.ml")).to_have_value("20")
    editor.page.get_by_label("Let it go").check()
    editor.sees("Nothing to decide", "#undecided")
    editor.page.reload()
    editor.follow("Use this result")
    editor.sees("Moves 512 GB from root.analytics to root.ml", "#headline")
