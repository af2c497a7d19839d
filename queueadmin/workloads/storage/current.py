"""The rows that each poll replaces."""

import zlib
from typing import Generic, TypeVar

import msgspec

from queueadmin.core.document import QueueId
from queueadmin.core.workloads.figures import Span
from queueadmin.core.workloads.tracking.tracker import Tracker
from queueadmin.core.workloads.waiting_now import QueueWait
from queueadmin.workloads.models import Current

T = TypeVar("T")


class Slot(Generic[T]):
    def __init__(self, kind: Current.Kind, holds: type[T]) -> None:
        self._kind, self._empty, self._decode = kind, holds, msgspec.msgpack.Decoder(holds).decode

    def load(self, cluster_id: int) -> T:
        packed = Current.objects.filter(cluster=cluster_id, kind=self._kind).values_list("packed", flat=True)
        return next((self._decode(zlib.decompress(each)) for each in packed), None) or self._empty()

    def row(self, cluster_id: int, value: T) -> Current:
        return Current(cluster_id=cluster_id, kind=self._kind, packed=zlib.compress(msgspec.msgpack.encode(value), 1))


TRACKER = Slot(Current.Kind.APPLICATIONS, Tracker)
OPEN_HOURS = Slot(Current.Kind.HOURS, dict[int, Span])
"""The figures that are not in blocks yet."""
WAITING = Slot(Current.Kind.WAITING, dict[QueueId, QueueWait])
