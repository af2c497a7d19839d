"""What a team lead and an operator see and are sent."""

import pytest

from queueadmin.audit.models import Event
from queueadmin.demo.seed import FILES
from queueadmin.notifications.message import compose
from queueadmin.notifications.topics import RULES, recipients
from queueadmin.requests.models import Request
from queueadmin.showback.actions.set_prices import set_prices
from tests.requests.steps import adjusted, asked, followed, started
from tests.workloads.polls import Polls, job


def test_my_queues_are_those_that_i_or_my_groups_own_and_those_in_which_my_jobs_ran(prod, people, api, client):
    client.force_login(people["viewer"])
    assert "You own no queue here" in client.get("/my-queues/").text
    people["viewer"].directory_groups = ["science"]
    people["viewer"].save()
    prod.set_policy(owners=[{"queue": "root.ml", "groups": ["science"]}, {"queue": "root.legacy", "users": ["editor"]}])
    set_prices(prod.cluster_id, "EUR", {"memory": "0.5"}, by=people["admin"])
    polls = Polls(prod)
    polls(0)
    polls(
        30,
        job("a", "root.etl.hourly", "viewer", submitted=5, started=10, held=8, gb_seconds=7200),
        job("b", "root.analytics"),
    )
    found = {each["queue"]: each for each in api("viewer").get("/api/v1/my-queues/").json()}
    assert {queue: each["owned"] for queue, each in found.items()} == {"root.etl.hourly": False, "root.ml": True}
    assert found["root.ml"]["share"].startswith("It can count on 204.8 GB of memory.")
    assert found["root.etl.hourly"]["waits"].startswith("1 job started")
    assert found["root.etl.hourly"]["cost"].startswith("What it used cost 1.00 EUR.")
    assert "root.etl.hourly" in (page := client.get("/my-queues/").text)
    assert "Recorded for only" in page
    assert api("outsider").get("/api/v1/my-queues/").json() == []


def test_a_new_queue_on_yunikorn_through_the_api(simulate, api):
    prod = simulate((FILES / "queues.yaml").read_bytes(), "yunikorn", filename="queues.yaml")
    wish = {"kind": "queue", "queue": "root", "name": "lab", "amount": "40 GB", "groups": ["lab"], "reason": "New team"}
    made = api("viewer").post("/api/v1/clusters/prod/requests/", wish, format="json").json()
    assert (made["stage"], made["title"]) == ("in_review", "A new queue root.lab with 40 GB of memory")
    url = f"/api/v1/requests/{made['id']}/"
    api("operator").post(f"{url}adjust/", {"comment": "Shorter", "name": "ml"}, format="json")
    request = Request.objects.get()
    prod.approve(request.change)
    started(prod, request)
    assert api("viewer").get(url).json()["stage"] == "done"
    (mine,) = api("viewer").get("/api/v1/my-queues/").json()
    assert (mine["queue"], mine["owned"], mine["asked_for"]) == ("root.ml", False, True)
    assert (prod.value("root.ml", "resources.guaranteed.memory"), prod.value("root.ml", "submitacl")) == (
        "40Gi",
        " lab",
    )
    again = api("viewer").post("/api/v1/clusters/prod/requests/", wish | {"kind": "access", "queue": "root.ml"}, "json")
    assert (again.status_code, "already open" in again.json()["detail"]) == (422, True)


@pytest.mark.slow
def test_the_requester_is_sent_the_news_of_the_request_and_none_of_its_change(prod, people, settings):
    settings.PUBLIC_URL = "https://queues.example.com"
    for name, user in people.items():
        user.email = f"{name}@example.com"
        user.save()
    request = adjusted(prod, asked(prod), amount="50 GB")
    prod.approve(request.change)
    started(prod, followed(request))
    events = Event.objects.filter(action__in=RULES, change=request.change_id).order_by("number")
    sent = [compose("1", event) for event in events if people["viewer"] in recipients(event)]
    assert [each.event.action for each in sent] == ["request.adjusted", "request.waits", "request.updated"]
    assert {each.link for each in sent} == {f"https://queues.example.com/requests/{request.pk}/"}
    assert (sent[0].quoted[-1], sent[-1].quoted) == ("It fits better", ["It is in effect."])
    assert recipients(events.get(action="request.made")) == [people["operator"]]


def test_an_operators_inbox_lists_open_requests_with_their_text_as_text(prod, people, client):
    request = asked(prod, reason="<script>alert(1)</script>")
    client.force_login(people["operator"])
    assert request.get_absolute_url() in client.get("/inbox/").text
    assert "&lt;script&gt;alert" in client.get(request.get_absolute_url()).text
    assert "viewer asked for this" in client.get(request.change.get_absolute_url()).text
    client.force_login(people["editor"])
    assert request.get_absolute_url() not in client.get("/inbox/").text
