"""Takes the README's screenshots of a new demo. Run it with scripts/screenshots."""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.browser.conftest import FLAGS
from tests.browser.person import Person
from tests.docs.pages import PROJECT
from tests.real.machine import CHROMIUM
from tests.real.server import Server

IMAGES = PROJECT / "docs" / "images"
SIZE = {"width": 1300, "height": 940}
WORKER_MS = 300_000


def of_changes(browser):
    with tempfile.TemporaryDirectory() as home, Server(Path(home), "--demo") as server:
        ids = ids_by_title(server)
        for user, address, image in [
            ("approver", f"/changes/{ids['Retire the legacy queue']}/", "review.png"),
            ("editor", f"/changes/{ids['More room for model training']}/merge/", "merge.png"),
        ]:
            page = Person(browser, server, user).page
            page.set_viewport_size(SIZE)
            page.goto(address)
            page.screenshot(path=IMAGES / image)


def of_workloads(browser):
    """A second demo, with a past. In it, the other reviews would begin with a replay."""
    with tempfile.TemporaryDirectory() as home, Server(Path(home), "--demo", "--demo-days", "14") as server:
        page = Person(browser, server, "approver").page
        page.set_viewport_size(SIZE)
        page.goto("/clusters/demo-yarn/usage/")
        while page.locator("#simulating").count():
            page.wait_for_timeout(3000)
            page.reload()
        page.goto(f"/changes/{ids_by_title(server)['End the daily wait for reports']}/")
        take_with_charts(page, "replay.png", top=55)
        page.goto("/clusters/demo-yarn/usage/queue/?queue=root.analytics.reports")
        take_with_charts(page, "usage.png", top=234)


def take_with_charts(page, image, top):
    page.locator("time-chart canvas").first.wait_for(timeout=WORKER_MS)
    page.screenshot(path=IMAGES / image, clip=SIZE | {"x": 0, "y": top, "height": 665})


def ids_by_title(server):
    with server.api("admin") as api:
        return {change["title"]: change["id"] for change in api.get("changes/").json()["results"]}


def main():
    with sync_playwright() as playwright:
        # Without coloured edges on the letters, the files are smaller.
        flags = [*FLAGS, "--disable-lcd-text"]
        browser = playwright.chromium.launch(executable_path=shutil.which(CHROMIUM), args=flags)
        of_changes(browser)
        of_workloads(browser)


if __name__ == "__main__":
    main()
