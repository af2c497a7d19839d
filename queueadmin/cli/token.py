"""`queueadmin token`"""

import click

from queueadmin.cli.output import Failure
from queueadmin.cli.server import database


@click.command()
@click.argument("username", metavar="USER")
@click.option("--name", default="command line", help="What it is for.")
@click.option("--days", type=click.IntRange(1, 730), default=90, show_default=True)
@click.option("--read-only", is_flag=True)
def command(username: str, name: str, days: int, read_only: bool) -> None:
    """Print a new API token for USER. Send it as `Authorization: Bearer TOKEN`."""
    with database():
        from queueadmin.accounts.models import User
        from queueadmin.accounts.tokens import create_token

        user = User.objects.filter(username=username, is_active=True).first()
        if user is None:
            raise Failure(f"There is no active account named {username}. Make one with: queueadmin user {username}")
        click.echo(create_token(user, by=None, name=name[:100], days=days, read_only=read_only)[1])
