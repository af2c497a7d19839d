"""The lab's mail server, which shows what it gets in the terminal."""

import json

import click

from tests.notifications.receivers import Mailbox


class Sink(Mailbox):
    def toml(self):
        return "[email]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in self.table.items())

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        answer = await super().handle_DATA(server, session, envelope)
        _, mail = self.mails[-1]
        click.echo(f"Mail to {mail['To']}: {mail['Subject']}")
        return answer

    def last(self, count):
        return "\n".join(_shown(mail) for _, mail in self.mails[-count:])


def _shown(mail):
    headers = [f"{name}: {mail[name]}" for name in ("From", "To", "Date", "Subject")]
    return "\n".join(["-" * 72, *headers, "", *mail.get_content().splitlines()])
