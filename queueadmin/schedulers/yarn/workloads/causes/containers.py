"""Why a user of a leaf does not get one more container."""

from functools import cache
from heapq import nlargest

from msgspec.structs import replace

from queueadmin.core import paths
from queueadmin.core.workloads.causes import Blame, Cause, CauseCode, shared
from queueadmin.schedulers.yarn import resources
from queueadmin.schedulers.yarn.conf import label_key
from queueadmin.schedulers.yarn.queue_settings import USER_LIMIT
from queueadmin.schedulers.yarn.reporting import PREEMPTION
from queueadmin.schedulers.yarn.resources import Vector
from queueadmin.schedulers.yarn.workloads.causes.kinds import Kind
from queueadmin.schedulers.yarn.workloads.causes.limits import Cap, Leaf, decimal
from queueadmin.schedulers.yarn.workloads.causes.usage import Usage, minus, plus

MOST_HOLDERS = 3
_EXEMPT = "disable_preemption"


class Containers:
    def __init__(self, usage: Usage) -> None:
        self.usage, self.tree, self.calculator = usage, usage.tree, usage.tree.calculator
        self.blame = cache(self._blame)
        self.capped = cache(self._capped)
        self._ceilings = cache(self._reached_ceilings)
        self._largest = cache(self._largest_ask)
        self._active = cache(self._active_users)
        self._is_full = cache(self._has_no_room)
        self._full = cache(self._who_fills)
        self._borrowers = cache(self._above_guarantee)
        self._part_of_one = cache(self._shared_limit)

    def _blame(self, leaf: Leaf, user: str, container: Vector, is_behind: bool) -> Blame:
        """`is_behind` says that other applications hold most of what the leaf has."""
        if impossible := self.impossible(leaf, container):
            return impossible
        blame = self.capped(leaf, user, container)
        if not blame and self._is_full(leaf.label, self._in_front(leaf, container)):
            blame = self._full(leaf, is_behind)
        # This limit only divides a shortage among users, so the shortage keeps half of the blame.
        if sharing := self._sharing(leaf, user):
            return shared([blame, sharing] if blame else [sharing])
        if blame or self.tree.sized:
            return blame or {Cause(CauseCode.UNEXPLAINED, Kind.NO_LIMIT): 1}
        return {Cause(CauseCode.UNKNOWN, Kind.UNSIZED): 1}

    def impossible(self, leaf: Leaf, container: Vector) -> Blame:
        """Why it would not get it in an idle cluster either."""
        if leaf.closed:
            return {leaf.closed: 1}
        if leaf.fits_a_node(container):
            return {}
        size = resources.describe(container, self.tree.site.types)
        return {Cause(CauseCode.TOO_LARGE, Kind.TOO_LARGE, value=size, label=leaf.label): 1}

    def _capped(self, leaf: Leaf, user: str, container: Vector) -> Blame:
        """The settings that would refuse it even if nodes were free. Where several do, all must be raised."""
        reached = self._ceilings(leaf, container)
        passed = self._passed(leaf, user)
        if passed:
            return shared([*reached, {replace(passed.cause, user=user): 1}])
        return shared(reached or self._ceilings(leaf, self._in_front(leaf, container)))

    def _in_front(self, leaf: Leaf, container: Vector) -> Vector:
        """A leaf stops at the first container that does not fit, so smaller ones wait behind it."""
        return tuple(map(max, container, self._largest(leaf)))

    def _passed(self, leaf: Leaf, user: str) -> Cap | None:
        """A user who is exactly at the limit still gets one container."""
        cap, held = leaf.user_cap(user), self.usage.of_user(leaf, user)
        return cap if cap and self.calculator.compare(self.tree.cluster, held, cap.most) > 0 else None

    def _largest_ask(self, leaf: Leaf) -> Vector:
        asks = self.usage.asks.get((leaf.queue.path, leaf.label), ())
        sizes = [size for user, size in asks if not self._passed(leaf, user) and leaf.fits_a_node(size)]
        return tuple(map(max, self.usage.zero, self.usage.zero, *sizes))

    def _reached_ceilings(self, leaf: Leaf, container: Vector) -> list[Blame]:
        return [
            self._with_holders(leaf, cap)
            for cap in leaf.ceilings
            if not self.calculator.fits(plus(self.usage.used(cap.path, leaf.label), container), cap.most)
        ]

    def _with_holders(self, leaf: Leaf, cap: Cap) -> Blame:
        borrowers = self._borrowers(cap.path, leaf.label) if cap.path != leaf.queue.path else {}
        total = sum(borrowers.values())
        blame: Blame = {}
        for path, excess in borrowers.items():
            blame[cap.cause if path == leaf.queue.path else replace(cap.cause, holder=path)] = excess / total
        return blame or {cap.cause: 1}

    def _sharing(self, leaf: Leaf, user: str) -> Blame:
        if leaf.queue.user_limit >= 100 or len(self._active(leaf)) < 2:
            return {}
        limit = resources.times(self._part_of_one(leaf), leaf.room.weights.get(user, 1))
        if self.calculator.compare(self.tree.cluster, self.usage.of_user(leaf, user), limit) <= 0:
            return {}
        cause = leaf.cause(CauseCode.USER_LIMIT, Kind.SHARING, USER_LIMIT, decimal(leaf.queue.user_limit))
        return {replace(cause, user=user): 1}

    def _active_users(self, leaf: Leaf) -> set[str]:
        """Those who run something in it, and ask for more."""
        place = leaf.queue.path, leaf.label
        return self.usage.asking[place].intersection(self.usage.by_user.get(place, ()))

    def _shared_limit(self, leaf: Leaf) -> Vector:
        """An equal part of what the asking users hold, or else the minimum percent of what the queue has."""
        usage, total, step = self.usage, self.tree.total(leaf.label), leaf.room.step
        asking = self._active(leaf)
        theirs = resources.total((usage.of_user(leaf, user) for user in asking), usage.zero)
        equal = resources.times(plus(theirs, step), 1 / (sum(leaf.room.weights.get(each, 1) for each in asking) or 1))
        current = plus(usage.used(leaf.queue.path, leaf.label), step)
        least = resources.times(
            self.calculator.larger(total, current, leaf.room.portion.minimum), leaf.queue.user_limit / 100
        )
        return self.calculator.scale_up(self.calculator.larger(total, equal, least), 1, step)

    def _has_no_room(self, label: str, container: Vector) -> bool:
        """What is free can be spread over the nodes in pieces that are each too small."""
        nodes = (self.usage.limits.nodes or {}).get(label)
        if not nodes:
            return False
        pieces = (max(0, each) * nodes.total() for each in minus(container, self.tree.site.minimum_allocation))
        needed = tuple(max(size, piece + 1) if size else 0 for size, piece in zip(container, pieces, strict=True))
        free = minus(self.tree.total(label), self.usage.used(self.tree.root.path, label))
        return not self.calculator.fits(needed, tuple(max(0, each) for each in free))

    def _who_fills(self, leaf: Leaf, is_behind: bool) -> Blame:
        path, label, portion = leaf.queue.path, leaf.label, leaf.room.portion
        borrowers = self._borrowers(self.tree.root.path, label)
        own = Cause(CauseCode.CLUSTER_FULL, Kind.TOO_SMALL, label=label)
        if is_behind:
            own = leaf.cause(CauseCode.CLUSTER_FULL, Kind.OWN_JOBS, "ordering-policy", leaf.queue.ordering_policy)
        with_one_more = plus(self.usage.used(path, label), leaf.room.step)
        has_guarantee = not self.calculator.fits(with_one_more, portion.minimum)
        capacity = label_key(label, "capacity"), (portion.written.text or "not set").strip()
        used_up = leaf.cause(CauseCode.CLUSTER_FULL, Kind.GUARANTEE_USED, *capacity)
        total, blame = sum(borrowers.values()), {}
        for holder, excess in borrowers.items():
            if holder != path:
                blame[replace(used_up if has_guarantee else self._lent(leaf, holder), holder=holder)] = excess / total
            elif is_behind or len(borrowers) == 1:
                blame[own] = excess / total
            else:
                blame[used_up] = excess / total
        return blame or {own: 1}

    def _lent(self, leaf: Leaf, holder: str) -> Cause:
        site, conf = self.tree.site, self.tree.conf
        kind = Kind.LENT
        if site.knows(PREEMPTION) and not site.flag(PREEMPTION):
            kind = Kind.NO_PREEMPTION
        else:
            owner = next((path for path in paths.upwards(holder) if conf.value(path, _EXEMPT)), "")
            if owner and conf.flag(f"{owner}.{_EXEMPT}"):
                return Cause(CauseCode.CLUSTER_FULL, Kind.EXEMPT, "", owner, _EXEMPT, "true", leaf.label)
        return Cause(CauseCode.CLUSTER_FULL, kind, queue=leaf.queue.path, label=leaf.label)

    def _above_guarantee(self, top: str, label: str) -> dict[str, float]:
        """The leaves at or below `top` that are furthest above their guarantee, and by which part of the nodes."""
        usage, excess = self.usage, {}
        for path, held_label in usage.by_user:
            if held_label == label and (top == self.tree.root.path or paths.is_within(path, top)):
                leaf = usage.leaf(path, label)
                above = minus(usage.used(path, label), leaf.room.portion.minimum if leaf else usage.zero)
                excess[path] = usage.part(above, label)
        return {path: excess[path] for path in nlargest(MOST_HOLDERS, excess, excess.__getitem__) if excess[path] > 0}
