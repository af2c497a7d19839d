"""Long names and titles wrap, so that no column is pushed out of view."""

import pytest

from tests.browser.person import ROLLOUT_MS, YARN
from tests.browser.test_every_page import PANELS, UNFOLD
from tests.real.yarn import wait_until

pytestmark = pytest.mark.real

NAME = "customer_success_and_revenue_operations_reporting_emea_" * 2
QUEUE = f"root.analytics.{NAME}"
TITLE = f"https://tickets.example.com/browse/{'OPERATIONS4711' * 11}"
USER = "firstname.middlename.lastname.of.the.platform.team@subsidiary.example.com"
CLUSTER = "production_frankfurt_analytics_and_machine_learning_hadoop_00042"
SPILLED = """() => [...document.querySelectorAll("html, main :is(.scroll, .card, .note, .findings)")]
    .filter((box) => !box.closest("time-chart"))  // A chart's table has no names, and a column for each line.
    .filter((box) => box.scrollWidth > box.clientWidth + 1)
    .map((box) => `${box.ariaLabel || box.id || box.className || "page"}: ${box.scrollWidth - box.clientWidth} px`)"""


@pytest.fixture(scope="module")
def pages(server):
    server.add_user(USER, "--admin")
    with server.api(USER) as api, server.api("approver") as approver:

        def submitted(*edits):
            change = api.post(f"clusters/{YARN}/changes/", json={}).json()["id"]
            api.post(f"changes/{change}/edits/", json={"edits": edits}).raise_for_status()
            return api.post(f"changes/{change}/submit/", json={"title": TITLE, "reason": TITLE}).json()

        added = submitted({"op": "add", "queue": "root.analytics", "name": NAME, "share": "10", "groups": [NAME]})
        approver.post(f"changes/{added['id']}/approve/", json={"checksum": added["checksum"]}).raise_for_status()
        rollout = api.post(f"changes/{added['id']}/rollout/").json()["rollout"]["id"]
        wait_until(lambda: api.get(f"rollouts/{rollout}/").json()["finished"], "the rollout", ROLLOUT_MS / 1000)
        removal = submitted({"op": "remove", "queue": QUEUE})["id"]
        live = api.get(f"clusters/{YARN}/config/").json()
        api.post("clusters/", json={"name": CLUSTER, "content": live["content"]}).raise_for_status()
    tabs = ["access/", "history/", "people/", f"revisions/{live['revision']}/", f"placement/?user={USER}&asks={NAME}"]
    tabs += [f"access/past/?queue={NAME}&date={added['created'][:10]}", f"?change={removal}"]
    tabs += [f"?change=live&queue={QUEUE}&panel={panel}" for panel in PANELS]
    return [
        *("/", "/changes/", "/audit/", "/audit/changes/", "/users/", f"/rollouts/{rollout}/", f"/clusters/{CLUSTER}/"),
        *(f"/changes/{removal}/?tab={tab}" for tab in ("effect", "diff", "activity")),
        f"/changes/{added['id']}/",
        f"/clusters/{YARN}/?change=live&queue=root.analytics&panel=share",
        *(f"/clusters/{YARN}/{tab}" for tab in tabs),
    ]


def test_no_column_is_out_of_view_on_a_laptop_or_a_phone(pages, sign_in):
    page, spilled = sign_in(USER).page, []
    for address in pages:
        assert page.goto(address).ok, address
        page.evaluate(UNFOLD)
        for width in (1400, 1024, 390):
            page.set_viewport_size({"width": width, "height": 900})
            spilled += [f"{address[:70]} at {width}: {each}" for each in page.evaluate(SPILLED)]
    assert not spilled, "\n".join(spilled)
