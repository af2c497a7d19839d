"""Granting and dropping a node label in capacity-scheduler.xml."""

from collections.abc import Iterator

from queueadmin.core.document import Address, Document, Edit, Put, QueueId
from queueadmin.core.labels import NodeLabels
from queueadmin.core.lines import words
from queueadmin.schedulers.yarn.conf import LABELS, label_key
from queueadmin.schedulers.yarn.model import ANY_LABEL
from queueadmin.schedulers.yarn.queue_settings import DEFAULT_LABEL

_WHEN_EMPTY = {LABELS: " ", DEFAULT_LABEL: None}
"""The settings whose values name labels. With no list of its own, a queue would inherit its parent's labels."""


class YarnLabels(NodeLabels):
    pattern = r"[0-9A-Za-z][0-9A-Za-z_\-]{0,254}"

    def share(self, queue: QueueId, label: str) -> Address:
        return Address(*queue, label_key(label, "capacity"))

    def opening(self, document: Document, queue: QueueId, label: str) -> Iterator[Edit]:
        listed = document.value(access := Address(*queue, LABELS))
        if isinstance(listed, str) and {ANY_LABEL, label}.isdisjoint(words(listed)):
            yield Put(access, ",".join([*words(listed), label]))

    def removal(self, document: Document, label: str) -> Iterator[Edit]:
        for address, (value, _) in document.settings.items():
            # Templates, and queues that are no longer listed, put a prefix before the same keys.
            key = address.key.rpartition(".")[2]
            if f".{LABELS}.{label}." in f".{address.key}":
                yield Put(address, None)
            elif key in _WHEN_EMPTY and isinstance(value, str) and label in words(value):
                yield Put(address, ",".join(word for word in words(value) if word != label) or _WHEN_EMPTY[key])
