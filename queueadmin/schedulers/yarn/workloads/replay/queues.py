"""The queues that jobs have used so far, with the limits of the config that is in force."""

from dataclasses import replace

from queueadmin.core import paths
from queueadmin.core.snapshot import Node
from queueadmin.schedulers.hadoop import java
from queueadmin.schedulers.yarn import resources
from queueadmin.schedulers.yarn.model import Kind, Queue, Tree
from queueadmin.schedulers.yarn.per_user.created import Leaves
from queueadmin.schedulers.yarn.per_user.room import Room, ceiling
from queueadmin.schedulers.yarn.resources import DominantCalculator
from queueadmin.schedulers.yarn.rules.preemption import EXEMPT
from queueadmin.schedulers.yarn.workloads.replay.arithmetic import Arithmetic, DominantArithmetic
from queueadmin.schedulers.yarn.workloads.replay.created import setting
from queueadmin.schedulers.yarn.workloads.replay.nodes import Nodes
from queueadmin.schedulers.yarn.workloads.replay.state import QueueCounts, QueueUse, UserUse


class Queues:
    def __init__(self, tree: Tree, nodes: tuple[Node, ...]) -> None:
        self.tree = tree
        self.counts: dict[str, QueueCounts] = {}
        self.roots: list[QueueUse] = []
        self._leaves = Leaves(tree)
        self._nodes = nodes
        self._arithmetic = DominantArithmetic if isinstance(tree.calculator, DominantCalculator) else Arithmetic
        self._created: dict[str, dict[str, Queue]] = {}
        """By the path of a parent: the children that the scheduler has created, and not yet deleted."""
        self._shared_among: dict[str, int] = {}

    def load(self, tree: Tree) -> None:
        """A refresh. A queue that is gone keeps its limits for the applications that it still has."""
        self.tree, self._leaves = tree, Leaves(tree)
        self._created.clear()
        self._shared_among.clear()
        for path, counts in self.counts.items():
            found = tree.queues.get(path) or self._leaves.get(path)
            counts.is_open = bool(found and found.leaf and _is_running(found))
            counts.settings = found or counts.settings
        for counts in self.counts.values():
            if counts.applications:
                self._register(counts.settings)
        for counts in self.counts.values():
            for use in counts.uses.values():
                self._set_limits(use)

    def leaf(self, path: str) -> QueueCounts | None:
        """None if it takes no applications."""
        if not (counts := self.counts.get(path)):
            if not (settings := self._leaves.get(path)):
                return None
            counts = self._counts(settings)
        if not counts.is_open:
            return None
        if path not in self.tree.queues and (parent := self._register(counts.settings)):
            self._share_again(parent)
            for each in reversed(counts.lineage):
                for use in each.uses.values() if each.settings.path not in self.tree.queues else ():
                    self._set_limits(use)
        return counts

    def delete(self, counts: QueueCounts) -> None:
        """A created queue has been empty for long enough. Its siblings get its share."""
        parent = counts.settings.parent
        if parent and self._created.get(parent.path, {}).pop(counts.settings.path, None):
            self._share_again(parent)

    def user(self, counts: QueueCounts, label: str, name: str) -> UserUse:
        leaf = self._use(counts, label)
        if not (user := leaf.users.get(name)):
            user = leaf.users[name] = UserUse(name, leaf, leaf.room.weights.get(name, 1))
        return user

    def forget(self, counts: QueueCounts, user: str) -> None:
        """The user has no applications left in this leaf."""
        for use in counts.uses.values():
            use.users.pop(user, None)

    def _counts(self, settings: Queue) -> QueueCounts:
        if not (counts := self.counts.get(settings.path)):
            above = self._counts(settings.parent).lineage if settings.parent else ()
            counts = self.counts[settings.path] = QueueCounts(settings, is_open=settings.leaf and _is_running(settings))
            counts.lineage = (counts, *above)
        return counts

    def _use(self, counts: QueueCounts, label: str) -> QueueUse:
        if use := counts.uses.get(label):
            return use
        parent = self._use(counts.lineage[1], label) if counts.settings.parent else None
        nodes = parent.nodes if parent else self._nodes_of(label)
        use = QueueUse(counts, nodes, parent, Room(self.tree, counts.settings, label))
        use.lineage = (use, *(parent.lineage if parent else ()))
        counts.uses[label] = use
        (parent.children if parent else self.roots).append(use)
        self._set_limits(use)
        return use

    def _nodes_of(self, label: str) -> Nodes:
        types = self.tree.site.types
        sizes = (resources.from_resources(node.usable, types) for node in self._nodes if node.label == label)
        return Nodes(sizes, self._arithmetic(self.tree.total(label)), types)

    def _set_limits(self, use: QueueUse) -> None:
        tree, label, arithmetic = self.tree, use.room.label, use.nodes.arithmetic
        settings = self._with_share(use.counts.settings, label)
        use.room = Room(tree, settings, label)
        use.guarantee = arithmetic.megabytes(arithmetic.pack(use.room.portion.minimum))
        use.ceiling = arithmetic.pack(ceiling(tree, settings, label))
        above = use.parent.capped if use.parent else ()
        use.capped = above if use.parent and use.ceiling == use.parent.ceiling else (use, *above)
        use.by_priority = settings.ordering_policy == "priority-utilization"
        use.is_fair = settings.ordering_policy == "fair" or settings.ordering_policy.endswith(".FairOrderingPolicy")
        use.shares_among_users = settings.user_limit < 100 or any(each < 1 for each in use.room.weights.values())
        inherited = use.parent is not None and not use.parent.preemptable
        use.preemptable = not java.configured_flag(setting(tree, settings, EXEMPT), inherited)
        use.master_limits.clear()
        use.user_limits.clear()
        for user in use.users.values():
            user.weight = use.room.weights.get(user.name, 1)

    def _register(self, queue: Queue) -> Queue | None:
        """Note a created queue and its created parents. Returns the highest parent that has a new child."""
        changed = None
        for each in queue.lineage():
            if each.parent and each.path not in self.tree.queues:
                siblings = self._created.setdefault(each.parent.path, {})
                if each.path not in siblings:
                    siblings[each.path], changed = each, each.parent
        return changed

    def _share_again(self, parent: Queue) -> None:
        count, last = len(self._created[parent.path]), self._shared_among.get(parent.path, 0)
        if parent.kind is Kind.V1:
            if all((count + 1) * each.capacity <= 1 for each in parent.template.values()):
                return
        elif abs(count - last) < last / 10:
            return  # Among many queues, one more or less changes too little to be worth the time.
        self._shared_among[parent.path] = count
        below = list(self._counts(parent).uses.values())
        for use in below:
            busy = [child for child in use.children if self._exists(child.counts.settings.path)]
            for child in busy:
                self._set_limits(child)
            below += busy

    def _exists(self, path: str) -> bool:
        return path in self.tree.queues or path in self._created.get(paths.above(path), ())

    def _with_share(self, queue: Queue, label: str) -> Queue:
        """With the guarantee that it has beside the created queues that exist now."""
        factor = 1.0
        for each in queue.lineage() if self._created else ():
            if each.parent and (created := self._created.get(each.parent.path)):
                factor *= self._dilution(each, each.parent, created, label)
        if factor == 1 or not (portion := queue.portions.get(label)):
            return queue
        portion = replace(portion, minimum=resources.times(portion.minimum, factor))
        return replace(queue, portions={**queue.portions, label: portion})

    def _dilution(self, queue: Queue, parent: Queue, created: dict[str, Queue], label: str) -> float:
        """The model gives a queue what it has with no other created queue beside it."""
        tree = self.tree
        if parent.kind is Kind.V1:
            # The template's capacity goes to the first queues, and any further one has none.
            capacity = tree.portion(queue, label).capacity
            earlier = list(created).index(queue.path) if queue.path in created else 0
            return float((earlier + 1) * capacity <= 1.0001)
        own = tree.portion(queue, label).written.weight
        if own <= 0:
            return 1
        listed = sum(max(0, tree.portion(each, label).written.weight) for each in parent.listed)
        added = len(created) * max(0, tree.portion(next(iter(created.values())), label).written.weight)
        return (listed + (own if queue.path in created else 0)) / ((listed + added) or own)


def _is_running(queue: Queue) -> bool:
    return all(each.running for each in queue.lineage())
