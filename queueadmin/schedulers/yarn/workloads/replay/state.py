"""What the scheduler keeps track of while jobs run: queues, users, applications and their containers."""

from __future__ import annotations

from dataclasses import dataclass, field

import msgspec

from queueadmin.core.workloads.recording import Size
from queueadmin.core.workloads.replay.jobs import Job, JobResult, Tasks
from queueadmin.schedulers.yarn.model import Queue
from queueadmin.schedulers.yarn.per_user.room import Room
from queueadmin.schedulers.yarn.workloads.replay.arithmetic import Amount
from queueadmin.schedulers.yarn.workloads.replay.nodes import Container, Nodes
from queueadmin.schedulers.yarn.workloads.replay.sharing import Sharing


@dataclass(slots=True, eq=False)
class QueueCounts:
    """A queue's applications, on all labels together."""

    settings: Queue
    lineage: tuple[QueueCounts, ...] = ()
    """Itself, then its ancestors."""
    is_open: bool = True
    applications: int = 0
    sharing: Sharing = field(default_factory=Sharing)
    uses: dict[str, QueueUse] = field(default_factory=dict)
    """By label."""
    runnable: int = 0
    """Those that max-parallel-apps has let in."""
    inactive: dict[tuple[UserUse, Amount], list[tuple[int, Application]]] = field(default_factory=dict)
    """Those that wait for room for their master: a heap for each user and size of master."""
    emptied: int = 0
    """When its last application ended."""


@dataclass(slots=True, eq=False)
class QueueUse:
    """A queue on the nodes of one label."""

    counts: QueueCounts
    nodes: Nodes
    parent: QueueUse | None
    room: Room
    lineage: tuple[QueueUse, ...] = ()
    children: list[QueueUse] = field(default_factory=list)
    guarantee: float = 0
    """As `Arithmetic.megabytes`."""
    ceiling: Amount = 0
    capped: tuple[QueueUse, ...] = ()
    """Those of its lineage whose ceiling can be reached before their parent's."""
    by_priority: bool = False
    is_fair: bool = False
    shares_among_users: bool = False
    """Does a user's limit depend on who else is asking?"""
    preemptable: bool = True
    used: Amount = 0
    masters: Amount = 0
    ready: dict[QueueUse, None] = field(default_factory=dict)
    """The children that may be able to take a container. Like the others here, it is a set that keeps its order."""
    users: dict[str, UserUse] = field(default_factory=dict)
    """Those who have applications."""
    asking: dict[UserUse, None] = field(default_factory=dict)
    """Those who ask for containers."""
    user_limits: dict[float, Amount] = field(default_factory=dict)
    """What user-limit-factor allows, by a user's weight. Like the next, it is filled when needed."""
    master_limits: dict[tuple[int, float], Amount] = field(default_factory=dict)
    """For one user's masters, by the number of users and a user's weight."""


@dataclass(slots=True, eq=False)
class UserUse:
    """A user in a leaf, on the nodes of one label."""

    name: str
    leaf: QueueUse
    weight: float = 1
    used: Amount = 0
    forgotten: Amount = 0
    """What they held when the scheduler last lost track of them. They may have this much above their limit."""
    masters: Amount = 0
    asks: list[Ask] = field(default_factory=list)
    """In the order of their applications."""


class Application(msgspec.Struct, eq=False):
    job: Job
    result: JobResult
    order: int
    """By priority, then by submission."""
    queue: QueueCounts
    user: UserUse
    master_user: UserUse
    master_size: Size
    master: Container
    asks: list[Ask]
    """Those of the current stage."""
    master_ask: Ask | None = None
    stage: int = -1
    open_tasks: int = 0
    """The `Tasks` of the current stage that have not all ended."""
    held_mb: int = 0
    is_runnable: bool = False
    is_activated: bool = False
    master_is_counted: bool = False
    """Is it one of `Sharing.requests`?"""
    has_ended: bool = False


class Ask(msgspec.Struct, eq=False):
    """Equal containers of one application, from when they are asked for until the last has ended."""

    application: Application
    order: int
    user: UserUse
    container: Container
    tasks: Tasks | None
    """None for a master."""
    wanted: int
    batches: list[Batch]
    """Oldest first. Some may have ended."""
    held: int = 0
    work: float = 0
    """Of elastic tasks: the container-seconds that were left at `worked_until`."""
    worked_until: int = 0
    due: int = -1


class Batch(msgspec.Struct, eq=False):
    """Containers of one ask that started in the same second."""

    ask: Ask
    count: int
    started: int
    marked: list[int] | None = None
    """For each that was chosen for preemption: when."""
