"""Many clients edit, approve and roll out on the same few clusters. Exits 1 if anything is lost or fails.

python -m tests.benchmarks.load
"""

import json
import os
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import click
import httpx2

from tests.benchmarks.load_checks import listed, look, problems
from tests.benchmarks.load_clients import Balancer, Ledger, team
from tests.benchmarks.load_configs import CLUSTERS
from tests.benchmarks.load_site import SeveralMachines, Site
from tests.real.yarn import wait_until

SITES = {"sqlite": Site, "postgresql": SeveralMachines}
SETTLE_SECONDS = 60
"""Longer than a killed worker's turn can last."""
SHOWN_PROBLEMS = 30


def press(site, ledger, seconds):
    """No client keeps its connection, so that a killed server can be told from one that closed an idle one."""
    stop, limits = threading.Event(), httpx2.Limits(max_connections=None, max_keepalive_connections=0)

    def work(client):
        while not stop.is_set():
            client.step()

    with (
        httpx2.Client(trust_env=False, timeout=120, limits=limits) as http,
        ThreadPoolExecutor(len(site.people)) as pool,
    ):
        clients = team(Balancer(http, site.urls.values(), ledger), site.people)
        end, running = time.monotonic() + seconds, pool.map(work, clients)
        try:
            time.sleep(seconds / 2)
            click.echo(f"Killed halfway: {site.halfway()}.")
            time.sleep(max(0, end - time.monotonic()))
        finally:
            stop.set()
        list(running)


def settle(site):
    with suppress(TimeoutError):  # The checks name what is stuck.
        wait_until(lambda: not list(listed(site.api, "changes/", state="rolling_out")), "rollouts", SETTLE_SECONDS)


def kind_of(answer):
    if answer.status not in (409, 412):
        return f"{answer.status or 'no answer'}"
    body = json.loads(answer.problem)
    codes = [blocker["code"] for blocker in body.get("blockers", [])]
    return f"{answer.status} {answer.route}: {', '.join(codes) or 'live has moved'}"


def timing(name, seconds):
    ordered = sorted(seconds)
    figures = (statistics.median(ordered), ordered[int(0.95 * len(ordered))], ordered[-1])
    return f"{name:40}{len(ordered):7}" + "".join(f"{each:9.2f}" for each in figures)


def report(ledger, found, seconds):
    by_route = defaultdict(list)
    for answer in ledger.answers:
        if answer.status:
            by_route[answer.route].append(answer.seconds)
            by_route["all requests"].append(answer.seconds)
    for rollout in (each for each in found.rollouts if each["finished"]):
        started, finished = (datetime.fromisoformat(rollout[each]) for each in ("started", "finished"))
        by_route["rollouts, from start to end"].append((finished - started).total_seconds())
    yield f"{'Seconds':40}{'count':>7}{'median':>9}{'95%':>9}{'most':>9}"
    yield from (timing(*each) for each in sorted(by_route.items()))
    live = Counter(change["cluster"] for change in found.changes.values() if change["state"] == "live")
    yield f"Requests a second: {len(by_route['all requests']) / seconds:.1f}"
    yield f"Changes: {len(found.changes)} opened, {live.total()} live ({counts(live)})"
    yield f"Merges: {len(ledger.merges)}, of which {sum(map(bool, ledger.merges))} had a conflict"
    yield f"Acknowledged: {counts(Counter(kind for kind, *_ in ledger.acknowledged))}"
    yield "Refused or cut off:"
    refusals = Counter(kind_of(answer) for answer in ledger.answers if answer.problem)
    yield from (f"{count:7}  {kind}" for kind, count in refusals.most_common())
    yield f"Audit: {found.verification[1]}"


def counts(counter):
    return ", ".join(f"{name} {count}" for name, count in sorted(counter.items()))


def run(database, clients, seconds):
    click.echo(f"\n{database}: {clients} clients on {len(CLUSTERS)} clusters for {seconds} s, {os.cpu_count()} cores")
    names, ledger = [f"user{number + 1}" for number in range(clients)], Ledger()
    with tempfile.TemporaryDirectory() as folder, SITES[database](Path(folder), names) as site:
        site.start()
        began = time.monotonic()
        press(site, ledger, seconds)
        took = time.monotonic() - began
        settle(site)
        found = look(site.api, site.files)
        found.logs, found.verification, found.killed = site.logs(), site.verify(), site.killed
    faults = problems(ledger, found)
    verdict = f"FAILED with {len(faults)} problems." if faults else "Nothing was lost, and nothing failed."
    click.echo("\n".join([*report(ledger, found, took), *faults[:SHOWN_PROBLEMS], verdict]))
    if faults:
        click.echo("\n".join(f"--- {name}\n{text[-5000:]}" for name, text in found.logs.items()), err=True)
    return not faults


@click.command()
@click.option("--database", "databases", type=click.Choice(SITES), multiple=True, default=list(SITES))
@click.option("--clients", default=50, type=click.IntRange(2, 500))
@click.option("--seconds", default=120, type=click.IntRange(1))
def main(databases, clients, seconds):
    passed = [run(database, clients, seconds) for database in databases]
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
