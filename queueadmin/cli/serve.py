"""`queueadmin serve`"""

import os
import signal
import socket
import subprocess
import sys
import time

import click

from queueadmin.cli.output import Failure
from queueadmin.cli.server import database
from queueadmin.home import home

STOP_SECONDS = 8


@click.command()
@click.option("--demo", is_flag=True, help="Add demo users and simulated clusters, unless they are there already.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes any free one.")
def command(demo: bool, port: int) -> None:
    """Migrate, then run the web server and a worker on 127.0.0.1. Data lives in QUEUEADMIN_HOME."""
    listener = socket.socket()
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind(("127.0.0.1", port))
    except OSError as error:
        raise Failure(f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}. Try --port.") from None
    _prepare(demo)
    listener.listen()
    web = ["gunicorn", "queueadmin.wsgi", f"--bind=fd://{listener.fileno()}", "--workers=2", "--threads=4"]
    web += ["--timeout=120", "--graceful-timeout=5", "--log-level=warning", "--no-control-socket"]
    click.echo(f"queueadmin is at http://127.0.0.1:{listener.getsockname()[1]}/ with its data in {home()}")
    _supervise([(web, [listener.fileno()]), (["queueadmin", "worker"], [])])


def _prepare(demo: bool) -> None:
    with database():
        from django.db import connection

        from queueadmin.accounts.models import User
        from queueadmin.clusters import inventory
        from queueadmin.demo.seed import seed

        inventory.sync()
        if demo:
            click.echo("Demo users and their passwords:")
            for name, password in seed().items():
                click.echo(f"  {name:<9} {password}")
        elif not User.objects.exists():
            click.echo("There are no accounts yet. Make the first with: queueadmin user NAME --admin")
        connection.close()


def _supervise(commands: list[tuple[list[str], list[int]]]) -> None:
    """Run them all, and stop them all as soon as one ends or this process is told to."""
    stopping: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: stopping.append(number))
    # -P keeps a folder named queueadmin in the working directory from being imported.
    children = [subprocess.Popen([sys.executable, "-P", "-m", *words], pass_fds=fds) for words, fds in commands]
    while not stopping and all(child.poll() is None for child in children):
        time.sleep(0.2)
    for child in children:
        child.terminate()
    for child in children:
        try:
            child.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            child.kill()  # A rollout's row holds its state, so the next worker carries on.
    if not stopping:
        raise Failure("The web server or the worker ended by itself. Its last words are above.")
