"""What a config and the nodes allow each leaf, worked out once and kept for every poll."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from queueadmin.core import paths
from queueadmin.core.workloads.causes import Cause, CauseCode
from queueadmin.schedulers.hadoop import java
from queueadmin.schedulers.yarn import model, resources, templates
from queueadmin.schedulers.yarn.conf import LABELS, label_key
from queueadmin.schedulers.yarn.document import YarnDocument
from queueadmin.schedulers.yarn.model import ANY_LABEL, Queue, Tree
from queueadmin.schedulers.yarn.per_user.created import Leaves
from queueadmin.schedulers.yarn.per_user.room import FACTOR, MAXIMUM, Room, ceiling, enforced, weight_key
from queueadmin.schedulers.yarn.resources import Vector
from queueadmin.schedulers.yarn.workloads.causes.kinds import Kind

NodeSizes = Mapping[str, Counter[Vector]]
"""By label: how many usable nodes have each size."""

_MOST_KEPT = 50_000


class Cap(NamedTuple):
    """The most that a queue, or one of its users, can hold."""

    path: str
    most: Vector
    cause: Cause


def decimal(value: float) -> str:
    return f"{java.shortest(java.f32(value)):g}"


class Limits:
    def __init__(self, _document: YarnDocument, tree: Tree, nodes: NodeSizes | None) -> None:
        self.tree, self.nodes = tree, nodes
        self.queue = lru_cache(_MOST_KEPT)(Leaves(tree).get)
        self.leaf = lru_cache(_MOST_KEPT)(self._leaf)

    def _leaf(self, path: str, label: str, created: int) -> "Leaf | None":
        """`created` queues are in use under its parent. With weights, each of them makes the others smaller."""
        if not (queue := self.queue(path)):
            return None
        parent, portion = queue.parent, self.tree.portion(queue, label)
        if created > 1 and path not in self.tree.queues and parent and parent.kind is model.Kind.V2:
            alone = portion.minimum[0] / max(1, self.tree.portion(parent, label).minimum[0])
            smaller = replace(portion, minimum=resources.times(portion.minimum, 1 / (1 + (created - 1) * alone)))
            queue = replace(queue, portions={**queue.portions, label: smaller})
        return Leaf(self, Room(self.tree, queue, label))

    def cause(self, code: CauseCode, kind: Kind, queue: Queue, key: str, value: str, label: str = "") -> Cause:
        """A created queue has its settings from a template, so the cause names that."""
        tree = self.tree
        if queue.path in tree.queues:
            return Cause(code, kind, "", queue.path, key, value, label)
        parent = tree.queues[paths.nearest(queue.path, tree.queues)]
        own = templates.V2_LEAF if queue.leaf else templates.V2_PARENT
        kinds = (templates.V1,) if parent.kind is model.Kind.V1 else (own, templates.V2_ANY)
        template = next((each for each in kinds if key in tree.templates.sources(parent.path, each)), kinds[0])
        return Cause(code, kind, "", parent.path, f"{template}.{key}", value, label)


class Leaf:
    """One leaf, on the nodes of one label."""

    def __init__(self, limits: Limits, room: Room) -> None:
        self.limits, self.room = limits, room
        self.tree, self.queue, self.label = room.tree, room.queue, room.label
        self.lineage = list(self.queue.lineage())
        self._user_caps: dict[str, Cap | None] = {}

    def cause(self, code: CauseCode, kind: Kind, key: str, value: str) -> Cause:
        return self.limits.cause(code, kind, self.queue, key, value, self.label)

    @cached_property
    def ceilings(self) -> list[Cap]:
        """Its own and those above it, where they are lower than the parent's."""
        tree, label, counted = self.tree, self.label, enforced(self.tree)
        found = []
        for queue in self.lineage:
            most = ceiling(tree, queue, label)
            if queue.parent and most[:counted] != ceiling(tree, queue.parent, label)[:counted]:
                key, value = label_key(label, MAXIMUM), tree.portion(queue, label).written_maximum.text or "not set"
                cause = self.limits.cause(CauseCode.CEILING, Kind.CEILING, queue, key, value.strip(), label)
                found.append(Cap(queue.path, most, cause))
        return found

    @cached_property
    def closed(self) -> Cause | None:
        """Why it can have none of these nodes, whatever else runs."""
        label, nodes = self.label, self.limits.nodes
        if label and self.queue.labels.isdisjoint((ANY_LABEL, label)):
            return self.cause(CauseCode.LABEL, Kind.NO_ACCESS, LABELS, ",".join(sorted(self.queue.labels)) or "empty")
        if nodes is not None and not nodes.get(label):
            if label:
                return Cause(CauseCode.LABEL, Kind.NO_LABELLED_NODES, label=label)
            return Cause(CauseCode.CLUSTER_FULL, Kind.NO_NODES)
        if label and not self.room.ceiling[0]:
            lacking = next((each for each in self.lineage[-2::-1] if label not in each.portions), None)
            if lacking:
                key = label_key(label, "capacity")
                return self.limits.cause(CauseCode.LABEL, Kind.NO_SHARE, lacking, key, "not set", label)
        return None

    @cached_property
    def factor(self) -> Cause:
        return self.cause(CauseCode.USER_LIMIT, Kind.FACTOR, FACTOR, decimal(self.queue.user_limit_factor))

    def user_cap(self, user: str) -> Cap | None:
        """None where one user can reach the ceiling."""
        user = user if user in self.room.weights else ""
        if user not in self._user_caps:
            most, bound = self.room.compared_with(user), self.room.most(user).bound
            cause = None
            if bound.key == FACTOR:
                cause = self.factor
            elif bound.key == weight_key(user):
                owner = next(each for each in self.lineage if user in each.user_weights)
                weight = decimal(self.room.weights[user])
                cause = self.limits.cause(CauseCode.USER_LIMIT, Kind.WEIGHT, owner, bound.key, weight, self.label)
            self._user_caps[user] = Cap(self.queue.path, most, cause) if cause else None
        return self._user_caps[user]

    def fits_a_node(self, container: Vector) -> bool:
        sizes = (self.limits.nodes or {}).get(self.label)
        return not sizes or any(self.tree.calculator.fits(container, size) for size in sizes)
