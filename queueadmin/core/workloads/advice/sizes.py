"""The guarantees that right-sizing changes, beside the needs that they follow."""

from collections.abc import Iterator

from queueadmin.core import units
from queueadmin.core.document import Document, QueueId
from queueadmin.core.wording import of_label
from queueadmin.core.workloads.advice.advice import Sized
from queueadmin.core.workloads.advice.resharing import share_of
from queueadmin.core.workloads.advice.trials import Bench

SAME = 0.005
"""A guarantee that changes by less was only rounded."""


def sizes(bench: Bench, document: Document) -> Iterator[Sized]:
    """One for each queue and label: of memory, or else of the first resource that changes."""
    for queue, by_label in bench.checked(document).verdict.shares.items():
        for label, share in by_label.items():
            old, new = share_of(bench.live, queue, label).guaranteed, share.guaranteed
            pairs = ((name, old.get(name, 0), new.get(name, 0)) for name in units.in_order({*old, *new}))
            changed = [(name, was, now) for name, was, now in pairs if abs(now - was) > SAME * max(was, now)]
            for resource, before, proposed in changed[:1]:
                yield Sized(
                    partition=queue.partition,
                    queue=queue.path,
                    label=label,
                    resource=resource,
                    mean_need=round(bench.demand.mean(queue, label, resource)),
                    busy_need=round(bench.demand.busy(queue, label, resource)),
                    before=before,
                    proposed=proposed,
                )


def size_sentence(size: Sized) -> str:
    amounts = (size.before, size.proposed, size.mean_need, size.busy_need)
    before, proposed, mean, busy = (units.quantity(size.resource, each) for each in amounts)
    return (
        f"{QueueId(size.partition, size.queue)}'s guarantee{of_label(size.label)} goes from {before} to {proposed}. "
        f"It needed {mean} on average, and {busy} in busy times."
    )
