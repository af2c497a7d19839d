"""What each connector provides, and how it fails."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Generic, TypeVar

import msgspec

from queueadmin.core.findings import Finding, Foreign
from queueadmin.core.scheduler import Scheduler
from queueadmin.core.snapshot import Loads, Snapshot
from queueadmin.core.workloads.recording import WorkloadReport

if TYPE_CHECKING:
    from queueadmin.connectors.pull_requests import PullRequests


class ConnectorError(Exception):
    """The message is shown to operators: it names the cause, and contains no secret."""


class Unreachable(ConnectorError):
    """The call did not reach the cluster, so nothing changed."""


class Refused(ConnectorError):
    """The scheduler rejected the config, and the message is its own reason. The config may be partly applied."""


class Unknown(ConnectorError):
    """The call timed out or was interrupted. It may have taken effect."""


class Moved(ConnectorError):
    """The stored config is no longer the one that was read, so nothing was written."""


class Overlapped(Unknown):
    """Someone else wrote to the store at the same moment, and a part of their write may be lost."""


@dataclass(frozen=True)
class Copy:
    """One host's file, on clusters where each host has its own."""

    host: str
    content: bytes | None
    """None when it could not be read."""
    problem: str = ""
    stamp: str = field(default="", compare=False)
    """Changes whenever the file is touched, even if its bytes end up the same. Empty when unknown."""


@dataclass(frozen=True)
class Stored:
    content: bytes
    """The config. If there are several copies, the active host's."""
    token: str = ""
    """The store's own version of it, if it has one."""
    copies: tuple[Copy, ...] = ()
    stamp: str = field(default="", compare=False)
    """Like a copy's stamp, when the store is the scheduler's only file."""
    loaded: bool = False
    """True where the scheduler itself stores a config, and only one that it has loaded."""
    faults: tuple[Finding, ...] = field(default=(), compare=False)
    """Errors in the scheduler's other settings that are stored with the config."""

    @property
    def stamps(self) -> dict[str, str]:
        """The stamp of each file with `content` that a scheduler would load, by host. A single file has no host."""
        copies = self.copies or (Copy("", self.content, stamp=self.stamp),)
        return {each.host: each.stamp for each in copies if each.stamp and each.content == self.content}


@dataclass(frozen=True)
class Diagnosis:
    """One thing that `queueadmin doctor` tried."""

    subject: str
    problem: str = ""
    advice: str = ""


class Mode(StrEnum):
    AUTOMATIC = "automatic"
    MANUAL = "manual"
    """A person stores and loads each step's file. The connector only reads and observes."""
    READ_ONLY = "read-only"
    """Only history and drift are recorded."""


Seconds = Annotated[float, msgspec.Meta(gt=0, le=24 * 3600)]


class Options(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A cluster's `connector` table in clusters.toml. Each connector adds its own keys."""

    timeout: Seconds = 60
    """Seconds that a read, a write, a refresh or an observation may take."""
    restart_timeout: Seconds = 300
    mode: Mode = Mode.AUTOMATIC
    allow_plain_http: bool = False
    """Whether a password, token or ticket may go to another host unencrypted."""


def require_absolute(**paths: str) -> None:
    for key, path in paths.items():
        if path and (not path.startswith("/") or "\0" in path):
            raise ValueError(f"{key} must be an absolute path")


@dataclass(frozen=True)
class Target:
    name: str
    scheduler: Scheduler[Any]
    home: Path
    version: str = ""
    """As clusters.toml gives it."""


OptionsT = TypeVar("OptionsT", bound=Options)


class Connector(ABC, Generic[OptionsT]):
    """Every call ends within its time-out, and so does any command it starts, even if this process is killed."""

    options_type: ClassVar[type[Options]]
    kinds: ClassVar[tuple[str, ...]] = ()
    """The schedulers it can serve; empty for all."""
    simulated: ClassVar[bool] = False
    proves_loads: ClassVar[bool] = False
    """True where another tool loads the config, and `refresh` returns only once it has seen proof of that."""
    keeps_text: ClassVar[bool] = True
    """False for a store of keys and values. Its `read` needs the known texts, and its `write` goes by meaning."""
    can_end_applications = False
    pull_requests: "PullRequests | None" = None
    """Where only a merge can store another config. `write` then raises MergeNeeded."""

    def __init__(self, options: OptionsT, target: Target) -> None:
        """Does no I/O."""
        self.options = options
        self.target = target
        self._by_rules: dict[Scheduler[Any], Connector[OptionsT]] = {target.scheduler: self}

    def with_rules(self, scheduler: Scheduler[Any]) -> "Connector[OptionsT]":
        """The same connector for another version, which the cluster has turned out to run."""
        if scheduler not in self._by_rules:
            self._by_rules[scheduler] = type(self)(self.options, replace(self.target, scheduler=scheduler))
        return self._by_rules[scheduler]

    @property
    def can_restart(self) -> bool:
        return False

    @property
    def linked(self) -> tuple[str, ...]:
        """The names of the clusters to which this one sends jobs."""
        return ()

    @property
    def refresh_timeout(self) -> float:
        """Longer where a refresh waits for another tool."""
        return self.options.timeout

    @property
    def own_file_name(self) -> str:
        """Where the config is kept in a file of the user's own, such as Helm values: that file's name."""
        return ""

    def own_file(self) -> bytes:
        """That file as it is now. It may hold secrets."""
        raise Unreachable("This connector reads no file of your own.")

    @abstractmethod
    def read(self, known: Iterable[bytes] = ()) -> Stored:
        """The config as stored, which the scheduler may not have loaded.

        A store that keeps no text returns the first known text with the same meaning, if there is one.
        """

    def read_checked(self, known: Iterable[bytes]) -> Stored:
        """A file that is no config of this scheduler counts as unreadable, so it is neither kept nor overwritten."""
        stored = self.read(known)
        if problem := self._foreign(stored.content):
            raise Unreachable(f"The config on the cluster was not read. {problem}")
        return replace(stored, copies=tuple(map(self._checked, stored.copies)))

    def _checked(self, copy: Copy) -> Copy:
        problem = "" if copy.content is None else self._foreign(copy.content)
        return Copy(copy.host, None, problem) if problem else copy

    def _foreign(self, content: bytes) -> str:
        try:
            self.target.scheduler.require_config(content)
        except Foreign as error:
            return str(error)
        return ""

    @abstractmethod
    def write(self, content: bytes, expected: Stored) -> None:
        """Store a config atomically, only if the stored one is still `expected`, on every host.

        Where storing is also loading, this may raise Refused. Raises Unknown if only some hosts were written.
        """

    @abstractmethod
    def refresh(self) -> None:
        """Return once the scheduler has accepted the stored config."""

    def distribute(self) -> None:
        """Where hosts get the stored config only as part of a load: return once they have it, loaded or not.

        Takes up to `refresh_timeout`.
        """
        return

    def retract(self, failed: bytes, good: bytes) -> None:
        """If a read does not show everything stored, overwrite what the write of `failed` may have left hidden."""
        return

    @abstractmethod
    def restart(self) -> None:
        """Return once a new scheduler process is serving."""

    @abstractmethod
    def observe(self, users: frozenset[str] = frozenset()) -> Snapshot:
        """Ask the scheduler for its state. Look up the groups of `users` and of those with applications."""

    def workload(self, cursor: bytes) -> WorkloadReport | None:
        """What runs now, and what ended since the poll that returned `cursor`. That is empty at the first poll.

        None where the scheduler runs no applications.
        """
        return None

    def loads(self) -> Loads | None:
        """Read only this part of what `observe` returns."""
        return self.observe().loads

    def restart_standby(self) -> None:
        """Return once each standby is a new process that is ready. Takes up to `restart_timeout`."""
        raise Unreachable("This connector cannot restart a standby.")

    def move_application(self, application: str, queue: str) -> None:
        raise Unreachable("This connector cannot move applications.")

    def kill_application(self, application: str) -> None:
        raise Unreachable("This connector cannot kill applications.")

    def diagnose(self) -> Iterator[Diagnosis]:
        """Try what a read and an observation do not show, such as the right to write. Changes nothing."""
        return iter(())
