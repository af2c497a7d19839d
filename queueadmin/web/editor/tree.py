"""The queue table and the capacity picture."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import NamedTuple
from urllib.parse import quote_plus

from queueadmin.core.assessment import Judged
from queueadmin.core.catalogue import Type
from queueadmin.core.document import QueueId
from queueadmin.core.findings import Severity
from queueadmin.core.scheduler import Share
from queueadmin.core.snapshot import LiveQueue
from queueadmin.core.units import MEMORY, VCORE, resources
from queueadmin.web.workspace import Workspace

ROW_BUDGET = 120
"""Deeper levels stay folded once the table has this many rows."""
MAX_ROWS = 1000
COLOURS = 6
NARROWEST = 0.005
SAME_PART = 0.001


class Tag(NamedTuple):
    tone: str
    text: str


@dataclass
class Row:
    queue: QueueId
    name: str
    depth: int
    link: str
    share: Share | None
    was: Share | None
    live: LiveQueue | None
    used: int | None
    children: int
    unfolded: bool
    status: str
    tags: list[Tag] = field(default_factory=list)
    why: str = ""
    """Where its backlog is explained, if it has no panel of its own."""
    measure: str = ""
    """The resource that its share of the cluster is of, unless that is memory."""

    @property
    def fill(self) -> str:
        """Use against the guarantee, or against the ceiling where nothing is guaranteed."""
        share = self.share or self.was
        limit = (share.guaranteed.get(MEMORY) or share.ceiling.get(MEMORY)) if share else None
        return f"{min(1, (self.used or 0) / limit):.3f}" if limit else ""


class Bar(NamedTuple):
    name: str
    title: str
    link: str
    x: str
    width: str
    level: int
    colour: int
    figure: str = ""

    @property
    def y(self) -> int:
        return 28 * self.level


class Excess(NamedTuple):
    """Of shares that add up to more than there is: where the whole ends in their picture, and their sum."""

    x: str
    total: str

    @classmethod
    def of(cls, fraction: float) -> "Excess | None":
        return cls(f"{1 / fraction:.3%}", f"{round(100 * fraction, 1):g}%") if fraction > 1.001 else None


def _kept_panel(workspace: Workspace) -> str | None:
    """Whoever is sharing out, or reading history, goes on with that at the next queue."""
    panel = workspace.query.get("panel")
    return panel if panel in ("share", "history") else None


class Tree:
    def __init__(self, workspace: Workspace, judged: Judged) -> None:
        self.workspace, self.judged = workspace, judged
        self.is_current = judged is workspace.judged
        self.live = judged.environment.live.by_id if judged.environment.live else {}
        self.top = QueueId(workspace.partition, "")
        self.search = workspace.query.get("q", "").strip().lower()
        self.prefix = workspace.link(q=workspace.query.get("q") or None, panel=_kept_panel(workspace), queue="")
        edited = workspace.change.version.queues if workspace.change else []
        self.edited = {QueueId(*pair) for pair in edited}
        self.parents: dict[QueueId, QueueId] = {}
        self.children: dict[QueueId, list[QueueId]] = {}
        self._gather()
        self.rows = list(islice(self._rows(), MAX_ROWS))

    @property
    def cut(self) -> bool:
        return len(self.rows) == MAX_ROWS

    @cached_property
    def shows_guarantees(self) -> bool:
        """Not where they are unknown, or where every capacity is written as that very amount."""
        shares = (row.share for row in self.rows if row.share and row.share.guaranteed)
        return any(share.capacity != resources(share.guaranteed) for share in shares)

    @property
    def headings(self) -> tuple[str, str]:
        """Of the share as it is written, and of what that comes to."""
        return ("Capacity", "Guaranteed") if self._has_capacity else ("Guaranteed", "In effect")

    @property
    def follows_largest(self) -> bool:
        """Can a queue's resources be unequal parts of the cluster, of which its share shows only the largest?"""
        return not self._has_capacity or any(row.measure for row in self.rows)

    @cached_property
    def _has_capacity(self) -> bool:
        return any(spec.type is Type.CAPACITY for spec in self.judged.scheduler.catalogue())

    @property
    def root(self) -> QueueId | None:
        return next(iter(self.children.get(self.top, ())), None)

    @property
    def home(self) -> QueueId | None:
        """Where a new queue goes unless another parent is chosen: under the selected parent, or beside a leaf."""
        queues, selected = self.judged.document.queues, self.workspace.selected
        if selected and selected.path:
            parent = queues[selected].parent
            return parent if parent and parent.path and not queues[selected].children else selected
        return self.root

    def _gather(self) -> None:
        """The draft's queues, then those that it removes, then those that only the scheduler has."""
        before = self.workspace.before
        for document in (self.judged.document, *([before.document] if before else [])):
            for queue, place in document.queues.items():
                if place.parent and queue not in self.parents:
                    self._adopt(queue, place.parent)
        for queue in sorted(self.live.keys() - self.parents.keys()):
            self._adopt(queue, QueueId(queue.partition, queue.path.rpartition(".")[0]))

    def _adopt(self, queue: QueueId, parent: QueueId) -> None:
        self.parents[queue] = parent
        self.children.setdefault(parent, []).append(queue)

    def _with_ancestors(self, queues: list[QueueId]) -> set[QueueId]:
        found: set[QueueId] = set()
        for queue in queues:
            while queue in self.parents and queue not in found:
                found.add(queue)
                queue = self.parents[queue]
        return found

    def _unfolded(self) -> set[QueueId]:
        selected = [self.workspace.selected] if self.workspace.selected else []
        edited = [self.parents[queue] for queue in islice(sorted(self.edited), 20) if queue in self.parents]
        unfolded, level, count = {self.top, *self._with_ancestors([*selected, *edited])}, [self.top], 0
        while below := [child for queue in level for child in self.children.get(queue, ())]:
            count += len(below)
            if count > ROW_BUDGET and len(level) > 1:
                break
            unfolded.update(level)
            level = below
        return unfolded

    def _rows(self) -> Iterator[Row]:
        found = [queue for queue in self.parents if self.search in queue.path.lower()] if self.search else []
        shown = self._with_ancestors(found) if self.search else None
        unfolded = self._unfolded() if shown is None else {self.top, *(self.parents[queue] for queue in shown)}
        marks: dict[QueueId, list[Tag]] = {}
        for finding in self.workspace.findings:
            if finding.severity is Severity.ERROR or (finding.code, finding.label) == (
                "below-use",
                self.workspace.label,
            ):
                tag = Tag("bad", "Error") if finding.severity is Severity.ERROR else Tag("warn", "Below its use")
                marks.setdefault(finding.owner, []).append(tag)
        stack = [(queue, 0) for queue in reversed(self.children.get(self.top, ()))]
        while stack:
            queue, depth = stack.pop()
            if shown is None or queue in shown:
                row = self._row(queue, depth, queue in unfolded)
                row.tags += dict.fromkeys(marks.get(queue, ()))
                yield row
                if queue in unfolded:
                    stack += [(child, depth + 1) for child in reversed(self.children.get(queue, ()))]

    def _row(self, queue: QueueId, depth: int, unfolded: bool) -> Row:
        label, before, live = self.workspace.label, self.workspace.before, self.live.get(queue)
        place = self.judged.document.queues.get(queue)
        had = before is not None and queue in before.document.queues
        if place is None:
            status = "removed" if had else "unlisted"
        else:
            status = "added" if before and not had else "changed" if queue in self.edited else ""
        return Row(
            queue,
            place.name if place else queue.path.rpartition(".")[2],
            min(depth, 10),
            self.prefix + quote_plus(queue.path) if place and self.is_current else "",
            self.judged.verdict.shares.get(queue, {}).get(label),
            before.verdict.shares.get(queue, {}).get(label) if before else None,
            live,
            live.used.get(label, {}).get(MEMORY, 0) if live else None,
            len(self.children.get(queue, ())),
            unfolded,
            status,
            list(self._tags(queue, status, live)),
            self._link_above(queue) if live and live.backlog and not place and self.is_current else "",
            self._measure(queue),
        )

    def _measure(self, queue: QueueId) -> str:
        shares, label, fraction = self.judged.verdict.shares, self.workspace.label, self._fraction(queue)
        if not (fraction and self.root and (whole := shares.get(self.root, {}).get(label))):
            return ""
        names = [
            name
            for name, amount in shares[queue][label].guaranteed.items()
            if whole.guaranteed.get(name) and abs(min(1, amount / whole.guaranteed[name]) - fraction) < SAME_PART
        ]
        return "" if not names or MEMORY in names else "cores" if VCORE in names else names[0]

    def _link_above(self, queue: QueueId) -> str:
        while queue in self.parents and queue not in self.judged.document.queues:
            queue = self.parents[queue]
        return self.prefix + quote_plus(queue.path)

    def _tags(self, queue: QueueId, status: str, live: LiveQueue | None) -> Iterator[Tag]:
        if status in ("added", "removed"):
            yield Tag("good", "New") if status == "added" else Tag("bad", "Removed")
        elif live and status == "unlisted":
            yield Tag("soft", "Auto-created") if live.dynamic else Tag("warn", "Not in the file")
        share = self.judged.verdict.shares.get(queue, {}).get(self.workspace.label)
        used = live.used.get(self.workspace.label, {}).get(MEMORY, 0) if live else 0
        if share and used > share.ceiling.get(MEMORY, used):
            yield Tag("warn", "Above its max")
        if live and live.backlog:
            yield Tag("warn", "Work is waiting")
        stopped = queue in self.judged.verdict.stopped
        if live and live.state != "RUNNING":
            yield Tag("warn", live.state.capitalize())
            if not stopped and status == "changed":
                yield Tag("good", "Reopens")
        elif stopped:
            yield Tag("warn", "Will stop" if live else "Stopped")

    @cached_property
    def _tops(self) -> list[QueueId]:
        return [queue for root in self.children.get(self.top, ()) for queue in self.children.get(root, ())]

    @property
    def excess(self) -> Excess | None:
        return Excess.of(sum(map(self._fraction, self._tops)))

    @property
    def picture(self) -> list[Bar]:
        """The two levels below root, each queue as wide as its share of the cluster."""
        scale = max(1.0, sum(map(self._fraction, self._tops)))
        bars, x = [], 0.0
        for number, top in enumerate(self._tops):
            width, inner = self._fraction(top) / scale, x
            bars.append((top, x, width, 0, number % COLOURS))
            children = self.children.get(top, [])
            inner_scale = max(scale, sum(map(self._fraction, children)) / width) if width else 1
            for child in children:
                bars.append((child, inner, self._fraction(child) / inner_scale, 1, number % COLOURS))
                inner += bars[-1][2]
            x += width
        return [self._bar(*bar) for bar in bars if bar[2] >= NARROWEST]

    def _fraction(self, queue: QueueId) -> float:
        share = self.judged.verdict.shares.get(queue, {}).get(self.workspace.label)
        return share.fraction if share and share.fraction and share.fraction > 0 else 0.0

    def _bar(self, queue: QueueId, x: float, width: float, level: int, colour: int) -> Bar:
        name, percent = queue.path.rpartition(".")[2], f"{round(100 * self._fraction(queue), 1):g}%"
        measure, label = self._measure(queue), self.workspace.label
        whole = f"{label} nodes" if label else "the cluster"
        title = f"{queue.path}: {percent} of {f'the {measure} of ' if measure else ''}{whole}"
        figure = "" if level else f"{percent} of {measure}" if measure else percent
        return Bar(name, title, self.prefix + quote_plus(queue.path), f"{x:.3%}", f"{width:.3%}", level, colour, figure)
