"""Some weeks of work on the demo's YARN cluster, in place of whatever the demo has recorded."""

import random
from datetime import UTC, datetime

from django.apps import apps
from django.db import transaction

from queueadmin import clock
from queueadmin.clusters.models import Cluster
from queueadmin.core.workloads.recording import Outcome, RecordedApplication
from tests.browser.person import YARN
from tests.workloads.usage.workload import DAY, HOUR, job, midnight, store

POLL, DAYS = 900, 14
GAP = midnight(3) + 2 * HOUR, midnight(3) + 9 * HOUR


def jobs_of(day):
    chance, weekday = random.Random(day // DAY % 100), datetime.fromtimestamp(day, UTC).weekday() < 5

    def some(count, queue, users, hours, gb, **more):
        for _ in range(count):
            start, size = day + chance.triangular(*hours) * HOUR // POLL * POLL, chance.randint(gb // 2, gb)
            user, length, wait = chance.choice(users), chance.randint(3, 9) * POLL, chance.expovariate(1 / 40)
            yield job(queue, start, length, size, user=user, poll=POLL - wait, **{"wait": wait, **more})

    analysts = ["analyst1", "analyst1", "analyst1", "analyst2", "analyst2", "analyst3", "analyst4"]
    yield from some(24 if weekday else 3, "root.analytics.adhoc", analysts, (8, 18), 300)
    yield from some(3 if weekday else 0, "root.analytics.adhoc", analysts[:1], (10, 15), 700, asks=900)
    yield from some(20, "root.analytics.bi", ["dashboards"], (0, 22), 160)
    yield from some(4, "root.analytics.reports", ["reporting"], (5, 9), 150)
    yield from some(12, "root.etl.nightly", ["nightly-etl"], (0, 5), 520)
    yield from some(5, "root.ml", ["trainer1", "trainer2"], (12, 22), 900, preempted_containers=chance.randrange(5))
    yield from some(1, "root.ml", ["trainer1"], (14, 18), 400, asks=500)
    yield from some(1, "root.experiments", ["engineer1"], (9, 17), 50)
    rejected = {"user": "analyst4", "queue": "root.analytics.adhoc", "outcome": Outcome.REJECTED}
    yield RecordedApplication(id=f"rejected-{day}", submitted=day + 11 * HOUR, finished=day + 11 * HOUR, **rejected)


@transaction.atomic
def fill(days=DAYS):
    cluster, now = Cluster.objects.get(name=YARN), clock.now().timestamp()
    for model in apps.get_app_config("workloads").get_models():
        model.objects.filter(cluster=cluster).delete()
    jobs = [each for ago in range(days + 1) for each in jobs_of(midnight(ago)) if each.finished < now]
    store(cluster, jobs, midnight(days), now, gaps=[GAP], poll=POLL)
