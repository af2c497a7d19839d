"""What one poll saw, as the figures of one second."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from queueadmin.core.document import QueueId
from queueadmin.core.scheduler import Share
from queueadmin.core.units import MB, MEMORY, VCORE
from queueadmin.core.workloads.causes import Moment, Wait
from queueadmin.core.workloads.figures.places import ROOT, amounts, queue_of, with_ancestors
from queueadmin.core.workloads.figures.span import ALL, Span, add_queues
from queueadmin.core.workloads.figures.sums import Amounts, Figures, add_each
from queueadmin.core.workloads.recording import RecordedApplication, Sample

Shares = Mapping[QueueId, Mapping[str, Share]]
UNRECORDED = frozenset({"pods"})
"""A limit can name this, but no size in a recording does. Its use would read as zero."""


class _Load:
    """The applications of one queue on one label."""

    def __init__(self) -> None:
        self.held: dict[str, float] = {MEMORY: 0, VCORE: 0}
        self.asked: dict[str, float] = {MEMORY: 0, VCORE: 0}

    def take(self, sample: Sample) -> None:
        self.held[MEMORY] += sample.held_mb * MB
        self.held[VCORE] += sample.held_vcores * 1000
        self.asked[MEMORY] += sample.asked_mb * MB
        self.asked[VCORE] += sample.asked_vcores * 1000
        if sample.held_other:
            add_each(self.held, sample.held_other)
        if sample.asked_other:
            add_each(self.asked, sample.asked_other)


def instant(moment: Moment, waits: Iterable[Wait], shares: Shares) -> Span:
    loads = _loads(moment)
    for queue, labels in shares.items():
        for label in labels:
            loads.setdefault((label, queue), _NO_LOAD)
    by_label: dict[str, dict[QueueId, Figures]] = {"": {}}
    for (label, queue), load in loads.items():
        by_label.setdefault(label, {})[queue] = _figures(queue, load, shares.get(queue, {}).get(label))
    for (label, leaf), waiting in _waiting(waits).items():
        for queue in with_ancestors(leaf):
            figures = by_label.setdefault(label, {}).setdefault(queue, Figures())
            figures.waiting, figures.waited = figures.waiting + waiting.waiting, 1
            add_each(figures.by_code, waiting.by_code)
        own = by_label[label][leaf]
        own.causes, own.user_waiting = waiting.causes, waiting.user_waiting
    if len(by_label) == 1:
        return Span(seen=1, by_label={ALL: by_label[""]})
    return Span(seen=1, by_label=by_label | {ALL: _together(by_label.values())})


_NO_LOAD = _Load()


def _label(application: RecordedApplication) -> str:
    """That on which it waits."""
    unstarted = application.started is None and application.master_label is not None
    return (application.master_label or "") if unstarted else application.label


def _loads(moment: Moment) -> dict[tuple[str, QueueId], _Load]:
    leaves: defaultdict[tuple[str, QueueId], _Load] = defaultdict(_Load)
    for application, sample in moment:
        queue, master = queue_of(application), application.master
        load = leaves[_label(application), queue]
        load.take(sample)
        if master and application.master_label is not None and sample.held_containers:
            size = amounts(min(master.memory_mb, sample.held_mb), min(master.vcores, sample.held_vcores), None)
            add_each(load.held, size, -1)
            add_each(leaves[application.master_label, queue].held, size)
    loads: defaultdict[tuple[str, QueueId], _Load] = defaultdict(_Load)
    for (label, leaf), load in leaves.items():
        for queue in with_ancestors(leaf):
            add_each(loads[label, queue].held, load.held)
            add_each(loads[label, queue].asked, load.asked)
    return dict(loads)


def _figures(queue: QueueId, load: _Load, share: Share | None) -> Figures:
    guarantee, ceiling = (share.guaranteed, share.ceiling) if share else ({}, {})
    resources = {}
    for name in {*load.held, *load.asked} | ({*guarantee, *ceiling} - UNRECORDED):
        used, pending = load.held.get(name, 0), load.asked.get(name, 0)
        sums = resources[name] = Amounts(used=used, pending=pending, peak=used, pending_peak=pending)
        if share is None or name in share.unenforced:
            continue
        if name in guarantee or queue.path != ROOT:  # The root has nobody to borrow from.
            sums.guarantee_known, sums.guaranteed = 1, guarantee.get(name, 0)
            sums.borrowed, sums.unused = max(0, used - sums.guaranteed), max(0, sums.guaranteed - used)
        if name in ceiling:
            sums.ceiling_known, sums.ceiling = 1, ceiling[name]
    return Figures(resources=resources)


def _waiting(waits: Iterable[Wait]) -> dict[tuple[str, QueueId], Figures]:
    leaves: defaultdict[tuple[str, QueueId], Figures] = defaultdict(Figures)
    for application, cause, weight in waits:
        if weight:
            figures = leaves[_label(application), queue_of(application)]
            figures.waiting += weight
            figures.causes[cause] = figures.causes.get(cause, 0) + weight
            figures.user_waiting[application.user] = figures.user_waiting.get(application.user, 0) + weight
    for figures in leaves.values():
        for cause, weight in figures.causes.items():
            figures.by_code[cause.code] = figures.by_code.get(cause.code, 0) + weight
    return leaves


def _together(labels: Iterable[dict[QueueId, Figures]]) -> dict[QueueId, Figures]:
    """The labels share one second, so their peaks add up and their seconds do not."""
    together: dict[QueueId, Figures] = {}
    for queues in labels:
        add_queues(together, queues)
    for figures in together.values():
        figures.waited = min(1, figures.waited)
        for sums in figures.resources.values():
            sums.peak, sums.pending_peak = sums.used, sums.pending
            sums.guarantee_known, sums.ceiling_known = min(1, sums.guarantee_known), min(1, sums.ceiling_known)
    return together
