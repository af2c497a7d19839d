"""Times the pages of a usual and of a large server, as ratios within one run. It fails if a goal is missed.

    python -m tests.benchmarks.pages

Each request goes through Django's whole stack, with no network, in a process that does nothing else. Times are medians
of CPU time. Each edit, review and merge is of a file that the process has not seen before.
"""

import os
import resource
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from itertools import product
from multiprocessing import get_context
from statistics import median

import click

from queueadmin.cli.server import database

RUNS = 9
PLAIN = {name: f"/{name}/" for name in ("account", "changes", "inbox", "notifications", "upload")}
"""The pages that show least. The cheapest of them is the baseline."""
LISTS = {"tree": "/clusters/big/?change=live", "history": "/clusters/big/history/", "audit": "/audit/", "fleet": "/"}
WORK = ("edit", "review", "merge")
NAMES = (*PLAIN, *LISTS, *WORK)
QUEUE = "root.team0.group0.job0"


@cache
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


def timed(name):
    request = requests()[name]
    start = time.process_time()
    response = request()
    assert response.status_code == 200, response
    return 1000 * (time.process_time() - start)


def queries_of(name):
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    requests()
    with CaptureQueriesContext(connection) as queries:
        timed(name)
    return len(queries)


def peak_memory():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def start_in(home):
    for name in [name for name in os.environ if name.startswith(("QUEUEADMIN_", "DATABASE_"))]:
        del os.environ[name]
    os.environ.update(QUEUEADMIN_HOME=home, DJANGO_SETTINGS_MODULE="queueadmin.settings")
    with database():
        import queueadmin.wsgi  # noqa: F401


@contextmanager
def own_process(home):
    """Yields a function that makes a call in that process, and waits for its result."""
    with ProcessPoolExecutor(1, get_context("spawn"), start_in, (home,)) as pool:
        yield lambda *call: pool.submit(*call).result()


@contextmanager
def server(scheduler, scale):
    with tempfile.TemporaryDirectory() as home:
        with own_process(home) as run:
            figures = run(seeded, scheduler, scale)
        with own_process(home) as run:
            figures["queries"] = {name: run(queries_of, name) for name in NAMES}
            yield run, figures


def measure(scheduler):
    """The two sizes take turns at every request, so that a machine whose speed drifts slows both alike."""
    with server(scheduler, 1) as usual, server(scheduler, 10) as large:
        times = defaultdict(list)
        for _, name, (run, _) in product(range(RUNS), NAMES, (usual, large)):
            times[run, name].append(run(timed, name))
        return [
            {**figures, "ms": {name: median(times[run, name]) for name in NAMES}, "memory": run(peak_memory)}
            for run, figures in (usual, large)
        ]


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


@click.command(help=__doc__)
@click.option(
    "--scheduler", "schedulers", type=click.Choice(["yarn", "yunikorn"]), multiple=True, help="Default: both."
)
def main(schedulers):
    missed = 0
    for scheduler in schedulers or ("yarn", "yunikorn"):
        click.echo(scheduler)
        for line, met in outcomes(*measure(scheduler)):
            click.echo(f"  {line}{'' if met else '  MISSED'}")
            missed += not met
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
