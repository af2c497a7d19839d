"""Where the nodes of a partition have room."""

from collections.abc import Iterable
from functools import cache
from math import inf

from queueadmin.core.snapshot import Node, Resources
from queueadmin.schedulers.yunikorn.quantities import total
from queueadmin.schedulers.yunikorn.resource_names import PODS

Request = tuple[tuple[str, int], ...]
"""What one pod asks for. No amount is zero."""


class Nodes:
    def __init__(self, nodes: Iterable[Node], *, live: bool) -> None:
        """Nodes from a file have only memory and cores, and nothing says what each one held."""
        self._nodes, self._live = [node for node in nodes if node.ready is not False], live
        self.count = len(self._nodes)
        self.usable = total([node.usable for node in self._nodes])
        self._shapes = [dict(shape) for shape in {tuple(node.capacity.items()) for node in self._nodes}]
        self.fits_one = cache(self._fits_one)

    def knows(self, resource: str) -> bool:
        return resource in self.usable or (self._live and resource != PODS)

    def _fits(self, request: Request, room: Resources) -> bool:
        return all(amount <= room.get(name, 0) for name, amount in request if self.knows(name))

    def _fits_one(self, request: Request) -> bool:
        return any(self._fits(request, shape) for shape in self._shapes)

    def lacking(self, request: Request, held: Resources) -> str:
        """A resource of which all nodes together have too little left, if there is one."""
        return next((name for name, amount in request if self._left(name, held) < amount and self.knows(name)), "")

    def tightest(self, request: Request, held: Resources) -> str:
        """The resource of which the fewest such pods would still fit."""
        return min(request, key=lambda each: self._left(each[0], held) / each[1] if self.knows(each[0]) else inf)[0]

    def _left(self, resource: str, held: Resources) -> int:
        return self.usable.get(resource, 0) - held.get(resource, 0)

    def has_room(self, request: Request, held: Resources, *, cordoned: bool = False) -> bool:
        """On one node. For nodes from a file, what is free is taken to be spread evenly."""
        if not self._live:
            return all(amount * self.count <= self._left(name, held) for name, amount in request if self.knows(name))
        return any(
            self._fits(request, {name: amount - node.allocated.get(name, 0) for name, amount in node.usable.items()})
            for node in self._nodes
            if cordoned or node.schedulable
        )
