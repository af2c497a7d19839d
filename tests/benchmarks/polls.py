"""What a poll costs the worker, and what it costs the ResourceManager. A poll reads, observes, records and stores.

python -m tests.benchmarks.polls worker
python -m tests.benchmarks.polls manager --applications 5000
"""

import gzip
import json
import multiprocessing
import statistics
import tempfile
import time
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

import click
import httpx2

from queueadmin import clock
from queueadmin.connectors.transport import trust
from tests.connectors.fake_applications import Busy, application, request
from tests.connectors.fake_resource_manager import Handler
from tests.real.yarn import ResourceManager, scheduler_xml
from tests.rollouts.separate_process import set_up

LEAVES = [f"team{number}" for number in range(50)]
CONFIG = scheduler_xml(
    {"root.queues": ",".join(LEAVES), "maximum-applications": 1_000_000}
    | {f"root.{leaf}.capacity": 100 / len(LEAVES) for leaf in LEAVES}
)
SMALL = scheduler_xml({"root.queues": "a,b", "root.a.capacity": 50, "root.b.capacity": 50})
POLL_SECONDS, RUNNING, FINISHED_A_DAY = 30, 5000, 50_000
FINISHED_A_POLL = round(FINISHED_A_DAY * POLL_SECONDS / (24 * 3600))


class Compressing(Handler):
    """As a ResourceManager does."""

    def answer(self, body):
        content = gzip.compress(json.dumps(body, separators=(",", ":")).encode(), 1)
        self.send_response(200)
        self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        self.wfile.write(content)


def applications_at(turn, began):
    """Each holds another amount at every poll, and a fifth of them ask for more. The last 1,000 to end are listed."""
    ended = 1000 + turn * FINISHED_A_POLL
    for number in range(ended - 1000, ended + RUNNING):
        end = began + (number + 1 - 1000) / FINISHED_A_POLL * POLL_SECONDS - 1
        submitted, containers = min(end - 600, began - 600 + number / 100), 2 + (number + turn) % 7
        fields = {"user": f"user{number % 200}", "queue": f"root.{LEAVES[number % len(LEAVES)]}"}
        fields |= {"memorySeconds": 10**6 + turn * 10**5, "vcoreSeconds": 1000 + turn * 100}
        if number >= ended and number % 5 == 0:
            fields["resourceRequests"] = [request(4, where=where) for where in ("*", "/rack", "node")]
        yield application(number, submitted, containers, end if number < ended else 0, **fields)


def serve(pipe):
    """In a process of its own, so that its work is not measured. No real cluster of this size fits one machine."""
    with Busy(LEAVES) as server:
        server.RequestHandlerClass, began = Compressing, server.now()
        size = {"memory": 256 * 1024, "vCores": 256}
        nodes = [{"id": f"node{number}:45454", "state": "RUNNING", "totalResource": size} for number in range(100)]
        server.answers["/nodes"] = {"nodes": {"node": nodes}}
        pipe.send(server.url)
        for turn in iter(pipe.recv, None):
            server.offset = began + turn * POLL_SECONDS - time.time()
            server.applications = list(applications_at(turn, began))
            pipe.send(server.offset)


@contextmanager
def home():
    with tempfile.TemporaryDirectory() as folder:
        set_up(folder, {})
        yield Path(folder)


def connected(table):
    """Gives a function that polls once, and returns the CPU seconds of all threads."""
    # These need Django to be set up.

    from queueadmin.background.threads import join_all
    from queueadmin.clusters.polling.tasks import poll_cluster
    from tests.rollouts.worker_scenarios import connect

    prod = connect(table)
    cluster_id = prod.cluster.pk

    def once():
        started = time.process_time()
        poll_cluster.call_local(cluster_id)
        for _ in ("the poll", "the recording that it starts"):
            join_all(600)
        spent, cluster = time.process_time() - started, prod.cluster
        if problem := cluster.observed.error or cluster.recorder.problem:
            raise click.ClickException(problem)
        return spent

    return once


def show(what, seconds):
    click.echo(f"{what}: median {statistics.median(seconds) * 1000:.0f} ms of CPU, most {max(seconds) * 1000:.0f} ms")


@click.group()
def main():
    pass


@main.command()
@click.option("--polls", default=9, type=click.IntRange(1))
def worker(polls):
    """A busy cluster on a stand-in, then an idle one on a real ResourceManager."""
    with home() as folder:
        ours, theirs = multiprocessing.Pipe()
        (server := multiprocessing.Process(target=serve, args=(theirs,), daemon=True)).start()
        (file := folder / "capacity-scheduler.xml").write_bytes(CONFIG)
        poll = connected({"type": "yarn-file", "url": ours.recv(), "file": str(file), "refresh_command": ["true"]})
        spent = []
        for turn in range(polls + 1):
            ours.send(turn)
            with clock.shifted(timedelta(seconds=ours.recv())):
                spent.append(poll())
        ours.send(None)
        server.join()
        show(f"{RUNNING:,} running, {FINISHED_A_DAY:,} finished a day", spent[1:])
        show("Its first poll", spent[:1])

        with ResourceManager(folder / "yarn", SMALL) as real:
            poll = connected(real.connector_table())
            show("Idle", [poll() for _ in range(3 * polls)][3:] or [poll()])
            show("Idle, loading certificates each time", [trust._load.cache_clear() or poll() for _ in range(polls)])


@contextmanager
def counted_requests():
    """Gives the size of each answer on the network."""
    answers, close = [], httpx2.Response.close

    def counting(response):
        was_open = not response.is_closed
        close(response)
        if was_open:
            answers.append(response.num_bytes_downloaded)

    httpx2.Response.close = counting
    try:
        yield answers
    finally:
        httpx2.Response.close = close


def cpu_of(real):
    answer = real._client.get(f"{real.url}/jmx", params={"get": "java.lang:type=OperatingSystem::ProcessCpuTime"})
    return answer.json()["beans"][0]["ProcessCpuTime"] / 1e9


@main.command()
@click.option("--applications", default=RUNNING, type=click.IntRange(1))
@click.option("--polls", default=5, type=click.IntRange(1))
def manager(applications, polls):
    """A real ResourceManager with no node, so that all applications wait for their masters."""
    site = {"yarn.resourcemanager.recovery.enabled": "false"}
    with home() as folder, ResourceManager(folder / "yarn", CONFIG, site=site, node=False, metrics_period=10) as real:
        poll = connected(real.connector_table())
        for count in (0, applications):
            for number in range(count):
                submission = {
                    "application-id": real._post("apps/new-application", None).json()["application-id"],
                    "queue": LEAVES[number % len(LEAVES)],
                    "am-container-spec": {"commands": {"command": "true"}},
                    "resource": {"memory": 1024, "vCores": 1},
                }
                real._post("apps", submission, f"user{number % 200}")
            for _ in range(3):
                poll()
            before = cpu_of(real)
            with counted_requests() as answers:
                spent = [poll() for _ in range(polls)]
            click.echo(
                f"{count:,} applications, each poll: {len(answers) / polls:.0f} requests, "
                f"{sum(answers) / polls / 1000:,.0f} KB on the network, "
                f"{(cpu_of(real) - before) / polls * 1000:.0f} ms of the ResourceManager's CPU"
            )
            show("  The worker", spent)


if __name__ == "__main__":
    main()
