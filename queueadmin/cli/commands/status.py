"""`queueadmin status`"""

import time
from collections.abc import Iterator
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

import click
import msgspec

from queueadmin.cli.client import SECONDS, Client, NoResponse, client_command
from queueadmin.cli.output import print_json, say
from queueadmin.connectors.transport.deadline import Deadline
from queueadmin.refusals import CheckJson

PAUSE = 2.0


class ChangeState(StrEnum):
    """Those that this command acts on. The server has more, so the fields below are plain text."""

    APPROVED = "approved"
    ROLLING_OUT = "rolling_out"
    LIVE = "live"
    FAILED = "failed"
    HELD = "held"
    CANCELLED = "cancelled"
    WITHDRAWN = "withdrawn"
    STANDING = "standing"
    PAUSED = "paused"
    ENDED = "ended"


class ScheduleState(StrEnum):
    PENDING = "pending"
    FIRED = "fired"


STARTED = (ChangeState.STANDING, ChangeState.PAUSED)
"""Of a standing change, which is never live itself."""
FINAL = (
    ChangeState.LIVE,
    ChangeState.FAILED,
    ChangeState.HELD,
    ChangeState.CANCELLED,
    ChangeState.WITHDRAWN,
    ChangeState.ENDED,
    *STARTED,
)
GOALS = {
    "live": (ChangeState.LIVE,),
    "approved": (ChangeState.APPROVED, ChangeState.ROLLING_OUT, ChangeState.LIVE, *STARTED),
}


class Rollout(msgspec.Struct):
    state: str
    outcome: str


class Schedule(msgspec.Struct):
    at: datetime
    by: str
    state: str
    outcome: str


class Change(msgspec.Struct):
    id: int
    cluster: str
    title: str
    state: str
    blockers: list[CheckJson]
    rollout: Rollout | None
    schedule: Schedule | None = None
    until: datetime | None = None
    undo: int | None = None
    undoes: int | None = None
    time_zone: str = "UTC"

    def lines(self) -> list[str]:
        rollout = [f"  Rollout {self.rollout.state}. {self.rollout.outcome}".rstrip()] if self.rollout else []
        blockers = [] if self.state in (*FINAL, ChangeState.ROLLING_OUT) else self.blockers
        return [
            f"Change {self.id} on {self.cluster} is {self.state.replace('_', ' ')}: {self.title}",
            *(f"  {line}".rstrip() for line in self._timing()),
            *rollout,
            *(f"  {each['message']}" for each in blockers),
        ]

    def _timing(self) -> Iterator[str]:
        if self.undoes:
            yield f"It undoes the temporary change {self.undoes}."
        if self.until:
            undo = f"Its undo is change {self.undo}." if self.undo else ""
            yield f"Temporary, until {self._local(self.until)}. {undo}"
        started = self.state in (ChangeState.LIVE, ChangeState.ROLLING_OUT)
        if (schedule := self.schedule) and schedule.state == ScheduleState.PENDING:
            yield f"Scheduled for {self._local(schedule.at)} by {schedule.by}. {schedule.outcome}"
        elif schedule and schedule.state != ScheduleState.FIRED and not started:
            yield f"Its schedule for {self._local(schedule.at)} was {schedule.state}. {schedule.outcome}"

    def _local(self, at: datetime) -> str:
        """In UTC, if this machine does not know the cluster's zone."""
        zone = ZoneInfo(self.time_zone) if self.time_zone in available_timezones() else UTC
        return f"{at.astimezone(zone):%Y-%m-%d %H:%M %Z}"


@click.command()
@click.argument("number", metavar="CHANGE", type=click.IntRange(min=1))
@click.option("--wait", is_flag=True, help="Wait until the change reaches the --until state or a final state.")
@click.option(
    "--until", type=click.Choice(list(GOALS)), default="live", show_default=True, help="The state for exit 0."
)
@click.option(
    "--timeout",
    type=click.IntRange(1, 10**8),
    default=3600,
    show_default=True,
    metavar="SECONDS",
    help="How long to wait.",
)
@client_command
def command(client: Client, number: int, wait: bool, until: str, timeout: int, as_json: bool) -> int:
    """Show the state of a change. Exits 0 if it is live, and 1 if not."""
    deadline, shown = Deadline(timeout), list[str]()

    def show(lines: list[str], *, err: bool) -> None:
        if lines != shown:
            shown[:] = lines
            for line in lines:
                say(line, err=err)

    while True:
        try:
            change, body = _fetch(client, number, deadline)
        except NoResponse as error:
            if not wait or not deadline.left:
                raise
            show([f"{error.message} Trying again."], err=True)
        else:
            finished = change.state in (*FINAL, *GOALS[until])
            if not as_json:
                show(change.lines(), err=False)
            if finished or not wait or not deadline.left:
                break
        time.sleep(min(PAUSE, deadline.left))
    timed_out = wait and not finished
    if as_json:
        print_json({**body, "timed_out": timed_out})
    elif timed_out:
        say(f"Stopped waiting after {timeout} s. The change is not affected.", err=True)
    return int(change.state not in GOALS[until])


def _fetch(client: Client, number: int, deadline: Deadline) -> tuple[Change, dict[str, Any]]:
    """The last request, made as the time runs out, still gets a few seconds."""
    answer = client.ask("GET", f"changes/{number}/", timeout=min(SECONDS, max(deadline.left, 10)))
    return client.read(answer, Change), answer.json()
