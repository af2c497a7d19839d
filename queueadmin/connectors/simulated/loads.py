"""The applications that clusters.toml gives a simulated cluster."""

import math
import zlib
from typing import Annotated, NamedTuple

import msgspec

from queueadmin import clock
from queueadmin.core.document import QueueId
from queueadmin.core.units import GB, MEMORY, VCORE

GB_PER_CORE = 4
Count = Annotated[int, msgspec.Meta(ge=0)]


class Load(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    queue: str
    user: str
    applications: int
    memory_gb: int
    partition: str = ""
    dynamic: bool = False
    """Whether a placement rule made the queue, which then lives as long as its parent is listed."""
    namespace: str = ""
    pods: int = 2
    """Of each application, if there is a namespace."""
    waiting: Count = 0
    """How many of its applications never start."""
    pending_gb: Count = 0
    """What the others ask for together, and are never given."""
    limited: bool = False
    """It wants `memory_gb` all day, gets what the loaded config allows, and waits for the rest."""
    minutes: Annotated[float, msgspec.Meta(ge=1)] = 45
    """In the recorded workload, a new application takes the place of each running one this often."""

    @property
    def listed_queue(self) -> QueueId:
        return QueueId(self.partition, self.queue.rpartition(".")[0] if self.dynamic else self.queue)

    def within(self, allowed_gb: int | None) -> "Load":
        if not self.limited or allowed_gb is None or allowed_gb >= self.memory_gb:
            return self
        pending = self.pending_gb + self.memory_gb - allowed_gb
        return msgspec.structs.replace(self, memory_gb=allowed_gb, pending_gb=pending)

    def share(self, gigabytes: float, count: int) -> dict[str, int]:
        """The part of `count` running applications."""
        return resources(round(gigabytes * count / max(1, self.applications - self.waiting)))


class Placed(NamedTuple):
    """Those applications of a load that are in one queue now."""

    load: Load
    running: list[str]
    waiting: list[str]

    @property
    def held(self) -> dict[str, int]:
        day = clock.now().timestamp() // 60 / (24 * 60)
        swell = 1 if self.load.limited else 1 + 0.15 * math.sin(math.tau * day + zlib.crc32(self.load.queue.encode()))
        return self.load.share(self.load.memory_gb * swell, len(self.running))


def resources(gigabytes: int) -> dict[str, int]:
    return {MEMORY: gigabytes * GB, VCORE: gigabytes * 1000 // GB_PER_CORE}
