"""What an edit of many queues does, and what it leaves."""

from collections.abc import Iterable
from dataclasses import dataclass

from queueadmin.core.bulk.patterns import select
from queueadmin.core.comparison import CheckedConfig
from queueadmin.core.document import Address, Document, Put, QueueId, Value
from queueadmin.core.operations.basic import Operation
from queueadmin.core.wording import listing


@dataclass(frozen=True)
class ChangedSetting:
    partition: str
    queue: str
    key: str
    old: Value | None
    new: Value | None

    @property
    def items(self) -> tuple[list[str], list[str]] | None:
        """Of a list: the items that go, and those that come."""
        if not isinstance(self.old, tuple) or isinstance(self.new, str):
            return None
        old, new = set(self.old), set(self.new or ())
        return [item for item in self.old if item not in new], [item for item in self.new or () if item not in old]


@dataclass(frozen=True)
class Remark:
    """One sentence, and the queues of which it is true. It has none if it is about the whole config."""

    text: str
    queues: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{listing(self.queues)}: {self.text}" if self.queues else self.text


@dataclass(frozen=True)
class Outcome:
    document: Document
    changed: list[ChangedSetting]
    left_out: list[Remark]
    access: list[Remark]
    """Who has access whatever this edit does."""

    @property
    def queues(self) -> int:
        return len({(each.partition, each.queue) for each in self.changed})


def outcome(
    before: Document,
    after: Document,
    edits: Iterable[Put],
    left_out: Iterable[tuple[QueueId | None, str]],
    access: Iterable[tuple[QueueId | None, str]] = (),
) -> Outcome:
    addresses: Iterable[Address] = dict.fromkeys(edit.address for edit in edits)
    changed = [ChangedSetting(*at, before.value(at), after.value(at)) for at in addresses]
    return Outcome(after, changed, _grouped(left_out), _grouped(access))


def _grouped(sentences: Iterable[tuple[QueueId | None, str]]) -> list[Remark]:
    queues: dict[str, dict[str, None]] = {}
    for queue, text in sentences:
        queues.setdefault(text, {})[str(queue or "")] = None
    return [Remark(text, tuple(filter(None, names))) for text, names in queues.items()]


class BulkOperation(Operation, frozen=True, kw_only=True):
    def outcome(self, checked: CheckedConfig) -> Outcome:
        """Raises BadEdit."""
        raise NotImplementedError

    def __call__(self, checked: CheckedConfig) -> Document:
        return self.outcome(checked).document


class OnQueues(BulkOperation, frozen=True, kw_only=True):
    queues: tuple[str, ...] = ()
    """Names and patterns, besides the one in `queue`."""

    @property
    def names(self) -> list[str]:
        return list(filter(None, (self.queue, *self.queues)))

    @property
    def where(self) -> str:
        return str(QueueId(self.partition or "", listing(self.names, 4)))

    def chosen(self, document: Document) -> list[QueueId]:
        return select(document, self.find(document, ""), self.names)
