"""Times the pages of a usual and of a large server, as ratios within one run.

    python -m tests.benchmarks.pages

Each request goes through Django's whole stack in a process of its own, with no network. Times are CPU times, so other
work on the machine matters little. Each review and merge is of a file that the process has not seen before.
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial

import click

SIZES = {"usual": 1, "large": 10}
RUNS = 7
LISTS = ("tree", "history", "audit", "fleet")
WORK = ("edit", "review", "merge")
QUEUE = "root.team0.group0.job0"


def measure():
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    from queueadmin.accounts.models import User
    from queueadmin.changes.models import Change

    client = Client(SERVER_NAME="localhost")
    client.force_login(User.objects.get(username="reader"))
    reviews, merges = (iter(Change.objects.filter(title=title)) for title in ("review", "merge"))
    draft = Change.objects.get(title="edit")
    factors = iter(range(3, 99))

    def edit():
        form = {"op": "set", "typing": "", "queue": QUEUE, "key": "user-limit-factor", "value": next(factors)}
        return client.post(f"/clusters/big/edit/?queue={QUEUE}", {**form, "change": draft.pk}, HTTP_HX_REQUEST="true")

    urls = {"baseline": "/account/", "tree": "/clusters/big/?change=live", "history": "/clusters/big/history/"}
    requests = {name: partial(client.get, url) for name, url in (urls | {"audit": "/audit/", "fleet": "/"}).items()}
    requests |= {
        "edit": edit,
        "review": lambda: client.get(f"/changes/{next(reviews).pk}/"),
        "merge": lambda: client.get(f"/changes/{next(merges).pk}/merge/"),
    }
    figures = {}
    for name, request in requests.items():
        with CaptureQueriesContext(connection) as queries:
            assert request().status_code == 200, name
        count = len(queries)
        figures[name] = {"ms": statistics.median(timed(request) for _ in range(RUNS)), "queries": count}
    return figures | {"memory": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024}


def timed(request):
    start = time.process_time()
    assert request().status_code == 200
    return 1000 * (time.process_time() - start)


def in_own_process(home, *arguments):
    environment = {**os.environ, "QUEUEADMIN_HOME": home, "DJANGO_SETTINGS_MODULE": "queueadmin.settings"}
    command = [sys.executable, "-m", "tests.benchmarks.pages", *arguments]
    return json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout)


def report(usual, large):
    base = usual["baseline"]["ms"]
    click.echo(f"Baseline: {base:.1f} ms")
    for name in (*LISTS, *WORK):
        small, big = usual[name], large[name]
        goals = (10, 2) if name in LISTS else (25, 12)
        click.echo(
            f"{name:8} usual {small['ms']:6.0f} ms, {small['ms'] / base:5.1f} times the baseline (goal {goals[0]}); "
            f"large {big['ms']:6.0f} ms, {big['ms'] / small['ms']:5.1f} times usual (goal {goals[1]}); "
            f"queries {small['queries']} and {big['queries']}"
        )
    click.echo(f"Memory: {usual['memory']:.0f} MB (goal 200) and {large['memory']:.0f} MB (goal 500)")
    click.echo(f"Stored: {usual['stored']:.1%} and {large['stored']:.1%} of the raw bytes (goal 5%)")


@click.command()
@click.option("--seed", type=int, hidden=True)
@click.option("--measure", "measuring", is_flag=True, hidden=True)
def main(seed, measuring):
    if seed or measuring:
        from queueadmin.cli.server import database

        with database():
            from tests.benchmarks.seeding import fill

            click.echo(json.dumps(measure() if measuring else fill(seed, RUNS + 1)))
        return
    figures = []
    for scale in SIZES.values():
        with tempfile.TemporaryDirectory() as home:
            figures.append(in_own_process(home, f"--seed={scale}") | in_own_process(home, "--measure"))
    report(*figures)


if __name__ == "__main__":
    main()
