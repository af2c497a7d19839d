"""Accessibility and layout."""

import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.browser.person import YARN, YUNIKORN

pytestmark = pytest.mark.real

SITE = ["", "upload/", "changes/", "inbox/", "audit/", "account/", "users/", "rollouts/1/"]
TABS = ["", "placement/?user=user1", "access/", "nodes/", "history/", "rollouts/", "file/", "people/"]
REVISIONS = ["revisions/1/", "revisions/2/", "compare/?from=1&to=2"]
PANELS = ["settings", "share", "add", "reshape", "history"]
UNFOLD = "document.querySelectorAll('details:not(.menu)').forEach((details) => (details.open = true))"


def overflow(page):
    return page.evaluate("document.documentElement.scrollWidth - document.documentElement.clientWidth")


def faults(page):
    page.evaluate(UNFOLD)
    found = [f"{overflow(page)} px too wide"] if overflow(page) else []
    # Only colours differ in the dark, and the other rules take most of the time.
    for scheme, options in (("light", {}), ("dark", {"runOnly": ["color-contrast", "link-in-text-block"]})):
        page.emulate_media(color_scheme=scheme)
        violations = Axe().run(page, options={"resultTypes": ["violations"], **options}).response["violations"]
        found += [
            f"{scheme}: {each['id']} at {[node['target'] for node in each['nodes'][:3]]}"
            for each in violations
            if each["impact"] in ("serious", "critical")
        ]
    return [f"{page.url}: {fault}" for fault in found]


def check(page, addresses):
    found = []
    for address in addresses:
        assert page.goto(address).ok, address
        found += faults(page)
    assert not found, "\n".join(found)


@pytest.fixture
def admin(sign_in):
    return sign_in("admin", width=1024)


def test_the_sites_pages(sign_in, admin):
    stranger = sign_in(None, width=1024)
    check(stranger.page, ["/sign-in/"])
    check(admin.page, [f"/{page}" for page in SITE])
    admin.expect_failed_requests()
    assert admin.page.goto("/clusters/missing/").status == 404
    assert faults(admin.page) == []


def test_a_clusters_pages_with_a_draft_that_has_an_error(admin):
    admin.open(YARN, queue="root.analytics.adhoc")
    admin.edit({"Capacity": "10"})
    pages = [*TABS, *REVISIONS, *(f"?queue=root.analytics.adhoc&panel={panel}" for panel in PANELS)]
    pages += ["?queue=root.ml&panel=share&label=gpu"]
    review = admin.control("Review and submit").get_attribute("href")
    check(admin.page, [review, *(f"/clusters/{YARN}/{page}" for page in pages)])


def test_the_pages_that_differ_for_yunikorn(admin):
    admin.open(YUNIKORN)
    reports = [link.get_attribute("href") for link in admin.page.locator("#tabs [href*=reports]").all()]
    pages = ["?queue=root.services", "?queue=root.services&panel=share", "placement/"]
    check(admin.page, [*reports, *(f"/clusters/{YUNIKORN}/{page}" for page in pages)])


def test_the_review_and_the_merge(admin):
    admin.page.goto("/changes/")
    titles = ("Retire the legacy queue", "More room for model training")
    removal, stale = (admin.control(title).get_attribute("href") for title in titles)
    pages = [removal, f"{removal}?tab=diff", f"{removal}?tab=activity", stale, f"{stale}merge/?files"]
    check(admin.page, pages)


def test_a_change_is_reviewed_and_approved_on_a_phone(sign_in):
    approver = sign_in("approver", width=390, is_mobile=True, has_touch=True)
    approver.page.goto("/inbox/")
    for step in ("Retire the legacy queue", "File diff", "Effect", "Approve"):
        assert overflow(approver.page) == 0, approver.page.url
        approver.follow(step)
    approver.sees("Approved", "#change-state")
    approver.sees("Removes root.legacy and gives its 512 GB to root.etl.", "#headline")
    assert faults(approver.page) == []


def test_empty_pages(server, sign_in):
    server.add_user("outsider")
    check(sign_in("outsider", width=1024).page, ["/", "/changes/", "/inbox/"])
