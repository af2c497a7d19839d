"""Times the pages of a usual and of a large server, as ratios within one run. It fails if a goal is missed.

    python -m tests.benchmarks.pages

Each request goes through Django's whole stack, with no network, in a process that does nothing else. Times are medians
of CPU time. Each edit, review and merge is of a file that the process has not seen before.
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

SCALES = (1, 10)
RUNS = 9
PLAIN = {name: f"/{name}/" for name in ("account", "changes", "inbox", "notifications", "upload")}
"""The pages that show least. The cheapest of them is the baseline."""
LISTS = {"tree": "/clusters/big/?change=live", "history": "/clusters/big/history/", "audit": "/audit/", "fleet": "/"}
WORK = ("edit", "review", "merge")
QUEUE = "root.team0.group0.job0"


def requests():
    from django.test import Client

    from queueadmin.accounts.models import User
    from queueadmin.changes.models import Change

    client = Client(SERVER_NAME="localhost")
    client.force_login(User.objects.get(username="reader"))
    reviews, merges = (iter(Change.objects.filter(title=title)) for title in ("review", "merge"))
    draft, values = Change.objects.get(title="edit"), iter(range(11, 99))
    form = {"op": "set", "typing": "", "queue": QUEUE, "key": draft.reason, "change": draft.pk}
    editor = f"/clusters/big/edit/?queue={QUEUE}"
    return {
        **{name: partial(client.get, url) for name, url in (PLAIN | LISTS).items()},
        "edit": lambda: client.post(editor, {**form, "value": next(values)}, HTTP_HX_REQUEST="true"),
        "review": lambda: client.get(f"/changes/{next(reviews).pk}/"),
        "merge": lambda: client.get(f"/changes/{next(merges).pk}/merge/"),
    }


def seeded(scheduler, scale):
    from tests.benchmarks.seeding import fill

    return fill(scheduler, scale, RUNS + 1)


def measure():
    """The kinds of request take turns, so that a machine whose speed drifts slows them all alike."""
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    import queueadmin.wsgi  # noqa: F401

    asked, counts = requests(), {}
    for name, request in asked.items():
        with CaptureQueriesContext(connection) as queries:
            timed(request)
        counts[name] = len(queries)
    rounds = [{name: timed(request) for name, request in asked.items()} for _ in range(RUNS)]
    times = {name: statistics.median(each[name] for each in rounds) for name in asked}
    return {"ms": times, "queries": counts, "memory": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024}


def timed(request):
    start = time.process_time()
    response = request()
    assert response.status_code == 200, response
    return 1000 * (time.process_time() - start)


def in_own_process(home, *arguments):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("QUEUEADMIN_", "DATABASE_"))}
    environment = {**inherited, "QUEUEADMIN_HOME": home, "DJANGO_SETTINGS_MODULE": "queueadmin.settings"}
    command = [sys.executable, "-m", "tests.benchmarks.pages", *arguments]
    return json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout)


def outcomes(usual, large):
    """A line for each goal, and whether it is met."""
    cheapest = min(PLAIN, key=usual["ms"].get)
    base = usual["ms"][cheapest]
    yield f"baseline {base:.1f} ms ({cheapest})", True
    for name in (*LISTS, *WORK):
        small, big, queries = usual["ms"][name], large["ms"][name], (usual["queries"][name], large["queries"][name])
        goal, growth = (10, 2) if name in LISTS else (25, 12)
        yield (
            f"{name:8} usual {small:4.0f} ms, {small / base:4.1f} times the baseline (goal {goal}); "
            f"large {big:5.0f} ms, {big / small:4.1f} times usual (goal {growth}); "
            f"queries {queries[0]} and {queries[1]}",
            small <= goal * base and big <= growth * small and (name in WORK or queries[0] == queries[1]),
        )
    yield (
        f"memory   {usual['memory']:.0f} MB (goal 200) and {large['memory']:.0f} MB (goal 500)",
        usual["memory"] <= 200 and large["memory"] <= 500,
    )
    yield (
        f"stored   {usual['stored']:.1%} and {large['stored']:.1%} of the raw bytes (goal 5%)",
        max(usual["stored"], large["stored"]) <= 0.05,
    )


def at_scale(scheduler, scale):
    with tempfile.TemporaryDirectory() as home:
        return in_own_process(home, f"--scheduler={scheduler}", f"--seed={scale}") | in_own_process(home, "--measure")


@click.command(help=__doc__)
@click.option(
    "--scheduler", "schedulers", type=click.Choice(["yarn", "yunikorn"]), multiple=True, help="Default: both."
)
@click.option("--seed", type=int, hidden=True)
@click.option("--measure", "measuring", is_flag=True, hidden=True)
def main(schedulers, seed, measuring):
    if seed or measuring:
        from queueadmin.cli.server import database

        with database():
            click.echo(json.dumps(measure() if measuring else seeded(*schedulers, seed)))
        return
    missed = 0
    for scheduler in schedulers or ("yarn", "yunikorn"):
        click.echo(scheduler)
        for line, met in outcomes(*(at_scale(scheduler, scale) for scale in SCALES)):
            click.echo(f"  {line}{'' if met else '  MISSED'}")
            missed += not met
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
