"""`queueadmin status`"""

import time
from typing import Any

import click
import msgspec

from queueadmin.cli.client import SECONDS, Client, Unanswered, client_command
from queueadmin.cli.output import print_json, say
from queueadmin.connectors.deadline import Deadline

PAUSE = 2.0
FINAL = ("live", "failed", "held", "cancelled", "withdrawn")
GOALS = {"live": ("live",), "approved": ("approved", "rolling_out", "live")}


class Blocker(msgspec.Struct):
    message: str


class Rollout(msgspec.Struct):
    state: str
    outcome: str


class Change(msgspec.Struct):
    id: int
    cluster: str
    title: str
    state: str
    blockers: list[Blocker]
    rollout: Rollout | None

    def lines(self) -> list[str]:
        rollout = [f"  Rollout {self.rollout.state}. {self.rollout.outcome}".rstrip()] if self.rollout else []
        blockers = [f"  {each.message}" for each in self.blockers if self.state not in (*FINAL, "rolling_out")]
        return [
            f"Change {self.id} on {self.cluster} is {self.state.replace('_', ' ')}: {self.title}",
            *rollout,
            *blockers,
        ]


@click.command()
@click.argument("number", metavar="CHANGE", type=click.IntRange(min=1))
@click.option("--wait", is_flag=True, help="Go on until it gets there, ends otherwise, or the time is up.")
@click.option("--until", type=click.Choice(list(GOALS)), default="live", show_default=True, help="What counts as yes.")
@click.option("--timeout", type=click.IntRange(1, 10**8), default=3600, show_default=True, metavar="SECONDS")
@client_command
def command(client: Client, number: int, wait: bool, until: str, timeout: int, as_json: bool) -> int:
    """Say where a change stands. The exit status is 0 if it is live, and 1 if not."""
    deadline, shown = Deadline(timeout), list[str]()

    def show(lines: list[str], *, err: bool) -> None:
        if lines != shown:
            shown[:] = lines
            for line in lines:
                say(line, err=err)

    while True:
        try:
            change, whole = _look(client, number, deadline)
        except Unanswered as error:
            if not wait or not deadline.left:
                raise
            show([f"{error.message} Trying again."], err=True)
        else:
            settled = change.state in (*FINAL, *GOALS[until])
            if not as_json:
                show(change.lines(), err=False)
            if settled or not wait or not deadline.left:
                break
        time.sleep(min(PAUSE, deadline.left))
    timed_out = wait and not settled
    if as_json:
        print_json({**whole, "timed_out": timed_out})
    elif timed_out:
        say(f"Stopped waiting after {timeout} s. The change itself goes on.", err=True)
    return int(change.state not in GOALS[until])


def _look(client: Client, number: int, deadline: Deadline) -> tuple[Change, dict[str, Any]]:
    """The last look, made as the time runs out, still gets a few seconds."""
    answer = client.ask("GET", f"changes/{number}/", timeout=min(SECONDS, max(deadline.left, 10)))
    return client.read(answer, Change), answer.json()
