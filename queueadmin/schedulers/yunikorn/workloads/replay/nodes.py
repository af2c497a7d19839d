"""The nodes of one partition during a replay, in the order in which the scheduler tries them."""

from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from queueadmin.core import snapshot
from queueadmin.core.units import MEMORY, VCORE
from queueadmin.schedulers.yunikorn.resource_names import PODS
from queueadmin.schedulers.yunikorn.workloads.replay.amounts import UNLIMITED, Packing, Request

if TYPE_CHECKING:
    from queueadmin.schedulers.yunikorn.workloads.replay.applications import Ask, Pod

SCORE_STEPS = 1 << 40
"""Scores are whole numbers, so that a node has the same score each time that it holds the same pods."""


class Node:
    __slots__ = ("capacity", "costs", "pods", "rank", "reserved", "room", "source", "whole")

    def __init__(self, source: snapshot.Node, packing: Packing) -> None:
        self.source = source
        absent = {name: UNLIMITED if name == PODS else 0 for name in packing.names}
        self.capacity = {**absent, **source.capacity}
        self.whole, self.room = packing.room(self.capacity), packing.room({**absent, **source.usable})
        self.pods: dict[Pod, None] = {}
        self.reserved: Ask | None = None
        self.rank = 0
        """Its score, and in the lowest digits its number."""
        self.costs: dict[Request, int] = {}
        """What each request adds to the rank."""


class Nodes:
    def __init__(self, sources: Sequence[snapshot.Node], packing: Packing) -> None:
        usable = (node for node in sources if node.schedulable and node.ready is not False)
        self.packing, self.all = packing, [Node(node, packing) for node in usable]
        self.unreserved = Counter(node.whole for node in self.all)
        """How many there are of each size."""
        self.ready: dict[Ask, Node] = {}
        """The reservations whose node has room."""
        self.ranks: list[int] = []
        self.too_large: list[Request] = []
        """The requests for which no unreserved node has room."""
        self.weights: Mapping[str, float] = {}
        self.direction = 1

    def sort(self, policy: Mapping[str, Any]) -> None:
        """The fair policy tries the emptiest node first, and binpacking the fullest."""
        self.weights = policy.get("resourceweights") or {MEMORY: 1, VCORE: 1}
        self.direction = -1 if policy.get("type") == "binpacking" else 1
        for number, node in enumerate(self.all):
            node.costs = {}
            held = sum(self._cost(node, pod.request) for pod in node.pods)
            node.rank = number + self._score(node, node.source.occupied) + held
        self.ranks = sorted(node.rank for node in self.all)

    def _score(self, node: Node, amounts: snapshot.Resources) -> int:
        capacity = node.source.capacity
        weights = {name: weight for name, weight in self.weights.items() if 0 < weight < 1e100 and capacity.get(name)}
        used = sum(weight * amounts.get(name, 0) / capacity[name] for name, weight in weights.items())
        return self.direction * len(self.all) * round(SCORE_STEPS * used / (sum(weights.values()) or 1))

    def _cost(self, node: Node, request: Request) -> int:
        amounts = dict(zip(self.packing.names, request.amounts, strict=True))
        cost = node.costs[request] = self._score(node, amounts)
        return cost

    def find(self, request: Request) -> Node | None:
        """The first unreserved node that has room."""
        if request not in self.too_large:
            nodes, count, packed, mask = self.all, len(self.all), request.packed, request.mask
            for rank in self.ranks:
                node = nodes[rank % count]
                if (node.room - packed) & mask == mask and node.reserved is None:
                    return node
            self.too_large.append(request)
        return None

    def can_hold(self, request: Request) -> bool:
        """Whether an unreserved node could, if it were empty."""
        packed, mask = request.packed, request.mask
        return any(count and (whole - packed) & mask == mask for whole, count in self.unreserved.items())

    def to_reserve(self, request: Request) -> Node:
        """Of the unreserved nodes that could hold it, the one with the least room that it would not use."""
        packed, mask, amounts = request.packed, request.mask, request.amounts

        def unused(node: Node) -> float:
            left = zip(self.packing.left(node.room), amounts, strict=True)
            return sum([(free - wanted) / free for free, wanted in left if free > wanted])

        possible = [node for node in self.all if node.reserved is None and (node.whole - packed) & mask == mask]
        return possible[0] if len(possible) == 1 else min(possible, key=lambda node: (unused(node), node.rank))

    def reserve(self, node: Node, ask: "Ask") -> None:
        node.reserved = ask
        self.unreserved[node.whole] -= 1
        self._room_changed(node)

    def unreserve(self, node: Node) -> None:
        assert node.reserved
        self.ready.pop(node.reserved, None)
        node.reserved = None
        self.unreserved[node.whole] += 1
        self._room_changed(node)

    def add(self, node: Node, pod: "Pod") -> None:
        request, ranks = pod.request, self.ranks
        node.room -= request.packed
        node.pods[pod] = None
        del ranks[bisect_left(ranks, node.rank)]
        node.rank += node.costs.get(request) or self._cost(node, request)
        insort(ranks, node.rank)
        if node.reserved:
            self._room_changed(node)

    def remove(self, node: Node, pod: "Pod") -> None:
        request, ranks = pod.request, self.ranks
        node.room += request.packed
        del node.pods[pod]
        del ranks[bisect_left(ranks, node.rank)]
        node.rank -= node.costs[request]
        insort(ranks, node.rank)
        if self.too_large or node.reserved:
            self._room_changed(node)

    def _room_changed(self, node: Node) -> None:
        room, ask = node.room, node.reserved
        if ask is None:
            self.too_large = [each for each in self.too_large if (room - each.packed) & each.mask != each.mask]
        elif (room - ask.request.packed) & ask.request.mask == ask.request.mask:
            self.ready[ask] = node
        else:
            self.ready.pop(ask, None)
