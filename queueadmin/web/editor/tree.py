"""The queue table and the capacity picture."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from itertools import islice
from typing import NamedTuple
from urllib.parse import quote_plus

from queueadmin.core import units
from queueadmin.core.catalogue import Type
from queueadmin.core.comparison import CheckedConfig
from queueadmin.core.document import QueueId
from queueadmin.core.findings import Severity
from queueadmin.core.operations.amounts import other_resources
from queueadmin.core.parts.queue_tree import QueueTree
from queueadmin.core.scheduler import Share
from queueadmin.core.snapshot import LiveQueue, QueueState
from queueadmin.core.units import MEMORY, resources
from queueadmin.core.workloads.waiting_now import QueueWait
from queueadmin.web.editor.namespaces import NamespaceView
from queueadmin.web.editor.search import Search
from queueadmin.web.editor.share_bars import Picture, pictures
from queueadmin.web.workspace import Workspace
from queueadmin.workloads.now import waiting_now

ROW_BUDGET = 120
"""Deeper levels stay collapsed once the table has this many rows."""
MAX_ROWS = 1000
SAME_PART = 0.001


class RowStatus(StrEnum):
    SAME = ""
    ADDED = "added"
    REMOVED = "removed"
    CHANGED = "changed"
    UNLISTED = "unlisted"
    """The scheduler has the queue, but the config does not list it."""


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
    status: RowStatus
    tags: list[Tag] = field(default_factory=list)
    why: str = ""
    """Where its backlog is explained, if it has no panel of its own."""
    others: list[tuple[str, str]] = field(default_factory=list)
    """Of each resource besides memory and cores: what it is guaranteed, and what it uses. Either may be empty."""
    annotations: str = ""
    """What namespace annotations do to its limits, if there are any."""
    annotations_link: str = ""
    waiting: QueueWait | None = None
    """Who waits in it now. An unfolded parent leaves that to its children."""

    @property
    def parts(self) -> list[tuple[float | None, str]]:
        """Its share of the cluster: one figure, or where resources differ, one for each with its name."""
        parts = {name: part for name, part in self.share.parts.items() if part} if self.share else {}
        if not parts or (MEMORY in parts and max(parts.values()) - min(parts.values()) < SAME_PART):
            return [(self.share.fraction if self.share else None, "")]
        return [(parts[name], units.noun(name)) for name in units.in_order(parts)]

    @property
    def fill(self) -> str:
        """Use against the guarantee, or against the ceiling where nothing is guaranteed."""
        share = self.share or self.was
        limit = (share.guaranteed.get(MEMORY) or share.ceiling.get(MEMORY)) if share else None
        return f"{min(1, (self.used or 0) / limit):.3f}" if limit else ""


def _kept_panel(workspace: Workspace) -> str | None:
    """The Capacity or History panel stays open when another queue is selected."""
    panel = workspace.query.get("panel")
    return panel if panel in ("share", "history") else None


class Tree:
    def __init__(self, workspace: Workspace, checked: CheckedConfig) -> None:
        self.workspace, self.checked = workspace, checked
        self.is_current = checked is workspace.checked
        self.live = checked.environment.live.by_id if checked.environment.live else {}
        self.top = QueueId(workspace.partition, "")
        self.search = workspace.query.get("q", "").strip().lower()
        self.prefix = workspace.link(q=workspace.query.get("q") or None, panel=_kept_panel(workspace), queue="")
        edited = workspace.change.version.queues if workspace.change else []
        self.edited = {QueueId(*pair) for pair in edited}
        self.parents: dict[QueueId, QueueId] = {}
        self.children: dict[QueueId, list[QueueId]] = {}
        self.others = other_resources(checked)
        self.namespaces = NamespaceView.of(checked)
        self.waits = waiting_now(workspace.cluster)
        self._gather()
        self.query = Search(self.search, self.parents, checked.document, self.top)
        self.selectable = self.is_current and workspace.can_edit
        self.rows = list(islice(self._rows(), MAX_ROWS))

    @property
    def cut(self) -> bool:
        return len(self.rows) == MAX_ROWS

    @cached_property
    def shows_guarantees(self) -> bool:
        """Not where they are unknown, or where every capacity is written as that very amount."""
        shares = (row.share for row in self.rows if row.share and row.share.guaranteed)
        return any(share.capacity != resources(share.enforced_guarantee) for share in shares)

    @property
    def headings(self) -> tuple[str, str]:
        """Of the share as it is written, and of what that comes to."""
        return ("Capacity", "Guaranteed") if self._has_capacity else ("Guaranteed", "In effect")

    @cached_property
    def _has_capacity(self) -> bool:
        return any(spec.type is Type.CAPACITY for spec in self.checked.scheduler.catalogue())

    @property
    def root(self) -> QueueId | None:
        return next(iter(self.children.get(self.top, ())), None)

    @property
    def home(self) -> QueueId | None:
        """Where a new queue goes unless another parent is chosen: under the selected parent, or beside a leaf."""
        queues, selected = self.checked.document.queues, self.workspace.selected
        if selected and selected.path:
            parent = queues[selected].parent
            return parent if parent and parent.path and not queues[selected].children else selected
        return self.root

    def _gather(self) -> None:
        """The draft's queues, then those that it removes, then those that only the scheduler has."""
        before = self.workspace.before
        for document in (self.checked.document, *([before.document] if before else [])):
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
        shown = self._with_ancestors(list(self.query.found)) if self.search else None
        unfolded = self._unfolded() if shown is None else {self.top, *(self.parents[queue] for queue in shown)}
        marks: dict[QueueId, list[Tag]] = {}
        for finding in self.workspace.findings:
            if finding.severity is Severity.ERROR or (finding.code, finding.label) == (
                "below-use",
                self.workspace.label,
            ):
                tag = Tag("bad", "Error") if finding.severity is Severity.ERROR else Tag("warn", "Below its usage")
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
        place = self.checked.document.queues.get(queue)
        annotations = self.namespaces.label(queue)
        had = before is not None and queue in before.document.queues
        if place is None:
            status = RowStatus.REMOVED if had else RowStatus.UNLISTED
        else:
            status = (
                RowStatus.ADDED if before and not had else RowStatus.CHANGED if queue in self.edited else RowStatus.SAME
            )
        return Row(
            queue,
            place.name if place else queue.path.rpartition(".")[2],
            min(depth, 10),
            self.prefix + quote_plus(queue.path) if place and self.is_current else "",
            self.checked.verdict.shares.get(queue, {}).get(label),
            before.verdict.shares.get(queue, {}).get(label) if before else None,
            live,
            live.used.get(label, {}).get(MEMORY, 0) if live else None,
            len(self.children.get(queue, ())),
            unfolded,
            status,
            list(self._tags(queue, status, live)),
            self._link_above(queue) if live and live.backlog and not place and self.is_current else "",
            list(self._other_figures(queue, live)),
            annotations,
            self.workspace.link(queue=self._listed_above(queue).path) if annotations and self.is_current else "",
            None if unfolded and queue in self.children else self.waits.get(queue),
        )

    def _other_figures(self, queue: QueueId, live: LiveQueue | None) -> Iterator[tuple[str, str]]:
        share = self.checked.verdict.shares.get(queue, {}).get(self.workspace.label)
        sides = share.guaranteed if share else {}, live.used.get(self.workspace.label, {}) if live else {}
        for name in self.others:
            guaranteed, used = (units.quantity(name, side[name]) if side.get(name) else "" for side in sides)
            yield guaranteed, used

    def _link_above(self, queue: QueueId) -> str:
        return self.prefix + quote_plus(self._listed_above(queue).path)

    def _listed_above(self, queue: QueueId) -> QueueId:
        while queue in self.parents and queue not in self.checked.document.queues:
            queue = self.parents[queue]
        return queue

    def _tags(self, queue: QueueId, status: RowStatus, live: LiveQueue | None) -> Iterator[Tag]:
        if status in (RowStatus.ADDED, RowStatus.REMOVED):
            yield Tag("good", "New") if status == RowStatus.ADDED else Tag("bad", "Removed")
        elif live and (tree := QueueTree.of(self.checked.scheduler)) and tree.holds_unplaced(live):
            yield Tag("warn", "Not admitted")
        elif live and status == RowStatus.UNLISTED:
            yield Tag("soft", "Auto-created") if live.dynamic else Tag("warn", "Not in the file")
        share = self.checked.verdict.shares.get(queue, {}).get(self.workspace.label)
        used = live.used.get(self.workspace.label, {}) if live else {}
        if share and any(used.get(name, 0) > most for name, most in share.enforced_ceiling.items()):
            yield Tag("warn", "Above its max")
        if live and live.backlog and queue not in self.waits:
            yield Tag("warn", "Work is waiting")
        stopped = queue in self.checked.verdict.stopped
        if live and live.state != QueueState.RUNNING:
            yield Tag("warn", live.state.capitalize())
            if not stopped and status == RowStatus.CHANGED:
                yield Tag("good", "Reopens")
        elif stopped:
            yield Tag("warn", "Will stop" if live else "Stopped")

    @cached_property
    def pictures(self) -> list[Picture]:
        return pictures(self.checked, self.workspace.label, self.children, self.top, self.prefix, self.others)
