"""Starting and ending the use of a node label."""

import re
from decimal import Decimal
from typing import Any

from queueadmin.core.assessment import Judged
from queueadmin.core.document import BadEdit, Document, Edit, Put, QueueId
from queueadmin.core.labels import NodeLabels
from queueadmin.core.operations.basic import Operation
from queueadmin.core.pool import RELATIVE, Pool
from queueadmin.core.scheduler import Scheduler

NAME = r"[0-9A-Za-z][0-9A-Za-z_\-]{0,254}"


def label_keys(scheduler: Scheduler[Any]) -> NodeLabels | None:
    return scheduler.labels


class GrantLabel(Operation, frozen=True, kw_only=True, tag="grant-label"):
    """Give a queue and its ancestors access and a share: all there is, or nothing yet where siblings have some."""

    label: str

    @property
    def note(self) -> str:
        return f"Gave {self.queue} a share of {self.label}"

    def __call__(self, judged: Judged) -> Document:
        document, labels = judged.document, _labels(judged, self.label)
        pools = {(pool.parent, pool.label): pool for pool in reversed(list(judged.scheduler.pools(document)))}
        edits: list[Edit] = []
        queue = self.find(document)
        while parent := document.queues[queue].parent:
            if document.value(share := labels.share(queue, self.label)) is None:
                pool = pools.get((parent, self.label)) or pools.get((parent, ""))
                edits.append(Put(share, _first_share(pool)))
            edits += labels.opening(document, queue, self.label)
            queue = parent
        return document.edit(reversed(edits))


class DropLabel(Operation, frozen=True, kw_only=True, tag="drop-label"):
    """Remove every key of the label, and its name from every list."""

    label: str

    @property
    def note(self) -> str:
        return f"Took the label {self.label} out of every queue"

    def __call__(self, judged: Judged) -> Document:
        edits = list(_labels(judged, self.label).removal(judged.document, self.label))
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
    labels = judged.scheduler.labels
    return labels is None or judged.document.value(labels.share(queue, label)) is not None


def highest_with_nothing(judged: Judged, queue: QueueId, label: str) -> QueueId | None:
    """Of a queue and its ancestors, the first from root whose share is written as 0. None below it can get any."""
    document, share = judged.document, judged.verdict.shares.get(queue, {}).get(label)
    # The verdict is at hand after every edit, while the pools of a large config take a while.
    if judged.scheduler.labels is None or not queue.path or (share and share.fraction):
        return None
    pools = [pool for pool in judged.scheduler.pools(document) if pool.label == label]
    found = None
    while parent := document.queues[queue].parent:
        amounts = [pool.amounts[queue] for pool in pools if queue in pool.amounts]
        if amounts and not any(amounts) and has_share(judged, queue, label):
            found = queue
        queue = parent
    return found


def _labels(judged: Judged, label: str) -> NodeLabels:
    labels = judged.scheduler.labels
    if labels is None:
        raise BadEdit(f"{judged.scheduler.title} has no node labels.")
    if not re.fullmatch(labels.pattern, label):
        raise BadEdit(f"“{label}” cannot be a node label. Use letters and digits, then also - and _.")
    return labels
