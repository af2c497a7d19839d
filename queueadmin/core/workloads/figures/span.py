"""The figures of all queues, for one span of time."""

import msgspec

from queueadmin.core.document import QueueId
from queueadmin.core.workloads.causes import compact
from queueadmin.core.workloads.figures.sums import Figures

ALL = "*"
"""In place of a label: all nodes together. No label can have this name."""


class Span(msgspec.Struct, array_like=True):
    seen: float = 0
    samples: int = 0
    """These two hold for every queue, also for one that did not exist. The queues' own are left at zero."""
    by_label: dict[str, dict[QueueId, Figures]] = msgspec.field(default_factory=lambda: {ALL: {}})
    """Where no label was used, this has only `ALL`, which then stands for the unlabelled nodes too."""

    def of(self, label: str) -> dict[QueueId, Figures]:
        return self.by_label.get(kept_as(label, len(self.by_label) > 1), {})

    def add(self, other: "Span", times: float = 1) -> None:
        self.seen += other.seen * times
        self.samples += other.samples
        if len(other.by_label) > 1 and len(self.by_label) == 1:
            add_queues(self.by_label.setdefault("", {}), self.by_label[ALL])
        for label in {*self.by_label, *other.by_label}:
            add_queues(self.by_label.setdefault(label, {}), other.of(label), times)

    def compact(self, most: int) -> None:
        """Where a queue has over twice so many causes, only the largest keep their user and holder."""
        for queues in self.by_label.values():
            for figures in queues.values():
                if len(figures.causes) > 2 * most:
                    figures.causes = compact(figures.causes, most)

    def shorten(self) -> None:
        """Keep seven digits of each sum, so that the rest compresses to almost nothing."""
        for queues in self.by_label.values():
            for figures in queues.values():
                figures.shorten()


def kept_as(label: str, labelled: bool) -> str:
    """The key that a label's figures have in a span."""
    return label if label or labelled else ALL


def add_queues(into: dict[QueueId, Figures], more: dict[QueueId, Figures], times: float = 1) -> None:
    for queue, figures in more.items():
        if (mine := into.get(queue)) is None:
            mine = into[queue] = Figures()
        mine.add(figures, times)
