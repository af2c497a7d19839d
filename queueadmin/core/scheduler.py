"""What every scheduler provides, and how it offers optional parts. All of it is pure: no I/O and no Django."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, Self, TypeVar

from queueadmin.core.catalogue import Spec
from queueadmin.core.diff import QUEUE, Noun
from queueadmin.core.document import Address, BadEdit, Document, QueueId
from queueadmin.core.findings import Finding, Unreadable
from queueadmin.core.limits import Limit, LimitNote, Limits, Prominence
from queueadmin.core.plan import Plan, Step
from queueadmin.core.pool import Pool
from queueadmin.core.snapshot import Environment, Resources, Snapshot

D = TypeVar("D", bound=Document)


@dataclass(frozen=True, slots=True)
class Share:
    """What a queue effectively gets of one node label. Resources are empty where unknown or unlimited."""

    capacity: str = ""
    """As configured, for people: `40%`, `3w`, `2 TB`."""
    maximum: str = ""
    fraction: float | None = None
    """Of the whole cluster, from 0 to 1."""
    guaranteed: Resources = field(default_factory=dict)
    ceiling: Resources = field(default_factory=dict)
    limits: Mapping[str, str] = field(default_factory=dict)
    """Other effective values, for people: {"Max applications": "4,000"}."""
    parts: Mapping[str, float] = field(default_factory=dict)
    """Its fraction of each resource, of which `fraction` is the largest. Empty where that holds for all resources."""
    notes: Mapping[str, LimitNote] = field(default_factory=dict)
    """By the name of a limit: which setting binds, and how much the limit matters."""
    unenforced: tuple[str, ...] = ()
    """The resources in `guaranteed` and `ceiling` that the scheduler computes, but never looks at."""

    @property
    def enforced_guarantee(self) -> Resources:
        return {name: amount for name, amount in self.guaranteed.items() if name not in self.unenforced}

    @property
    def enforced_ceiling(self) -> Resources:
        return {name: amount for name, amount in self.ceiling.items() if name not in self.unenforced}

    @property
    def noted_limits(self) -> Limits:
        return {name: Limit(name, value, self.notes.get(name, LimitNote())) for name, value in self.limits.items()}

    @property
    def shown_limits(self) -> list[Limit]:
        return [limit for limit in self.noted_limits.values() if limit.note.prominence is not Prominence.HIDDEN]

    @property
    def main_limits(self) -> list[Limit]:
        return [limit for limit in self.shown_limits if limit.note.prominence is not Prominence.DETAIL]

    @property
    def other_limits(self) -> list[Limit]:
        return [limit for limit in self.shown_limits if limit.note.prominence is Prominence.DETAIL]


@dataclass(frozen=True)
class Verdict:
    accepted: bool | None
    """Would the scheduler start on it? None when some part could not be judged."""
    findings: tuple[Finding, ...]
    shares: Mapping[QueueId, Mapping[str, Share]] = field(default_factory=dict)
    """By queue and node label. Filled as far as possible even when there are errors, since drafts show it."""
    stopped: frozenset[QueueId] = frozenset()
    values: Mapping[str, Any] = field(default_factory=dict)
    """The scheduler's own part of `check --json`, such as `queues`."""


@dataclass(frozen=True)
class ReadBack:
    mismatches: tuple[str, ...]
    """Where the scheduler differs from the config, a sentence each. Empty when all that it reports matches."""
    unobservable: frozenset[Address] = frozenset()
    """The config's settings that the scheduler does not report."""


@dataclass(frozen=True)
class Source:
    """A config as found in a file of some shape. Only `config` is ever stored: the rest may hold secrets."""

    config: bytes
    shape: str
    rewrap: Callable[[bytes], bytes]
    """The same file with another config in its place. Raises BadEdit where that cannot be done."""
    line: Callable[[int], int | None]
    """From a line of `config` to the line of the file."""
    notes: tuple[Finding, ...] = ()
    """Warnings about how the config was taken from the file. Their lines are the file's."""
    whole: bool = True
    """False when the file only overrides a config that is kept elsewhere, so that no verdict is possible."""
    stray: Callable[[], int | None] = lambda: None
    """The line of `config` at which something starts that is no part of a queue config, and so may be a secret."""
    faults: Callable[[str], tuple[Finding, ...]] = lambda version: ()
    """Errors in the scheduler's other settings in the file, for one of its `versions`. Their lines are the file's."""
    site: Mapping[str, str] | None = None
    """The site settings that the file has beside the config, as `Environment.site`. They are never stored."""
    obstacles: Callable[[Document, Document, Plan], tuple[Finding, ...]] = lambda old, new, plan: ()
    """Why the product that loads such a file cannot follow a plan that the scheduler itself could."""


class Scheduler(ABC, Generic[D]):
    kind: ClassVar[str]
    title: ClassVar[str]
    filename: ClassVar[str]
    versions: ClassVar[tuple[str, ...]]
    """Those whose rules were checked against the real scheduler, oldest first."""
    forks: ClassVar[Mapping[str, str]] = {}
    """By vendor: a pattern for the version numbers of builds that have other rules than the release they name."""
    shapes: ClassVar[Mapping[str, str]]
    """Each shape's name and a few words on it. The scheduler's own file comes first."""
    entry: ClassVar[Noun] = QUEUE
    """What people call each of a document's queues."""
    site_filename: ClassVar[str] = ""
    """Empty unless it has `write_site`."""
    snapshot_type: ClassVar[type[Snapshot]] = Snapshot
    """A subclass, if the scheduler reports more than all schedulers have in common."""
    parts: ClassVar[tuple[type["SchedulerPart[Any]"], ...]] = ()

    def __init__(self, version: str) -> None:
        """`version` is one of `versions`."""
        self.version = version

    @staticmethod
    @abstractmethod
    def recognises(data: bytes) -> bool:
        """Is this file, perhaps a broken one, meant for this scheduler? A quick look, not a parse."""

    @staticmethod
    @abstractmethod
    def unwrap(data: bytes) -> Source:
        """Find the config in a file of any known shape. Raises Unreadable."""

    @staticmethod
    @abstractmethod
    def require_config(data: bytes) -> None:
        """Raises Foreign unless these bytes may be stored: the scheduler's own file, even if broken or empty."""

    @staticmethod
    def encode(text: str) -> bytes:
        """The bytes of a config that arrived as text. Raises Unreadable."""
        return text.encode()

    @staticmethod
    def decode(data: bytes) -> str:
        """The text of stored bytes, also when they do not parse. Never raises."""
        return data.decode(errors="replace")

    @classmethod
    def read_site(cls, data: bytes) -> Mapping[str, str]:
        """The settings in the file that `Environment.site` comes from. Raises Unreadable."""
        raise Unreadable("unknown-shape", f"{cls.title} has no site file. Remove that option.", refused=None)

    @classmethod
    def write_site(cls, settings: Mapping[str, str]) -> bytes:
        """A file that `read_site` reads. Raises BadEdit."""
        raise BadEdit(f"{cls.title} has no site file.")

    @abstractmethod
    def read(self, data: bytes) -> D:
        """Raises Unreadable."""

    @abstractmethod
    def export(self, document: D, shape: str) -> bytes:
        """Raises BadEdit when the shape cannot hold this config."""

    @abstractmethod
    def catalogue(self) -> Sequence[Spec]:
        """The settings that this version has."""

    @abstractmethod
    def check(self, document: D, environment: Environment) -> Verdict: ...

    @abstractmethod
    def plan(self, old: D, new: D, environment: Environment, *, restart: bool = False) -> Plan:
        """With `restart`, the new config is loaded by a restart, after any drain."""

    @abstractmethod
    def repair(self, good: D, refused: D, environment: Environment) -> tuple[Step, ...]:
        """Steps back to `good` after `refused` failed, perhaps half applied, planned from `environment.live`.

        Empty when no safe restore exists, as when a partly added queue has accepted applications.
        """

    @abstractmethod
    def read_back(self, document: D, snapshot: Snapshot) -> ReadBack:
        """Compare a config with what the scheduler reports."""

    @abstractmethod
    def simulate(self, document: D, environment: Environment) -> Snapshot:
        """What an idle scheduler would report once started on this config."""

    @abstractmethod
    def pools(self, document: D, resources: tuple[str, ...] = ()) -> Iterable[Pool]:
        """The settings that divide one whole. `resources` can be divided too, even if no share names them yet."""


class SchedulerPart(Generic[D]):
    """Something that not every scheduler can do.

    A scheduler lists the parts that it has in `Scheduler.parts`. A caller asks for one by its class, as in
    `Acls.of(scheduler)`. The interface of a part is in `core/parts` if `core` uses it or several schedulers have it.
    Any other part is written once, in its scheduler's package.
    """

    when_missing: ClassVar[str] = "cannot do this."
    """The refusal of `require`, after the scheduler's title."""

    def __init__(self, scheduler: Scheduler[D]) -> None:
        self.scheduler = scheduler

    @classmethod
    def of(cls, scheduler: Scheduler[D]) -> Self | None:
        return next((part(scheduler) for part in scheduler.parts if issubclass(part, cls)), None)

    @classmethod
    def require(cls, scheduler: Scheduler[D]) -> Self:
        """Raises BadEdit."""
        if part := cls.of(scheduler):
            return part
        raise BadEdit(f"{scheduler.title} {cls.when_missing}")

    def effects(self, old: D, new: D, environment: Environment, plan: Plan) -> Iterable[Finding]:
        """What a change does to the things that this part knows about. They are added to the plan's findings."""
        return ()
