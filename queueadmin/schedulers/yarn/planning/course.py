"""Steps in the making, each tried on a model of the scheduler's memory."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from queueadmin.core.document import Address, Edit, Put, QueueId
from queueadmin.core.findings import Finding, Severity
from queueadmin.core.plan import Action, Step
from queueadmin.core.snapshot import Environment
from queueadmin.schedulers.yarn.conf import label_key
from queueadmin.schedulers.yarn.model import RUNNING, STOPPED, Queue, Tree
from queueadmin.schedulers.yarn.rules import start
from queueadmin.schedulers.yarn.rules.loading import listing
from queueadmin.schedulers.yarn.rules.memory import Memory
from queueadmin.schedulers.yarn.rules.refresh import Refreshed, refresh
from queueadmin.schedulers.yarn.rules.siblings import exact_percent
from queueadmin.schedulers.yarn.tree import build


@dataclass(frozen=True)
class Course:
    environment: Environment
    memory: Memory
    steps: tuple[Step, ...] = ()
    obstacles: tuple[Finding, ...] = ()
    """Why a refresh among the steps would be refused, apart from errors that its config has anyway."""
    notes: tuple[Finding, ...] = ()

    def edited(self, tree: Tree, edits: Sequence[Edit]) -> Tree:
        """Raises BadEdit."""
        return build(tree.document.edit(edits), tree.version, self.environment) if edits else tree

    def refresh(self, tree: Tree, summary: str, queues: Iterable[str] = ()) -> "Course":
        return self._after(refresh(self.memory, tree), summary, queues)

    def restart(self, tree: Tree, summary: str, queues: Iterable[str] = ()) -> "Course":
        step = Step(Action.RESTART, summary, tree.document.data, _ids(queues))
        return replace(self, memory=Memory.of(tree), steps=(*self.steps, step))

    def drain(self, paths: Sequence[str]) -> "Course":
        known = (path for path in paths if path in self.memory.queues)
        empty = {held.path: replace(held, state=STOPPED) for path in known for held in self.memory.subtree(path)}
        step = Step(
            Action.DRAIN,
            f"until {listing(list(paths))} {'has' if len(paths) == 1 else 'have'} no applications",
            None,
            _ids(paths),
        )
        memory = replace(self.memory, queues={**self.memory.queues, **empty})
        return replace(self, memory=memory, steps=(*self.steps, step))

    def settle(self, tree: Tree, summary: str) -> "Course":
        """Refresh to `tree`, by way of a variant where that alone would not end as a start does. Raises BadEdit."""
        result = refresh(self.memory, tree)
        wrong = [
            queue
            for path, queue in tree.queues.items()
            if (result.memory.queues[path].state == RUNNING) != (queue.state == RUNNING)
        ]
        reweighed = [queue for queue in tree.queues.values() if _keeps_old_weights(self.memory, tree, queue)]
        if not wrong and not reweighed:
            return self._after(result, summary)
        edits = [*(set_state(tree, queue.path, queue.state) for queue in wrong), *_as_weights(reweighed)]
        reopened = [queue.path for queue in wrong if queue.state == RUNNING]
        extras = [f"RUNNING written out for {listing(reopened)}"] if reopened else []
        extras += ["STOPPED written out for every stopped queue"] if len(wrong) > len(reopened) else []
        extras += ["the new percentages written as weights"] if reweighed else []
        bridged = self.refresh(self.edited(tree, edits), f"{summary}, with {' and '.join(extras)}", reopened)
        return bridged.refresh(tree, "load it again, exactly as written")

    def _after(self, result: Refreshed, summary: str, queues: Iterable[str] = ()) -> "Course":
        tree = result.memory.loaded
        anyway = {fault.fingerprint for fault in start.only_at_start(tree)} if result.faults else set()
        faults = [fault for fault in result.faults if fault.fingerprint not in anyway]
        return replace(
            self,
            memory=result.memory,
            steps=(*self.steps, Step(Action.REFRESH, summary, tree.document.data, _ids(queues))),
            obstacles=(*self.obstacles, *(fault for fault in faults if fault.severity is Severity.ERROR)),
            notes=(*self.notes, *(fault for fault in faults if fault.severity is not Severity.ERROR)),
        )


def set_state(tree: Tree, path: str, state: str) -> Put:
    """Also for a queue that the file does not list."""
    is_listed = QueueId("", path) in tree.document.queues
    return Put(Address("", path, "state") if is_listed else Address("", "", f"{path}.state"), state)


def remembered_weights(memory: Memory, tree: Tree, parent: Queue) -> Iterator[tuple[float, float]]:
    """For children that go from a weight to a percentage: the share that the weight gave, and the new one.

    A refresh never clears the first, and the scheduler uses the larger of the two.
    """
    for child in parent.children if tree.legacy else ():
        held = memory.queues.get(child.path)
        if not held or held.leaf != child.leaf or child.absolute:
            continue
        for label, portion in child.portions.items():
            old = held.portions.get(label)
            if old and old.normalized_weight > 0 and portion.written.weight < 0:
                yield old.normalized_weight, portion.written.fraction


def _keeps_old_weights(memory: Memory, tree: Tree, parent: Queue) -> bool:
    is_percent = all(child.portions[""].written.weight < 0 for child in parent.children)
    return is_percent and any(old > new for old, new in remembered_weights(memory, tree, parent))


def _as_weights(parents: Iterable[Queue]) -> Iterator[Edit]:
    for child in (child for parent in parents for child in parent.children):
        for label in child.configured_labels:
            if (written := child.portions[label].written).weight < 0:
                yield Put(Address("", child.path, label_key(label, "capacity")), f"{exact_percent(written):f}w")


def _ids(paths: Iterable[str]) -> tuple[QueueId, ...]:
    return tuple(QueueId("", path) for path in paths)
