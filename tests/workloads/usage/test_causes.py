"""Why applications waited, on the pages and in the API."""

import html
import re

import pytest

from tests.shortcuts import put
from tests.workloads.usage.workload import DAY, HOUR, Polls, job, midnight, store

API, PAGE = "/api/v1/clusters/prod/usage/causes/", "/clusters/prod/usage/queue/?queue="


@pytest.fixture
def page(client, people):
    client.force_login(people["editor"])
    return lambda address: client.get(address).text


@pytest.fixture
def starved(prod):
    """One user is above the user limit of root.etl.nightly, and lacks half of what they want for ten hours."""
    start = midnight(2)
    jobs = [
        job("root.etl.nightly", start, 10 * HOUR, 500, asks=500, user="<b>bo</b>"),
        job("root.gone", start, HOUR, 1, asks=1),
    ]
    store(prod.cluster, jobs, start, start + DAY)


def test_the_api_splits_the_waiting_of_a_queue_and_of_its_parents(starved, api):
    client = api("viewer")
    leaf, root, quiet = (client.get(API, {"queue": each}).json() for each in ("root.etl.nightly", "root", "root.ml"))
    (cause,) = leaf["causes"]
    assert (cause["code"], cause["setting"], cause["users"]) == ("user-limit", "user-limit-factor", ["<b>bo</b>"])
    assert leaf["waiting_seconds"] == pytest.approx(5 * HOUR)
    assert [each["code"] for each in root["causes"]] == ["user-limit", "unknown"]
    assert (quiet["causes"], quiet["now"]) == ([], [])
    assert client.get(API, {"queue": "root.none"}).status_code == 404


def test_a_cause_links_to_its_setting_which_is_unfolded(starved, page):
    shown = page(f"{PAGE}root.etl")
    assert "This held back user &lt;b&gt;bo&lt;/b&gt;." in shown
    address, field = re.search(r'href="([^"#]+)#(\w+)">\w+ user-limit-factor', shown).groups()
    assert "queue=root.etl.nightly" in address
    before = page(html.unescape(address)).partition(f'id="{field}"')[0]
    assert before.rpartition("<details")[2].startswith(' class="group" open>')


def test_a_link_can_lead_to_a_setting_of_a_template_that_is_not_set(prod, page):
    key = "leaf-queue-template.user-limit-factor"
    assert f'title="{key}"' in page(f"/clusters/prod/?queue=root.etl&key={key}")
    assert 'title="made-up"' not in page("/clusters/prod/?queue=root.etl&key=made-up")


def test_the_panel_and_the_api_say_why_applications_wait_now(prod, page, api, monkeypatch, settings):
    prod.edit_outside(put("root.ml", "maximum-capacity", "0.1"))
    prod.poll()
    Polls(prod, monkeypatch, settings, count=2).run(2, "root.ml")
    assert "root.ml was at its ceiling" in page("/clusters/prod/?queue=root")
    assert "panel-waiting" not in page("/clusters/prod/?queue=root.etl")
    assert [each["code"] for each in api("viewer").get(API, {"queue": "root.ml"}).json()["now"]] == ["ceiling"]
