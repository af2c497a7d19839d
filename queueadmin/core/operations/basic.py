"""Operations on one queue's settings."""

import msgspec

from queueadmin.core.assessment import Judged
from queueadmin.core.document import Address, BadEdit, Document, Put, QueueId, Value


class Operation(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, tag_field="op"):
    queue: str = ""
    partition: str | None = None
    """By default the document's first."""

    @property
    def note(self) -> str:
        raise NotImplementedError

    def __call__(self, judged: Judged) -> Document:
        """Raises BadEdit."""
        raise NotImplementedError

    def find(self, document: Document, path: str | None = None) -> QueueId:
        first = next(iter(document.queues), QueueId("", "")).partition
        found = QueueId(first if self.partition is None else self.partition, self.queue if path is None else path)
        if found not in document.queues:
            raise BadEdit(f"There is no queue {found}. Give its full path, from root.")
        return found


class SetValue(Operation, frozen=True, kw_only=True, tag="set"):
    key: str
    value: Value | None

    @property
    def note(self) -> str:
        return f"Set {self.key} of {self.queue}" if self.queue else f"Set {self.key}"

    def __call__(self, judged: Judged) -> Document:
        return judged.document.edit([Put(Address(*self.find(judged.document), self.key), self.value)])


class Stop(Operation, frozen=True, tag="stop"):
    @property
    def note(self) -> str:
        return f"Stopped {self.queue}"

    def __call__(self, judged: Judged) -> Document:
        document, key = judged.document, _stop_key(judged)
        top, *below = (Address(*queue, key) for queue in document.subtree(self.find(document)))
        # A child that is written as running is refused under a stopped parent.
        running = [state for state in below if str(document.value(state)).upper() == "RUNNING"]
        return document.edit([Put(top, "STOPPED"), *(Put(state, None) for state in running)])


class Start(Operation, frozen=True, tag="start"):
    @property
    def note(self) -> str:
        return f"Reopened {self.queue}"

    def __call__(self, judged: Judged) -> Document:
        return judged.document.edit([Put(Address(*self.find(judged.document), _stop_key(judged)), "RUNNING")])


def _stop_key(judged: Judged) -> str:
    if judged.scheduler.stop_key is None:
        raise BadEdit(f"{judged.scheduler.title} cannot stop a queue. Removing it makes it drain.")
    return judged.scheduler.stop_key
