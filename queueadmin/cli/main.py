"""The entry point. A command's module is imported only when that command runs."""

from pkgutil import resolve_name

import click

COMMANDS = (
    *("check", "plan", "place", "route", "diff", "merge", "set", "add", "remove", "convert", "compare-versions"),
    *("explain", "replay", "advise"),
    *("pull", "propose", "status"),
    *("serve", "worker", "user", "token", "doctor", "audit", "backup", "restore", "history"),
)


class Commands(click.Group):
    """Each command is the function `command` in its module under `commands`."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = resolve_name(f"queueadmin.cli.commands.{cmd_name.replace('-', '_')}:command")
        return command


@click.group(cls=Commands)
@click.version_option(package_name="queueadmin")
def main() -> None:
    """Change control for the queues of Hadoop YARN and Apache YuniKorn clusters."""
