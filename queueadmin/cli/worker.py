"""`queueadmin worker`"""

import click

from queueadmin.cli.server import database


@click.command()
def command() -> None:
    """Run a worker alone: it polls the clusters and carries out rollouts. `serve` includes one."""
    with database():
        from queueadmin import worker

        worker.run()
