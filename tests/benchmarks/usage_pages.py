"""Times the Usage pages against the cheapest page, with a short and a ten times longer history.

    python -m tests.benchmarks.usage_pages [--queues 500] [--database postgresql]

Times are medians of CPU time, as in tests.benchmarks.pages. A process keeps the figures of finished hours until the
next hour ends, so the first request after that is given too. It fails if a goal is missed.
"""

import random
import sys
from functools import cache
from statistics import median

import click

from tests.benchmarks.pages import PLAIN, QUEUE, filled, milliseconds

RUNS = 7
SHORT, LONG = 7, 70
"""Days of history."""
GOAL, GROWTH = 10, 1.25
PAGES = {
    "table": "/clusters/big/usage/",
    "table, by unused": "/clusters/big/usage/?sort=unused",
    "queue": f"/clusters/big/usage/queue/?queue={QUEUE}",
    "root": "/clusters/big/usage/queue/?queue=root",
}
LONG_PERIODS = {
    f"{name}, a {period}": f"{PAGES[name]}{join}period={period}"
    for name, join in (("table", "?"), ("queue", "&"))
    for period in ("month", "year")
}
"""These show more of a longer history, so only the first goal applies."""


def seeded(queues, days):
    """In each hour, a tenth of the leaves get an application, and a third of those wait."""
    from django.db import transaction

    from queueadmin import clock
    from queueadmin.accounts.models import User
    from queueadmin.clusters.models import Cluster, Grant
    from queueadmin.clusters.polling.poll import poll
    from queueadmin.core.workloads.figures.history import hours_of
    from queueadmin.core.workloads.recording import Period, Recording
    from queueadmin.workloads.now import recorder_of
    from queueadmin.workloads.record import as_time, loaded_config, record
    from queueadmin.workloads.storage.writing import Write
    from tests.benchmarks.seeding import KINDS, _connect
    from tests.workloads.usage.workload import DAY, HOUR, job, store

    with transaction.atomic():
        _connect({"big": ("yarn", KINDS["yarn"].big_config(queues))})
        poll(Cluster.objects.get().pk)
        cluster, now = Cluster.objects.get(), clock.now().timestamp()
        Grant.objects.create(cluster=cluster, user=User.objects.create(username="reader"), role="admin")
        config = loaded_config(cluster)
        leaves = [queue.path for queue in config.document.queues if queue.path and config.is_leaf(queue)]
        chance, start = random.Random(1), now - DAY
        jobs = [
            job(queue, start + hour * HOUR, 2 * HOUR, chance.randint(1, 20), asks=chance.choice((0, 0, 9)), user=user)
            for hour in range(22)
            for queue in (QUEUE, *chance.sample(leaves, len(leaves) // 10))
            for user in [f"user{chance.randrange(30)}"]
        ]
        store(cluster, jobs, start, now, poll=HOUR)
        # Each earlier day is like the last, which saves working out its causes again.
        day = hours_of(Recording(applications=jobs, period=Period(start, now), poll_seconds=HOUR), config)
        write = Write(recorder_of(cluster))
        write.close_hours({hour - 24 * ago: day[hour] for ago in range(1, days) for hour in sorted(day)[:24]})
        write.fields["began"] = as_time(now - days * DAY)
        assert write.store()
        record(cluster.pk)


@cache
def client():
    from django.test import Client

    from queueadmin.accounts.models import User

    made = Client(SERVER_NAME="localhost")
    made.force_login(User.objects.get())
    return made


def timed(url, new_hour=False):
    from queueadmin.workloads.models import Recorder

    if new_hour:
        Recorder.objects.update(edition=str(random.random()))
    get, start = client().get, milliseconds()
    assert get(url).status_code == 200
    return milliseconds() - start


def outcomes(vendor, queues):
    with filled(vendor, seeded, queues, SHORT) as (short, _), filled(vendor, seeded, queues, LONG) as (long, _):

        def medians(url):
            return [*map(median, zip(*((short(timed, url), long(timed, url)) for _ in range(RUNS)), strict=True))]

        base = min(median(short(timed, url) for _ in range(RUNS)) for url in PLAIN.values())
        yield f"baseline {base:.1f} ms; {queues:,} queues, with {SHORT} and with {LONG} days", True
        for name, url in (PAGES | LONG_PERIODS).items():
            before, after = medians(url)
            yield (
                f"{name:18} {before:4.0f} ms, then {after:4.0f} ms: {after / base:4.1f} times the baseline; "
                f"after a new hour {long(timed, url, True):4.0f} ms",
                max(before, after) <= GOAL * base and (name in LONG_PERIODS or after <= GROWTH * before),
            )


@click.command(help=__doc__)
@click.option("--queues", type=click.IntRange(500), default=500)
@click.option("--database", "vendor", type=click.Choice(["sqlite", "postgresql"]), default="sqlite")
def main(queues, vendor):
    missed = 0
    for line, met in outcomes(vendor, queues):
        click.echo(f"{line}{'' if met else '  MISSED'}")
        missed += not met
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
