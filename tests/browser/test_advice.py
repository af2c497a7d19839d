import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.browser.person import YARN
from tests.browser.test_every_page import faults, overflow
from tests.real.server import Server

pytestmark = pytest.mark.real

ADVICE = f"/clusters/{YARN}/usage/advice/"


@pytest.fixture(scope="module")
def demo_home(demo_home):
    fill = "from tests.browser.advice_history import fill; fill()"
    shell = [sys.executable, "-m", "django", "shell", "--settings", "queueadmin.settings", "-c", fill]
    subprocess.run(shell, env=Server(demo_home).environment, check=True)
    return demo_home


def test_the_waiting_is_fixed_from_the_usage_page_through_approval(editor, approver):
    page = editor.page
    editor.open(YARN, "usage")
    editor.follow("Fix the waiting in this queue")
    editor.sees("root.analytics.adhoc's jobs would have finished in", ".option >> nth=0")
    assert faults(page) == []
    approver.page.goto(page.url)
    approver.sees("An editor can make the draft")
    expect(approver.control("Make a draft")).to_have_count(0)
    editor.follow("Make a draft")
    editor.take_live("Fix the waiting in root.analytics.adhoc", approver)
    page.goto(f"{ADVICE}?queue=root.analytics.bi")
    editor.sees("Nothing to change")


def test_right_sizing_starts_with_the_editors_locks(sign_in):
    editor = sign_in("editor", width=420)
    page = editor.page
    editor.open(YARN, queue="root.ml", panel="share")
    page.locator(".lock[value=etl]").check()
    page.goto(f"/clusters/{YARN}/usage/queue/?queue=root.ml")
    editor.control("Right-size").click()
    expect(page.get_by_label("root.etl", exact=True)).to_be_checked()
    editor.sees("In root.ml, change capacity", "#advice")
    expect(page.locator("#advice")).not_to_contain_text("In root.etl")
    assert not overflow(page)
    page.get_by_label("root.etl", exact=True).uncheck()
    editor.follow("Advise again")
    editor.sees("In root.etl, change capacity", "#advice")
