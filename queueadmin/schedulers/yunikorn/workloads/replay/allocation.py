"""Which waiting pod the scheduler starts next, and on which node."""

from queueadmin.schedulers.yunikorn.workloads.replay.amounts import Request
from queueadmin.schedulers.yunikorn.workloads.replay.applications import Ask
from queueadmin.schedulers.yunikorn.workloads.replay.ledger import Ledger
from queueadmin.schedulers.yunikorn.workloads.replay.nodes import Node
from queueadmin.schedulers.yunikorn.workloads.replay.queues import Limit, Queue

RESERVATION_DELAY = 2.001
"""A pod that fits no node reserves one when it has waited for more than two seconds."""


def blocker(ask: Ask, limits: tuple[Limit, ...]) -> Limit | None:
    packed, mask = ask.request.packed, ask.request.mask
    admitted = ask.application.admitted
    for limit in limits:
        if (limit.room - packed) & mask != mask or not (admitted or limit.running < limit.most_applications):
            return limit
    return None


class Allocator:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger, self.nodes = ledger, ledger.nodes
        self.look_again: float | None = None
        """When a pod that is still too young may reserve a node."""

    def next(self, now: float) -> tuple[Ask, Node] | None:
        """Nodes are reserved on the way, for pods that come first and fit none."""
        ledger, nodes = self.ledger, self.nodes
        if ledger.reserving and (found := self._reserved()):
            return found
        while ledger.open and (ask := self._first(now)):
            if node := nodes.find(ask.request):
                return ask, node
            ledger.reserve(ask, nodes.to_reserve(ask.request))
        return None

    def _first(self, now: float) -> Ask | None:
        ledger = self.ledger
        leaves = list(ledger.open)
        if len(leaves) > 1:
            leaves = self._with_a_chance(leaves)
            if len(leaves) > 1:
                leaves.sort(key=Queue.place)
        for leaf in leaves:
            if leaf.lines and (ask := self._first_in(leaf, now)):
                return ask
            del ledger.open[leaf]
        return None

    def _with_a_chance(self, leaves: list[Queue]) -> list[Queue]:
        """In a full cluster, most leaves need not be put in order."""
        root, can_hold, found = self.ledger.queues.root, self.nodes.can_hold, []
        chances: dict[Request, bool] = {}
        for leaf in leaves:
            for request in leaf.lines:
                if (chance := chances.get(request)) is None:
                    chance = chances[request] = (
                        root.room - request.packed
                    ) & request.mask == request.mask and can_hold(request)
                if chance:
                    found.append(leaf)
                    break
            else:
                root.blocked[leaf] = None
                del self.ledger.open[leaf]
        return found

    def _first_in(self, leaf: Queue, now: float) -> Ask | None:
        """The first pod of the leaf that can start, or reserve a node. Each limit in the way remembers the leaf."""
        best = None
        for request, lines in leaf.lines.items():
            packed, mask = request.packed, request.mask
            for queue in leaf.upwards:
                if (queue.room - packed) & mask != mask:
                    queue.blocked[leaf] = None
                    break
            else:
                fits = self.nodes.find(request)
                if not fits:
                    queue.blocked[leaf] = None
                for line in lines.values() if fits or self.nodes.can_hold(request) else ():
                    ask = line[0]
                    if best and best.order < ask.order:
                        continue
                    if limit := blocker(ask, ask.application.limits):
                        limit.blocked[leaf] = None
                    elif fits or self._is_old(ask, now):
                        best = ask
        return best

    def _is_old(self, ask: Ask, now: float) -> bool:
        if now < (due := ask.asked + RESERVATION_DELAY):
            self.look_again = min(due, self.look_again or due)
        return now >= due

    def _reserved(self) -> tuple[Ask, Node] | None:
        """A pod that has a reservation comes before all others. It takes another node if that has room first."""
        nodes = self.nodes
        possible = list(nodes.ready.items())
        for request, asks in self.ledger.reserving.items():
            if node := nodes.find(request):
                possible += [(ask, node) for ask in asks]
        offers: dict[Queue, tuple[Ask, Node]] = {}
        for offer in possible:
            application = offer[0].application
            if application.leaf not in offers and not blocker(offer[0], application.limits):
                offers[application.leaf] = offer
        return offers[min(offers, key=Queue.place)] if offers else None
