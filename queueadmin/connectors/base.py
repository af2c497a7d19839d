"""What each connector provides, and how it fails."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Generic, TypeVar

import msgspec

from queueadmin.core.scheduler import Scheduler
from queueadmin.core.snapshot import Snapshot


class ConnectorError(Exception):
    """The message is shown to operators: it names the cause, and holds no secret."""


class Unreachable(ConnectorError):
    """The call did not get through, so nothing changed."""


class Refused(ConnectorError):
    """The scheduler said no, and the message is its own reason. It may have half applied the config."""


class Unknown(ConnectorError):
    """The call timed out or broke off. It may or may not have had its effect."""


class Moved(ConnectorError):
    """The stored config is no longer the one that was read, so nothing was written."""


@dataclass(frozen=True)
class Stored:
    content: bytes
    token: str = ""
    """The store's own version of it, if it has one."""


Seconds = Annotated[float, msgspec.Meta(gt=0, le=24 * 3600)]


class Options(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A cluster's `connector` table in clusters.toml. Each connector adds its own keys."""

    timeout: Seconds = 60
    """Seconds that a read, a write, a refresh or an observation may take."""
    restart_timeout: Seconds = 300


@dataclass(frozen=True)
class Target:
    name: str
    scheduler: Scheduler[Any]
    home: Path


OptionsT = TypeVar("OptionsT", bound=Options)


class Connector(ABC, Generic[OptionsT]):
    """Every call ends within its time-out, and so does any command it starts, even if this process is killed."""

    options_type: ClassVar[type[Options]]
    kinds: ClassVar[tuple[str, ...]] = ()
    """The schedulers it can serve; empty for all."""
    simulated: ClassVar[bool] = False

    def __init__(self, options: OptionsT, target: Target) -> None:
        """Does no I/O."""
        self.options = options
        self.target = target

    @property
    @abstractmethod
    def can_restart(self) -> bool: ...

    @abstractmethod
    def read(self) -> Stored:
        """The config as stored, which the scheduler may not have loaded."""

    @abstractmethod
    def write(self, content: bytes, expected: Stored) -> None:
        """Store a config atomically, only if the stored one is still `expected`."""

    @abstractmethod
    def refresh(self) -> None:
        """Return once the scheduler has accepted the stored config."""

    @abstractmethod
    def restart(self) -> None:
        """Return once a new scheduler process is serving."""

    @abstractmethod
    def observe(self, users: frozenset[str] = frozenset()) -> Snapshot:
        """Ask the scheduler for its state. Look up the groups of `users` and of those with applications."""
