import csv
import io
import json
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from queueadmin.audit.models import Act, Event
from queueadmin.clusters.actions.upload import upload_cluster
from queueadmin.core.document import QueueId
from queueadmin.core.workloads.recording import Period
from queueadmin.showback.prices import cost_of, prices_of
from queueadmin.workloads import queries
from tests.workloads.usage.workload import DAY, HOUR, job, midnight, store

URL = "/api/v1/clusters/prod/usage/"
START = midnight(3)
FORMULA = "=cmd|' /c calc'!A0"


def day(number):
    return datetime.fromtimestamp(START + number * DAY, UTC).date().isoformat()


@pytest.fixture
def cluster(prod):
    """1,024 GB in all. Ten hours were recorded, around a gap of two."""
    jobs = [
        job("root.etl.nightly", START, 2 * HOUR, 100, user="ann"),
        job("root.etl.hourly", START, HOUR, 10, user="bob"),
        job("root.etl", START + HOUR, HOUR, 1, user="bob"),
        job("root.etl.retired", START, HOUR, 7, user=FORMULA),
        job("root.ml", START, 1200, 1, user="cem"),
    ]
    store(prod.cluster, jobs, START, START + 12 * HOUR, gaps=[(START + 5 * HOUR, START + 7 * HOUR)])
    owners = {"root.etl": ["editor", "viewer"], "root.etl.hourly": ["approver"], "root.ml": ["viewer", "editor"]}
    prod.set_policy(owners=[{"queue": queue, "users": users} for queue, users in owners.items()])
    return prod.cluster


def report(client, by, first=0, last=0):
    answer = client.get(f"{URL}showback/", {"by": by, "from": day(first), "to": day(last)}).json()
    return answer, {row["name"]: row for row in answer["rows"]}


def set_prices(client, currency="EUR", **per_hour):
    return client.put(f"{URL}prices/", {"currency": currency, "per_hour": per_hour}, format="json")


def test_nothing_is_counted_twice_and_all_three_views_have_one_total(cluster, api):
    admin = api("admin")
    set_prices(admin, memory="0.0333", vcore="0.07")
    (whole, queues), (_, owners), (_, users) = (report(admin, by) for by in ("queue", "owner", "user"))
    assert {name: row["used"].get("memory") for name, row in queues.items()} == {
        "root.etl.nightly": "200.00",
        "root.etl.hourly": "10.00",
        "root.etl.retired": "7.00",
        "root.etl": "1.00",
        "root.ml": "0.33",
        "root.analytics": None,
        "root.legacy": None,
    }
    assert [name for name, row in queues.items() if row["removed"]] == ["root.etl.retired"]
    assert queues["root.etl"]["guaranteed"] == {}
    assert float(whole["total"]["guaranteed"]["memory"]) == pytest.approx(10 * 1024, abs=0.1)
    assert queues["root.etl.nightly"]["used_cost"] == "10.16"  # 200 GB-hours and 50 core-hours
    used = {name: row["used"].get("memory") for name, row in owners.items()}
    assert used == {"editor, viewer": "208.33", "approver": "10.00", "": None}
    assert users["bob"]["used"]["memory"] == "11.00"
    for rows in (queues, owners, users):
        assert sum(Decimal(row["used"].get("memory", 0)) for row in rows.values()) == Decimal("218.33")
        assert str(sum(Decimal(row["used_cost"]) for row in rows.values())) == whole["total"]["used_cost"]
    assert (len(whole["gaps"]), whole["gap_seconds"]) == (2, 14 * HOUR)
    etl = queries.total(cluster, QueueId("", "root.etl"), Period(START, START + DAY))
    assert str(cost_of(prices_of(cluster), etl)) == "11.07 EUR"


def test_an_hour_that_holds_midnight_counts_on_one_day_only(prod, api):
    store(prod.cluster, [job("root.ml", START + 17 * HOUR, 3 * HOUR, 10)], START, START + DAY)
    prod.set_policy(time_zone="Asia/Kolkata")
    days = [report(api("viewer"), "user", number, number)[0]["total"]["used"]["memory"] for number in (0, 1)]
    assert sum(map(Decimal, days)) == 30


def test_a_users_name_stays_text_in_the_spreadsheet(cluster, api):
    answer = api("viewer").get(f"{URL}showback/csv/", {"by": "user", "from": day(0)}, HTTP_ACCEPT="text/csv")
    rows = list(csv.DictReader(io.StringIO(answer.content.decode("utf-8-sig"))))
    assert [(row["user"], row["used GB-hours"]) for row in rows] == [
        ("ann", "200.00"),
        ("bob", "11.00"),
        (f"'{FORMULA}", "7.00"),
        ("cem", "0.33"),
    ]


def test_prices_are_exact_checked_and_audited(prod, api):
    admin = api("admin")
    assert set_prices(admin, memory="0.00000001").json() == {"currency": "EUR", "per_hour": {"memory": "0.00000001"}}
    for wrong in ("-1", "0,5", "NaN", "1e999", "0.000000001"):
        assert "is not a price for memory" in set_prices(admin, memory=wrong).json()["detail"]
    assert "Give a currency" in set_prices(admin, "", memory="1").json()["detail"]
    assert set_prices(api("operator"), memory="1").status_code == 403
    assert set_prices(admin, memory="").json()["per_hour"] == {}
    events = Event.objects.filter(action=Act.PRICES_SET).order_by("number")
    assert [each.summary for each in events] == ["0.00000001 EUR per GB-hour", "No prices"]


@pytest.mark.parametrize("by", ["queue", "owner", "user"])
def test_the_page_shows_the_total(cluster, editor, by):
    page = editor.get("/clusters/prod/usage/showback/", {"by": by}).content.decode()
    assert "<td>218.33</td>" in page
    assert "Save prices" not in page


def test_a_guarantee_counts_once_below_a_parent_that_has_none(people, api):
    leaf = {"name": "c", "resources": {"guaranteed": {"memory": "60Gi"}}}
    top = {"name": "a", "resources": {"guaranteed": {"memory": "100Gi"}}, "queues": [{"name": "b", "queues": [leaf]}]}
    config = {"partitions": [{"name": "default", "queues": [{"name": "root", "queues": [top]}]}]}
    cluster = upload_cluster("prod", json.dumps(config).encode(), by=people["admin"])
    store(cluster, [job("root.a.b.c", START, HOUR, 1, partition="default")], START, START + 2 * HOUR)
    rows = report(api("admin"), "queue")[1]
    assert {name: row["guaranteed"]["memory"] for name, row in rows.items()} == {
        "root.a": "80.00",
        "root.a.b.c": "120.00",
    }
