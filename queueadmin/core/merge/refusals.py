"""Faults that neither side had, and that appear only when their edits meet."""

from collections.abc import Iterator
from typing import Any

from queueadmin.core.document import Address, Document, QueueId
from queueadmin.core.findings import Finding, Severity, of_severity
from queueadmin.core.merge.conflicts import Conflict
from queueadmin.core.merge.sides import Sides, addresses
from queueadmin.core.scheduler import Scheduler
from queueadmin.core.snapshot import Environment


def new_errors(scheduler: Scheduler[Any], environment: Environment, sides: Sides, merged: Document) -> list[Finding]:
    def errors(document: Document) -> list[Finding]:
        return of_severity(scheduler.check(document, environment).findings, Severity.ERROR)

    found = errors(merged)
    if not found:
        return []
    inherited = {error.fingerprint for side in (sides.ours, sides.theirs) for error in errors(side)}
    return [error for error in found if error.fingerprint not in inherited]


def refusal_conflicts(title: str, sides: Sides, merged: Document, errors: list[Finding]) -> Iterator[Conflict]:
    edited = [
        address
        for address in dict.fromkeys([*addresses(sides.mine), *addresses(sides.live)])
        if address.owner in merged.queues and sides.ours.meaning(address) != sides.theirs.meaning(address)
    ]
    by_queue: dict[QueueId, list[Finding]] = {}
    for error in errors:
        by_queue.setdefault(error.owner, []).append(error)
    for queue, faults in by_queue.items():
        yield Conflict(
            "refused",
            queue,
            f"Together your edits make a config that {title} would refuse" + (f", at {queue}" if queue.path else ""),
            " ".join(fault.message for fault in faults),
            tuple(map(sides.row, _suspects(merged, edited, faults))),
        )


def _suspects(merged: Document, edited: list[Address], faults: list[Finding]) -> list[Address]:
    """The edited settings that a fault can come from: those above and below its queue, by the same key if any."""
    queue = faults[0].owner
    related = set(merged.subtree(queue)) if queue.path and queue in merged.queues else set()
    above: QueueId | None = queue
    while above is not None and above in merged.queues:
        related.add(above)
        above = merged.queues[above].parent
    near = [address for address in edited if address.owner in related]
    keys = {fault.setting for fault in faults}
    return [address for address in near if address.key in keys] or near
