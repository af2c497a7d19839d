"""`queueadmin add`"""

import click

from queueadmin.cli.editing import FileEdit, edit_command
from queueadmin.core.operations import Add


@click.command()
@click.argument("path", metavar="FILE")
@click.argument("parent")
@click.argument("name")
@click.argument("words", metavar="[KEY=VALUE]...", nargs=-1)
@click.option("--share", default="", help="Its share, such as 10, 2w or '200 GB'.")
@click.option("--balance", default="", help="Who gives the share: a sibling, 'in proportion', evenly or nobody.")
@click.option("--lock", metavar="QUEUE", multiple=True, help="A sibling that keeps what it has.")
@click.option("--user", "users", metavar="NAME", multiple=True, help="A user who may submit.")
@click.option("--group", "groups", metavar="NAME", multiple=True, help="A group that may submit.")
@click.option("--route", is_flag=True, help="Also send their jobs to the queue, by placement rules.")
@edit_command
def command(
    edit: FileEdit,
    parent: str,
    name: str,
    words: tuple[str, ...],
    share: str,
    balance: str,
    lock: tuple[str, ...],
    users: tuple[str, ...],
    groups: tuple[str, ...],
    route: bool,
) -> int:
    """Add the queue NAME under PARENT, with its share, settings and access, and check the result.

    The file keeps its format and layout. Exits 1 if the result has an error, and 2 if the queue cannot be added.
    """
    if route and not (users or groups):
        raise click.UsageError("--route needs --user or --group.")
    if wrong := [word for word in words if "=" not in word]:
        raise click.UsageError(f"“{wrong[0]}” is not KEY=VALUE. Write it with no space around the =.")
    add = Add(
        queue=parent,
        partition=edit.partition.partition,
        name=name,
        share=share,
        balance=balance,
        locked=lock,
        settings=dict(word.split("=", 1) for word in words),
        users=users,
        groups=groups,
        route=route,
    )
    return edit.finish(add(edit.old.checked))
