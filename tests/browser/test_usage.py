import subprocess
import sys
from time import time

import pytest
from playwright.sync_api import expect

from tests.browser.person import YARN
from tests.browser.test_every_page import faults, overflow
from tests.browser.usage_history import DAYS, GAP
from tests.real.server import Server
from tests.workloads.usage.workload import DAY, midnight

pytestmark = pytest.mark.real

USAGE = f"/clusters/{YARN}/usage/"
ADHOC = f"{USAGE}queue/?queue=root.analytics.adhoc"


@pytest.fixture(scope="module")
def demo_home(demo_home):
    fill = "from tests.browser.usage_history import fill; fill()"
    shell = [sys.executable, "-m", "django", "shell", "--settings", "queueadmin.settings", "-c", fill]
    subprocess.run(shell, env=Server(demo_home).environment, check=True)
    return demo_home


def test_the_table_is_searched_and_sorted_and_leads_to_a_queue(editor):
    page, first = editor.page, editor.page.locator(".usage tbody th").first
    editor.open(YARN)
    editor.follow("Usage")
    expect(first).to_have_text("root.analytics.adhoc")
    assert faults(page) == []
    editor.type(page.get_by_label("Find a queue"), "etk")
    editor.sees("contains “etk”")
    editor.type(page.get_by_label("Find a queue"), "etl")
    expect(page.locator(".usage tbody th")).to_have_text(["root.etl.backfill", "root.etl.nightly"])
    editor.follow("Mean use")
    with page.expect_event("load"):
        editor.fill({"Resource": "vcore"})
    page.locator("#period summary").click()
    editor.follow("Last 30 days")
    expect(page.get_by_label("Find a queue")).to_have_value("etl")
    expect(first).to_have_text("root.etl.nightly")
    editor.follow("root.etl.nightly")
    for words in ("Cores in use", "Last 30 days", "nightly-etl"):
        editor.sees(words)


def test_a_chart_is_read_and_zoomed_with_the_mouse(editor):
    page = editor.page
    page.goto(f"{ADHOC}&period=month")
    use, pending = page.locator("time-chart").nth(0), page.locator("time-chart").nth(1)
    box, start = use.locator(".u-over").bounding_box(), midnight(DAYS)
    for words, at in (("Not recorded", sum(GAP) / 2), ("Guarantee", GAP[0] - DAY)):
        use.locator(".u-over").hover(position={"x": box["width"] * (at - start) / (time() - start), "y": 50})
        expect(use.get_by_role("status")).to_contain_text(words)
    for button in ("Reset zoom", "Open these days"):
        use.locator(".u-over").hover(position={"x": 0.7 * box["width"], "y": 50})
        page.mouse.down()
        use.locator(".u-over").hover(position={"x": 0.8 * box["width"], "y": 50})
        page.mouse.up()
        expect(pending.get_by_text("Reset zoom")).to_be_visible()
        use.get_by_text(button).click()
        expect(pending.get_by_text("Reset zoom")).to_be_hidden()
    expect(page.locator("#period summary")).to_contain_text(" to ")


def test_a_chart_is_read_with_the_keyboard_and_as_a_table_in_the_clusters_zone(server, editor):
    server.api("admin").patch(f"clusters/{YARN}/policy/", json={"time_zone": "Asia/Kolkata"}).raise_for_status()
    page = editor.page
    page.goto(f"{ADHOC}&period=day")
    use = page.locator("time-chart").first
    expect(use.locator("canvas")).to_be_visible()
    use.get_by_text("Table", exact=True).click()
    rows, plot = use.locator("tbody th"), use.get_by_role("application")
    expect(rows).to_have_count(24)
    expect(rows.first).to_contain_text(":30 to ")
    for key, row in (("Home", 0), ("ArrowRight", 1), ("+", 1), ("End", 23), ("ArrowLeft", 22)):
        plot.press(key)
        expect(use.get_by_role("status")).to_contain_text(rows.nth(row).inner_text())
    expect(use.get_by_text("Reset zoom")).to_be_visible()
    plot.press("Escape")
    expect(use.get_by_text("Reset zoom")).to_be_hidden()
    assert faults(page) == []


def test_a_ceiling_that_is_above_the_chart_says_so(editor):
    for queue, above in (("root.analytics.reports", 1), ("root.ml", 0)):
        editor.page.goto(f"{USAGE}queue/?queue={queue}")
        expect(editor.page.locator("canvas").first).to_be_visible()
        expect(editor.page.locator(".legend .above")).to_have_text(["Ceiling"] * above)


def test_a_chart_follows_the_theme_and_starts_after_a_swap(editor):
    page = editor.page
    page.goto("/account/")
    page.evaluate("url => htmx.ajax('GET', url, {target: 'main', swap: 'innerHTML', select: '#charts'})", ADHOC)
    canvas = page.locator("time-chart canvas").first
    expect(canvas).to_have_attribute("height", "230")
    light = canvas.evaluate("canvas => canvas.toDataURL()")
    page.emulate_media(color_scheme="dark")
    page.wait_for_function("light => document.querySelector('canvas').toDataURL() !== light", arg=light)


def test_a_revision_is_a_link_and_the_pages_fit_a_phone(sign_in):
    phone = sign_in("editor", width=390)
    for address in (USAGE, f"{ADHOC}&period=month"):
        phone.page.goto(address)
        expect(phone.page.locator("canvas").first).to_be_visible()
        assert overflow(phone.page) == 0, address
    phone.page.locator(".u-over a:visible").first.click()
    phone.page.wait_for_url("**/revisions/*/")
