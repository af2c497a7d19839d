"""`queueadmin serve`"""

import os
import signal
import socket
import subprocess
import sys
import time

import click

from queueadmin.cli.database import data_location, database
from queueadmin.cli.output import Failure

WEB_STOP_SECONDS = 8


@click.command()
@click.option("--demo", is_flag=True, help="Add demo users and simulated clusters, unless they already exist.")
@click.option(
    "--demo-days",
    type=click.IntRange(0, 35),
    default=14,
    show_default=True,
    help="With --demo: the days of past workload to simulate, in the background.",
)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 picks a free port.")
@click.option(
    "--processes", type=click.IntRange(1, 64), default=2, show_default=True, help="Web processes, of 4 threads each."
)
@click.option("--worker/--no-worker", default=True, help="With --no-worker, run `queueadmin worker` separately.")
def command(demo: bool, demo_days: int, host: str, port: int, processes: int, worker: bool) -> None:
    """Run the web server and a worker. The database, in QUEUEADMIN_HOME or at DATABASE_URL, is migrated first."""
    listener = _bind(host.strip("[]"), port)
    with database():
        from django.conf import settings

        _prepare(demo, demo_days, worker)
        jobs = _simulate_past(demo_days) if demo and demo_days else []
    listener.listen()
    host, port = listener.getsockname()[:2]
    address = f"[{host}]" if ":" in host else host
    click.echo(f"queueadmin is at http://{address}:{port}{settings.SUB_PATH}/ with its data in {data_location()}")
    _supervise(listener, processes, worker, jobs)


def _bind(host: str, port: int) -> socket.socket:
    try:
        listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((host, port))
    except OSError as error:
        raise Failure(f"Cannot listen on port {port} of {host}: {error.strerror}. Try --port or --host.") from None
    return listener


def _prepare(demo: bool, demo_days: int, worker: bool) -> None:
    from django.db import connection

    from queueadmin.accounts.models import User
    from queueadmin.clusters import inventory
    from queueadmin.demo.seed import seed
    from queueadmin.server.schema import exclusive

    with exclusive():
        if worker:  # A machine that only serves pages needs neither clusters.toml nor its credentials.
            inventory.sync()
        if demo:
            click.echo("Demo users and their passwords:")
            for name, password in seed(with_past=demo_days > 0).items():
                click.echo(f"  {name:<9} {password}")
        elif not User.objects.exists():
            click.echo("There are no accounts yet. Create the first with: queueadmin user NAME --admin")
    connection.close()


def _simulate_past(days: int) -> list[subprocess.Popen[bytes]]:
    from django.db import connection

    from queueadmin.demo.past import is_missing
    from queueadmin.workloads.simulating import announce

    missing = is_missing(days)
    connection.close()
    if not missing:
        return []
    with announce() as lock:
        return [_start("queueadmin.demo", str(days), fds=(lock.fileno(),))]


def _start(*words: str, fds: tuple[int, ...] = ()) -> subprocess.Popen[bytes]:
    # -P keeps a folder named queueadmin in the working directory from being imported.
    launcher = [sys.executable, "-P", "-m", "queueadmin.server.child_process", str(os.getpid())]
    return subprocess.Popen([*launcher, *words], pass_fds=fds)


def _supervise(listener: socket.socket, processes: int, worker: bool, jobs: list[subprocess.Popen[bytes]]) -> None:
    """Run them all, and stop them all as soon as one ends or this process is told to. `jobs` may end earlier."""
    stopping: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: stopping.append(number))
    with listener:  # Only the web server keeps the port, so it is free while the worker finishes.
        options = ["--config=python:queueadmin.server.gunicorn", f"--workers={processes}"]
        web = _start(
            "queueadmin.server.gunicorn", *options, f"--bind=fd://{listener.fileno()}", fds=(listener.fileno(),)
        )
    children = [web, *([_start("queueadmin", "worker")] if worker else [])]
    while not stopping and all(child.poll() is None for child in children):
        jobs = [job for job in jobs if job.poll() is None]
        time.sleep(0.2)
    children += jobs
    for child in children:
        child.terminate()
    asked_to_stop = bool(stopping)
    try:
        web.wait(WEB_STOP_SECONDS)
    except subprocess.TimeoutExpired:
        web.kill()
    for child in children:
        child.wait()  # The worker first finishes the steps that it has begun.
    if not asked_to_stop:
        raise Failure("The web server or the worker stopped unexpectedly. Its last log lines are above.")
