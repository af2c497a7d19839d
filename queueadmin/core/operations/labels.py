"""Starting and ending the use of a node label, from what the catalogue says of its keys."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from queueadmin.core.assessment import Judged
from queueadmin.core.catalogue import Spec
from queueadmin.core.document import Address, BadEdit, Document, Put, QueueId, Value
from queueadmin.core.lines import words
from queueadmin.core.operations.basic import Operation
from queueadmin.core.pool import RELATIVE, Pool
from queueadmin.core.scheduler import Scheduler

NAME = r"[0-9A-Za-z][0-9A-Za-z_\-]{0,254}"
NO_LABELS = " "


@dataclass(frozen=True)
class LabelKeys:
    share: str
    """With `*` for the label."""
    lists: frozenset[str]
    """The settings whose values name labels."""

    @property
    def access(self) -> str:
        return self.share.partition(".*")[0]


def label_keys(scheduler: Scheduler[Any]) -> LabelKeys | None:
    share: Spec | None = next((spec for spec in scheduler.catalogue() if spec.per_label), None)
    if share is None:
        return None
    lists = (spec.key for spec in scheduler.catalogue() if spec.group == share.group and not spec.per_label)
    return LabelKeys(share.key, frozenset(lists))


class GrantLabel(Operation, frozen=True, kw_only=True, tag="grant-label"):
    """Give a queue and its ancestors access and a share: all there is, or nothing yet where siblings have some."""

    label: str

    @property
    def note(self) -> str:
        return f"Gave {self.queue} a share of {self.label}"

    def __call__(self, judged: Judged) -> Document:
        document, keys = judged.document, _keys(judged, self.label)
        pools = {(pool.parent, pool.label): pool for pool in reversed(list(judged.scheduler.pools(document)))}
        edits, queue = [], self.find(document)
        while parent := document.queues[queue].parent:
            share, access = Address(*queue, keys.share.replace("*", self.label)), Address(*queue, keys.access)
            if document.value(share) is None:
                pool = pools.get((parent, self.label)) or pools.get((parent, ""))
                edits.append(Put(share, _first_share(pool)))
            listed = document.value(access)
            if isinstance(listed, str) and {"*", self.label}.isdisjoint(words(listed)):
                edits.append(Put(access, ",".join([*words(listed), self.label])))
            queue = parent
        return document.edit(reversed(edits))


class DropLabel(Operation, frozen=True, kw_only=True, tag="drop-label"):
    """Remove every key of the label, and its name from every list."""

    label: str

    @property
    def note(self) -> str:
        return f"Took the label {self.label} out of every queue"

    def __call__(self, judged: Judged) -> Document:
        keys, edits = _keys(judged, self.label), []
        for address, (value, _) in judged.document.settings.items():
            # Templates, and queues that are no longer listed, put a prefix before the same keys.
            key = address.key.rpartition(".")[2]
            if f".{keys.access}.{self.label}." in f".{address.key}":
                edits.append(Put(address, None))
            elif key in keys.lists and isinstance(value, str) and self.label in words(value):
                edits.append(Put(address, _without(self.label, value, is_access=key == keys.access)))
        if not edits:
            raise BadEdit(f"No setting names the label {self.label}.")
        return judged.document.edit(edits)


def _first_share(siblings: Pool | None) -> str:
    """All there is cannot be written as an amount, which would be wrong once the label has other nodes."""
    if siblings is None:
        return "100"
    if siblings.unit not in RELATIVE or (siblings.label and any(siblings.amounts.values())):
        return siblings.write(Decimal(0))
    return "100" if siblings.part else siblings.write(Decimal(100))


def has_share(judged: Judged, queue: QueueId, label: str) -> bool:
    keys = label_keys(judged.scheduler)
    return keys is None or judged.document.value(Address(*queue, keys.share.replace("*", label))) is not None


def _without(label: str, listed: str, *, is_access: bool) -> Value | None:
    # With no list of its own, a queue would inherit its parent's labels.
    return ",".join(word for word in words(listed) if word != label) or (NO_LABELS if is_access else None)


def _keys(judged: Judged, label: str) -> LabelKeys:
    keys = label_keys(judged.scheduler)
    if keys is None:
        raise BadEdit(f"{judged.scheduler.title} has no node labels.")
    if not re.fullmatch(NAME, label):
        raise BadEdit(f"“{label}” cannot be a node label. Use letters and digits, then also - and _.")
    return keys
