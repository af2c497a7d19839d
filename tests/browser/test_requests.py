"""From a team lead's first click to the live config."""

import pytest
from playwright.sync_api import expect

from tests.browser.person import YARN, YUNIKORN, typed_time
from tests.browser.test_every_page import faults

pytestmark = pytest.mark.real


@pytest.fixture(scope="module", autouse=True)
def team_leads(server):
    server.add_user("lead", f"--role={YARN}=viewer", f"--role={YUNIKORN}=viewer")
    server.add_user("donor", f"--role={YARN}=viewer")
    owners = [{"queue": "root.etl.nightly", "users": ["lead"]}, {"queue": "root.etl.backfill", "users": ["donor"]}]
    with server.api("admin") as api:
        api.patch(f"clusters/{YARN}/policy/", json={"owners": owners}).raise_for_status()


def test_a_request_for_capacity_is_adjusted_agreed_and_goes_live(sign_in, editor, approver, server):
    lead, donor, before = sign_in("lead"), sign_in("donor"), server.stored(YARN).read_bytes()
    lead.page.goto("/")
    lead.follow("My queues")
    assert faults(lead.page) == []
    card = lead.page.get_by_role("group", name="root.etl.nightly")
    share = card.locator("dd").first.inner_text()
    lead.follow("Ask for more capacity")
    lead.expect_failed_requests()
    lead.type("How much more", "lots")
    lead.fill({"Why": "Month end"})
    lead.page.get_by_label("Until").fill(typed_time(days=3))
    lead.control("Send the request").click()
    lead.sees("is not an amount")
    lead.type("How much more", "6", "4")
    assert faults(lead.page) == []
    lead.follow("Send the request")
    lead.sees("Waiting for approval", "#request-stage")

    editor.page.goto("/inbox/")
    editor.follow("Another 64 GB of memory for root.etl.nightly")
    editor.page.get_by_text("Adjust it", exact=True).click()
    editor.fill({"How much": "32 GB", "Take it from": "root.etl.backfill", "Why you adjust it": "Half is enough"})
    assert faults(editor.page) == []
    editor.follow("Adjust the request")
    editor.follow("Open its change")
    approver.page.goto(editor.page.url)
    approver.follow("Approve")
    lead.page.reload()
    lead.sees("Half is enough", "#steps")
    lead.sees("the agreement of an owner of root.etl.backfill", "#status")
    lead.sees("root.etl.backfill gives 32 GB", "#terms")

    donor.page.goto("/inbox/")
    donor.follow("Another 32 GB of memory for root.etl.nightly")
    donor.follow("Consent as an owner")
    lead.page.reload()
    lead.sees("Approved", "#request-stage")
    expect(lead.control("Start it now")).to_have_count(0)
    editor.page.goto(lead.page.url)
    editor.follow("Start it now")
    editor.sees("In effect", "#request-stage")
    assert server.stored(YARN).read_bytes() != before
    lead.follow("My queues")
    expect(card.locator("dd").first).not_to_have_text(share)


def test_someone_without_a_queue_asks_for_access_and_withdraws(sign_in):
    lead = sign_in("lead")
    lead.page.goto("/my-queues/")
    with lead.page.expect_event("load"):
        lead.page.get_by_role("region", name=YUNIKORN).get_by_role("link", name="Ask for access").click()
    lead.expect_failed_requests()
    lead.fill({"Queue": "root.spark", "People": "*", "Why": "A new colleague"})
    lead.control("Send the request").click()
    lead.sees("is not the name of one person")
    lead.fill({"People": "ann, bob"})
    lead.follow("Send the request")
    lead.sees("root.spark is open to ann and bob", "#terms")
    lead.follow("Withdraw the request")
    lead.sees("Withdrawn", "#request-stage")


def test_what_was_typed_returns_only_to_the_same_kind_of_request_for_the_same_queue(sign_in):
    page, until = sign_in("lead").page, typed_time(days=3)
    ask = f"/clusters/{YARN}/ask/?kind=capacity&queue=root.etl.nightly"
    page.goto(ask)
    page.locator("select[name=queue]").select_option("root.etl.backfill")
    page.get_by_label("Until").fill(until)
    page.reload()
    expect(page.get_by_label("Until")).to_have_value(until)
    for other, queue in ((ask.replace("capacity", "access"), "root.etl.nightly"), (ask[:-8], "root.etl")):
        page.goto(other)
        expect(page.locator("select[name=queue]")).to_have_value(queue)
        expect(page.get_by_label("Until")).to_have_value("")
