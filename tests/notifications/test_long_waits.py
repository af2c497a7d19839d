from functools import partial

import pytest

from queueadmin.audit.models import Act, Event
from queueadmin.clusters.models import Cluster
from queueadmin.notifications import long_waits
from queueadmin.notifications.message import compose
from queueadmin.notifications.topics import recipients
from tests.workloads.usage.workload import Polls

NIGHTLY, HOURLY = "root.etl.nightly", "root.etl.hourly"


@pytest.fixture
def polls(prod, monkeypatch, settings):
    prod.set_policy(waiting_minutes=25)
    return Polls(prod, monkeypatch, settings)


@pytest.fixture
def run(polls):
    return partial(polls.run, then=long_waits.sweep)


def events():
    return list(Event.objects.filter(action=Act.QUEUE_WAITING).order_by("number"))


def test_each_spell_is_reported_once(run):
    run(3, "root.ml")
    assert events() == []
    run(5, "root.ml")
    assert [event.details["queues"] for event in events()] == [["root.ml"]]
    run(1)
    run(3, "root.ml")
    assert len(events()) == 1
    run(1, "root.ml")
    assert len(events()) == 2


def test_a_gap_is_not_waiting_and_does_not_end_a_spell(polls, run):
    run(2, "root.ml")
    polls.skip(4)
    run(3, "root.ml")
    assert events() == []
    run(1, "root.ml")
    long_waits.sweep()  # By the real clock, the last poll is overdue.
    polls.skip(4)
    run(4, "root.ml")
    assert len(events()) == 1


def test_a_worker_that_read_before_another_one_reported_adds_nothing(polls, prod):
    polls.left = 4
    polls.run(4, "root.ml")
    first, second = (Cluster.objects.select_related("long_waits").get() for _ in range(2))
    long_waits.check(first)
    long_waits.check(second)
    assert len(events()) == 1


def test_owners_get_one_message_with_the_cause_and_operators_get_the_rest(run, prod, switch_on, people):
    owners = [{"queue": "root.etl", "users": ["viewer"]}, {"queue": "root.legacy", "groups": ["nobody is in it"]}]
    prod.set_policy(owners=owners)
    run(4, NIGHTLY, HOURLY, "root.ml", "root.legacy")
    sent = {tuple(event.details["queues"]): event for event in events()}
    assert {queues: [user.username for user in recipients(event)] for queues, event in sent.items()} == {
        (HOURLY, NIGHTLY): ["viewer"],
        ("root.ml",): ["operator"],
        ("root.legacy",): ["operator"],
    }
    one, two = (compose("id", sent[queues]) for queues in (("root.legacy",), (HOURLY, NIGHTLY)))
    assert one.link.startswith("https://queues.example.com/clusters/prod/usage/queue/?queue=root.legacy&from=")
    assert "/prod/usage/?from=" in two.link
    assert "root.legacy for 30 min" in one.quoted[0]
    assert "not known" not in one.quoted[0]


def test_an_admin_turns_it_off(run, api):
    policy = "/api/v1/clusters/prod/policy/"
    assert api("admin").patch(policy, {"waiting_minutes": -1}, format="json").status_code == 400
    assert api("admin").patch(policy, {"waiting_minutes": 0}, format="json").json()["waiting_minutes"] == 0
    run(4, "root.ml")
    assert events() == []
