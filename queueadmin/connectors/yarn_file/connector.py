"""Writes the file, runs the configured commands and reads the ResourceManager's REST API."""

import contextlib
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import msgspec

from queueadmin.connectors import commands, files, groups
from queueadmin.connectors.base import Connector, Options, Refused, Stored, Unknown, Unreachable
from queueadmin.connectors.deadline import Deadline
from queueadmin.connectors.http import check_url
from queueadmin.connectors.yarn_file import rmadmin
from queueadmin.connectors.yarn_rest.reader import Reader
from queueadmin.core.snapshot import Snapshot

Command = Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
POLL_SECONDS = 0.5
LOOK_SECONDS = 10


class YarnFileOptions(Options, frozen=True, kw_only=True):
    url: str
    file: str
    refresh_command: Command
    restart_command: Command | None = None
    groups_command: Command | None = None
    user: str = ""
    """Sent as `user.name`, for a ResourceManager with simple authentication."""

    def __post_init__(self) -> None:
        check_url(self.url)
        if not Path(self.file).is_absolute() or "\0" in self.file:
            raise ValueError("file must be an absolute path")


class YarnFile(Connector[YarnFileOptions]):
    options_type = YarnFileOptions
    kinds = ("yarn",)

    @property
    def can_restart(self) -> bool:
        return self.options.restart_command is not None

    def read(self) -> Stored:
        return Stored(files.read(Path(self.options.file), Deadline(self.options.timeout)))

    def write(self, content: bytes, expected: Stored) -> None:
        files.replace(Path(self.options.file), content, expected.content, Deadline(self.options.timeout))

    def refresh(self) -> None:
        done = commands.run(self.options.refresh_command, "refresh command", Deadline(self.options.timeout))
        if done.status:
            raise rmadmin.failure(done)

    def restart(self) -> None:
        if self.options.restart_command is None:
            raise Unreachable("This cluster has no restart_command in clusters.toml.")
        deadline = Deadline(self.options.restart_timeout)
        with self._reader() as reader:
            before = _started_before(reader, deadline)
            done = commands.run(self.options.restart_command, "restart command", deadline)
            # A command that failed has given up, so there is little to wait for.
            _await_new_process(reader, before, done, deadline.within(LOOK_SECONDS) if done.status else deadline)

    def observe(self, users: frozenset[str] = frozenset()) -> Snapshot:
        deadline = Deadline(self.options.timeout)
        with self._reader() as reader:
            snapshot = reader.snapshot(deadline)
        snapshot = replace(snapshot, notices=(*snapshot.notices, *_notices(snapshot.site or {})))
        if self.options.groups_command is None:
            return snapshot
        everyone = users | {application.user for application in snapshot.applications}
        known, notice = groups.look_up(self.options.groups_command, everyone, deadline)
        return replace(snapshot, groups=known, notices=(*snapshot.notices, notice) if notice else snapshot.notices)

    def _reader(self) -> Reader:
        return Reader(self.options.url, self.options.user)


def _started_before(reader: Reader, deadline: Deadline) -> int:
    """A time that the running process, if there is one, did not start after. In milliseconds."""
    with contextlib.suppress(Unreachable):
        return int(reader.status(deadline.within(LOOK_SECONDS)).started)
    # It may only be slow, so a later answer need not come from a new process.
    return int(time.time() * 1000)


def _await_new_process(reader: Reader, before: int, done: commands.Completed, deadline: Deadline) -> None:
    outcome: Exception = Unknown(f"No time was left to see the ResourceManager. The restart command {done.summary}")
    for _ in deadline.ticks(POLL_SECONDS):
        try:
            status = reader.active_status(deadline.within(LOOK_SECONDS))
        except Unreachable as error:
            if deadline.left or isinstance(outcome, Unknown):
                outcome = Refused(f"The ResourceManager did not come back. {error} The restart command {done.summary}")
        else:
            if int(status.started) > before:
                return
            outcome = Unreachable(f"The ResourceManager was not restarted. The restart command {done.summary}")
    raise outcome


def _notices(site: Mapping[str, str]) -> Iterator[str]:
    if (store := site.get("yarn.scheduler.configuration.store.class", "file").strip()) != "file":
        yield f"This ResourceManager keeps its queues in a {store} store. It ignores the file and refuses a refresh."
    if site.get("yarn.resourcemanager.ha.enabled", "").strip().lower() == "true":
        yield "This ResourceManager has a standby, whose file is not written. A failover loads that file."
