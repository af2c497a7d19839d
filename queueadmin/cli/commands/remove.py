"""`queueadmin remove`"""

import click

from queueadmin.cli.editing import FileEdit, edit_command
from queueadmin.cli.output import say
from queueadmin.core.operations import Remove


@click.command()
@click.argument("path", metavar="FILE")
@click.argument("queue")
@click.option("--balance", default="", help="Who gets its share: a sibling, 'in proportion', evenly or nobody.")
@click.option("--lock", metavar="QUEUE", multiple=True, help="A sibling that keeps what it has.")
@click.option("--redirect", metavar="QUEUE", default="", help="Point its placement rules here. By default they go too.")
@edit_command
def command(edit: FileEdit, queue: str, balance: str, lock: tuple[str, ...], redirect: str) -> int:
    """Remove a queue with the queues below it, hand over its share, and check the result.

    The file keeps its format and layout. Exits 1 if the result has an error, and 2 if the queue cannot be removed.
    """
    remove = Remove(queue=queue, partition=edit.partition.partition, balance=balance, locked=lock, redirect=redirect)
    status = edit.finish(remove(edit.old.checked))
    if not (status or edit.as_json):
        say("A running cluster must drain the queue. `queueadmin plan OLD NEW` lists the steps.", err=True)
    return status
