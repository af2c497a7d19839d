"""Replays and outcomes, with the real worker and its child process."""

import subprocess
import sys

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.real.server import PASSWORD, Server

pytestmark = pytest.mark.real


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("replay"))
    subprocess.run([sys.executable, "-m", "tests.browser.replay_home"], env=server.environment, check=True)
    server.passwords |= dict.fromkeys(("editor", "admin"), PASSWORD)
    with server:
        yield server


def is_accessible(person):
    results = Axe().run(person.page)
    assert not results.violations_count, results.generate_report()


def test_from_typing_to_the_review_with_another_period_and_a_what_if(editor):
    page = editor.page
    editor.open("prod", queue="root.etl")
    editor.type("Maximum capacity", "3", "0")
    editor.saved()
    editor.type("Maximum capacity", "10", "0")
    editor.saved()
    editor.sees("root.etl's jobs would have finished in", "#draft-replay")
    sentence = page.locator("#draft-replay").inner_text().partition(": ")[2]

    editor.submit("Let etl borrow")
    editor.sees(sentence, "#replay-summary")
    editor.sees("Good match", "#replay")
    expect(page.locator("#replay time-chart canvas").first).to_be_visible()
    expect(page.locator("#replay [data-poll]")).to_have_count(0)
    is_accessible(editor)

    page.locator("#replay-period summary").click()
    editor.follow("The last 24 hours")
    editor.sees("The last 24 hours under this change", "#replay")
    page.locator("#replay > details > summary").click()
    page.get_by_label("Nodes to add").fill("-4")
    editor.follow("Replay")
    editor.sees("At least one must stay", "#replay-result")
    page.get_by_label("Nodes to add").fill("-2")
    editor.follow("Replay")
    editor.sees("With 2 fewer nodes", "#replay-result")
    expect(page.locator("#replay time-chart canvas").first).to_be_visible()
    page.reload()
    editor.sees("The last 24 hours under this change", "#replay")
    editor.sees("With 2 fewer nodes", "#replay-summary")


def test_what_if_from_the_usage_tab(editor):
    editor.open("prod", "usage")
    editor.follow("What if")
    editor.page.get_by_label("Queue to scale").fill("bi")
    editor.page.get_by_label("Times its jobs").fill("6")
    editor.follow("Replay")
    editor.sees("With 6 times the jobs of root.bi", "#replay-result")
    is_accessible(editor)


def test_a_change_that_hurt_offers_its_undo(editor):
    editor.page.goto("/changes/1/")
    editor.sees("root.ml's jobs took", "#outcome")
    editor.sees("What the reviewers saw", "#outcome")
    is_accessible(editor)
    editor.follow("Draft the undo")
    editor.sees("root.ml's jobs would have finished in", "#replay-result")


def test_a_rule_about_waits_blocks_a_change_when_its_replay_is_done(sign_in, editor):
    admin = sign_in("admin")
    admin.page.goto("/clusters/prod/house-rules/")
    admin.page.get_by_text("Add a rule").click()
    admin.follow("A bound on waits, from the replay")
    admin.fill({"Name": "No slower"})
    factor = "Waits must not grow by a factor of (2 is double)"
    admin.type(factor, "1")
    admin.sees("above 1", "#rule-preview")
    admin.type(factor, "1", ".5")
    admin.sees("1.5 times as long", "#rule-preview")
    is_accessible(admin)
    admin.follow("Save the rule")

    editor.open("prod", queue="root.bi")
    editor.type("User limit factor", "0.1")
    editor.saved()
    editor.submit("Limit each user of bi")
    # The worker may have been quicker than the page.
    verdict = editor.page.get_by_text("Show the result").or_(editor.page.locator("#house-rules"))
    expect(verdict).to_be_visible()
    editor.page.reload()
    editor.sees("root.bi would need", "#house-rules")
