"""What one poll leaves for the next. Events tell only what changed, so this holds the pods that have not ended.

Times are in milliseconds, and zero means "not yet". Names of applications and keys of pods are kept only as hashes.
"""

import hashlib
import zlib
from typing import Self

import msgspec

from queueadmin.core.snapshot import Resources
from queueadmin.core.workloads.recording import Size
from queueadmin.schedulers.yunikorn.workloads.sizes import size_of

MILLISECOND = 10**6
"""In the scheduler's nanoseconds."""


def hashed(name: str) -> bytes:
    return hashlib.blake2s(name.encode(), digest_size=6).digest()


class OpenPod(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    size: int
    """Its number in `Cursor.sizes`."""
    asked: int
    started: int = 0
    placeholder: bool = False
    preempted: bool = False


class RunState(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    """One use of an application id. The scheduler lets the next pod use the id again once it has completed."""

    submitted: int
    pods: dict[bytes, OpenPod]
    spent: dict[str, float]
    """The resource-seconds of its ended pods."""
    serial: int = 0
    """Tells it from other runs of the same id. Set when it is first reported."""
    partition: str = ""
    queue: str = ""
    user: str = ""
    started: int = 0
    idle_since: int = 0
    priority: int = 0
    preempted: int = 0
    start_unseen: bool = False
    queue_forbids: bool = False
    user_forbids: bool = False
    """Whether a maxapplications keeps it from starting. Only events tell this."""
    last_seen: int = 0
    """Set only while a restarted scheduler has not recovered it."""


class Position(msgspec.Struct, frozen=True, array_like=True):
    """In the scheduler's events."""

    instance: str
    next_id: int


class Cursor(msgspec.Struct, array_like=True):
    at: int = 0
    process: int = 0
    """When the scheduler started, as it reports that."""
    position: Position | None = None
    """None while events are off."""
    ended_until: int = 0
    """By the scheduler's clock: whatever ended up to then was reported, or is lost."""
    runs: dict[bytes, RunState] = {}
    unrecovered: dict[bytes, RunState] = {}
    sizes: dict[int, dict[str, int]] = {}

    @classmethod
    def decode(cls, data: bytes) -> Self:
        """A cursor of another connector, as after a change in clusters.toml, counts as none."""
        try:
            return msgspec.msgpack.decode(zlib.decompress(data), type=cls)
        except (zlib.error, msgspec.DecodeError):
            return cls()

    def encode(self) -> bytes:
        return zlib.compress(msgspec.msgpack.encode(self), 1)


class Sizes:
    """Numbers the sizes of pods, of which there are far fewer than pods."""

    def __init__(self, known: dict[int, dict[str, int]]) -> None:
        self.resources = dict(known)
        self.recorded: dict[int, Size] = {number: size_of(each) for number, each in known.items()}
        self._numbers = {frozenset(each.items()): number for number, each in known.items()}
        self._free = 0

    def number(self, resources: Resources) -> int:
        key = frozenset(resources.items())
        if key not in self._numbers:
            while self._free in self.resources:
                self._free += 1
            self._numbers[key] = self._free
            self.resources[self._free], self.recorded[self._free] = dict(resources), size_of(resources)
        return self._numbers[key]
