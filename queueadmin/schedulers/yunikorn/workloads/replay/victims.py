"""Which pods the scheduler preempts for a pod whose queue has less than its guarantee."""

from collections.abc import Iterator, Sequence

from queueadmin.schedulers.yunikorn.versions import Version
from queueadmin.schedulers.yunikorn.workloads.replay.applications import Ask, Pod, Role
from queueadmin.schedulers.yunikorn.workloads.replay.ledger import Ledger
from queueadmin.schedulers.yunikorn.workloads.replay.nodes import Node
from queueadmin.schedulers.yunikorn.workloads.replay.queues import Queue

MOST_PREEMPTIONS = 100
"""For each pod of an application. Without it, a replay of queues that preempt each other might never end."""

Moved = dict[Queue, int]
"""What each queue would gain or lose by the victims that were chosen so far."""


def _youngest_first(pod: Pod) -> tuple[bool, float]:
    return pod.ask.role is Role.DRIVER, -pod.ask.asked


class Preemption:
    """One attempt, for one pod."""

    def __init__(self, ledger: Ledger, version: Version, ask: Ask) -> None:
        self.ledger, self.version, self.ask = ledger, version, ask
        self.leaf, self.request = ask.application.leaf, ask.request
        self.highest: dict[Queue, float] = {}
        """The leaves that may lose pods, each with the highest priority that it may lose."""

    def victims(self) -> tuple[Node, list[Pod]] | None:
        if self.leaf.guaranteed and not _covers(self._unused(self.leaf, {}), self.request.amounts):
            return None
        self.highest = dict(self._exposed())
        if not self.highest or not (found := self._best_node()):
            return None
        node, candidates = found
        victims = self._enough(candidates) or self._enough([*candidates, *self._further(node, candidates)])
        return (node, victims) if victims else None

    def _unused(self, queue: Queue, moved: Moved) -> dict[int, int]:
        """Of the guarantees of the queue and its ancestors, by resource. Empty if none counts."""
        # The core compares the paths as text, so it also takes root.a for an ancestor of root.ab.
        is_ancestor = queue is not self.leaf and self.leaf.path.startswith(queue.path)
        if is_ancestor and queue.guaranteed and self.leaf.guaranteed:
            return {}
        found = self._unused(queue.parent, moved) if queue.parent else {}
        if queue.guaranteed:
            used = self.ledger.packing.unpack(queue.whole - queue.room + moved.get(queue, 0))
            for number, amount in queue.guaranteed.items():
                own = amount - used[number]
                found[number] = own if queue is self.leaf else min(own, found.get(number, own))
        return found

    def _above_guarantee(self, leaf: Queue, moved: Moved) -> bool:
        unused = self._unused(leaf, moved)
        return not unused or any(amount < 0 and self.request.amounts[number] for number, amount in unused.items())

    def _exposed(self) -> Iterator[tuple[Queue, float]]:
        priority, packed, mask = self.ask.application.job.priority, self.request.packed, self.request.mask
        for child, parent in zip(self.leaf.upwards, self.leaf.upwards[1:], strict=False):
            at_max = self.version.preempts_within_max and (child.room - packed) & mask != mask
            if child.preemption == "fence" or at_max:
                return
            priority = child.offset if child.priority_fence else priority + child.offset
            for sibling in parent.children:
                if sibling is not child:
                    yield from self._exposed_below(sibling, priority, fenced=False)

    def _exposed_below(self, queue: Queue, priority: int, *, fenced: bool) -> Iterator[tuple[Queue, float]]:
        if queue.priority_fence and queue.offset > priority:
            return
        fenced, priority = fenced or queue.priority_fence, priority - (0 if queue.priority_fence else queue.offset)
        if queue.pods and queue.preemption != "disabled" and self._above_guarantee(queue, {}):
            yield queue, float("inf") if fenced else priority
        for child in queue.children:
            yield from self._exposed_below(child, priority, fenced=fenced)

    def _is_exposed(self, pod: Pod) -> bool:
        application = pod.ask.application
        if application.result.preempted > MOST_PREEMPTIONS * (application.tasks + 1):
            return False
        return application.leaf in self.highest and application.job.priority <= self.highest[application.leaf]

    def _take(self, pod: Pod, moved: Moved) -> bool | None:
        """False if its queue must keep it. None if the asking queue has no guarantee left for it, or for any more."""
        leaf = pod.ask.application.leaf
        if not self._above_guarantee(leaf, moved):
            return False
        _move(moved, leaf, -pod.request.packed)
        if not _covers(self._unused(self.leaf, moved), pod.request.amounts):
            return None
        _move(moved, self.leaf, pod.request.packed)
        return True

    def _best_node(self) -> tuple[Node, list[Pod]] | None:
        """The one where the fewest must go, and no driver if that can be."""
        best, least = None, None
        packed, mask = self.request.packed, self.request.mask
        fewest = 0 if self.ledger.nodes.find(self.request) else 1
        for node in self.ledger.nodes.all:
            if node.reserved not in (None, self.ask) or (node.whole - packed) & mask != mask:
                continue
            if (victims := self._on(node)) is not None:
                cost = (any(pod.ask.role is Role.DRIVER for pod in victims), len(victims))
                if least is None or cost < least:
                    best, least = (node, victims), cost
                if least == (False, fewest):
                    break
        return best

    def _on(self, node: Node) -> list[Pod] | None:
        packed, mask = self.request.packed, self.request.mask
        room, victims = node.room, []
        moved: Moved = {}
        for pod in sorted(filter(self._is_exposed, node.pods), key=_youngest_first):
            lacking = ~(room - packed) & mask
            taken = self._take(pod, moved) if pod.request.mask & lacking else False
            if not lacking or taken is None:
                break
            if taken:
                room += pod.request.packed
                victims.append(pod)
        return victims if (room - packed) & mask == mask else None

    def _further(self, node: Node, chosen: list[Pod]) -> Iterator[Pod]:
        """The youngest of the whole partition. Unless the node has room already, only those on it are of use."""
        moved: Moved = {}
        for pod in chosen:
            _move(moved, pod.ask.application.leaf, -pod.request.packed)
        others = (pod for leaf in self.highest for pod in leaf.pods if self._is_exposed(pod) and pod not in chosen)
        for pod in sorted(others, key=_youngest_first):
            if (taken := self._take(pod, moved)) is None:
                return
            if taken and (pod.node is node or not chosen):
                yield pod

    def _enough(self, candidates: list[Pod]) -> list[Pod]:
        """The core stops when the victims equal the request, or exceed it in any resource, such as `pods`."""
        total, wanted = 0, self.request.amounts
        for count, pod in enumerate(candidates, 1):
            total += pod.request.packed
            both = [pair for pair in zip(self.ledger.packing.unpack(total), wanted, strict=True) if all(pair)]
            if any(has > needs for has, needs in both) or all(has == needs for has, needs in both):
                return candidates[:count]
        return []


def _covers(unused: dict[int, int], amounts: Sequence[int]) -> bool:
    return bool(unused) and all(amounts[number] <= left for number, left in unused.items() if amounts[number])


def _move(moved: Moved, leaf: Queue, packed: int) -> None:
    for queue in leaf.upwards:
        moved[queue] = moved.get(queue, 0) + packed
