"""What a leaf gives its users while the rest of the cluster is idle, as UsersManager and LeafQueue work it out."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from queueadmin.schedulers.hadoop import java
from queueadmin.schedulers.yarn import resources
from queueadmin.schedulers.yarn.conf import label_key
from queueadmin.schedulers.yarn.model import ANY_LABEL, Kind, Queue, Tree
from queueadmin.schedulers.yarn.queue_settings import AM_PERCENT, USER_LIMIT
from queueadmin.schedulers.yarn.resources import DominantCalculator, Vector
from queueadmin.schedulers.yarn.values.limits import DEFAULT_MAX_APPLICATIONS, MAX_APPLICATIONS

FACTOR = "user-limit-factor"
MAXIMUM = "maximum-capacity"
PARALLEL = "max-parallel-apps"
USER_PARALLEL = "user.max-parallel-apps"
ANYONE = ""
"""A user who has no settings of their own."""


class Bound(NamedTuple):
    """The setting that decides a limit. Without a key, it is the size of the nodes."""

    owner: str
    key: str


class Most(NamedTuple):
    amounts: Vector
    bound: Bound


class Count(NamedTuple):
    applications: int
    bound: Bound


def weight_key(user: str) -> str:
    return f"user-settings.{user}.weight"


def enforced(tree: Tree) -> int:
    """How many of a vector's resources the scheduler looks at."""
    return len(tree.site.types) if isinstance(tree.calculator, DominantCalculator) else 1


def ceiling(tree: Tree, queue: Queue, label: str) -> Vector:
    """Each allocation must fit every maximum above it, also where a queue reports a larger one of its own."""
    maximums = [tree.portion(each, label).maximum for each in queue.lineage() if each.parent]
    return tuple(map(min, tree.total(label), *maximums)) if maximums else tree.total(label)


def ceiling_bound(tree: Tree, queue: Queue, label: str) -> Bound:
    """The nearest queue whose maximum is below its parent's."""
    counted, most = enforced(tree), ceiling(tree, queue, label)
    for each in queue.lineage():
        if each.parent and ceiling(tree, each.parent, label)[:counted] != most[:counted]:
            return Bound(each.path, label_key(label, MAXIMUM))
    return Bound("", "")


def cluster_applications(tree: Tree) -> int:
    return java.whole_or(tree.get(MAX_APPLICATIONS), DEFAULT_MAX_APPLICATIONS)


def user_parallel(tree: Tree, user: str) -> Count:
    """It counts a user's applications in all queues together."""
    own = f"user.{user}.{PARALLEL}"
    key = own if user and tree.get(own) is not None else USER_PARALLEL
    return Count(java.whole_or(tree.get(key) if tree.hadoop.max_parallel_apps else None, java.INT_MAX), Bound("", key))


class Room:
    """One leaf, on the nodes of one label.

    The scheduler checks a user's limit before it adds a container, so a user can pass the limit by one container.
    """

    def __init__(self, tree: Tree, queue: Queue, label: str = "") -> None:
        self.tree, self.queue, self.label = tree, queue, label
        self.portion = tree.portion(queue, label)
        self.step = tree.site.minimum_allocation
        self.has_factor = not (tree.hadoop.unlimited_user_factor and queue.user_limit_factor == -1)
        most = tree.calculator.round_down(ceiling(tree, queue, label), self.step)
        has_access = not label or not queue.labels.isdisjoint((ANY_LABEL, label))
        self.ceiling = most if has_access and tree.calculator.fits(self.step, most) else tree.site.zero

    @cached_property
    def weights(self) -> dict[str, float]:
        return {user: each for queue in [*self.queue.lineage()][::-1] for user, each in queue.user_weights.items()}

    def limit(self, user: str = ANYONE, others: float = 0) -> Vector:
        """The most that a user can hold while others, whose weights add up to this, ask for more too."""
        base = self.by_factor()
        if others:
            base = self._smaller(base, self._by_sharing(self._weight(user) + others))
        return self._within_ceiling(base, user)

    def most(self, user: str = ANYONE, others: float = 0) -> Most:
        amounts, path, counted = self.limit(user, others), self.queue.path, enforced(self.tree)
        if others and amounts[:counted] != self.limit(user)[:counted]:
            return Most(amounts, Bound(path, USER_LIMIT))
        if amounts[:counted] == self.ceiling[:counted]:
            return Most(amounts, ceiling_bound(self.tree, self.queue, self.label))
        return Most(amounts, Bound(path, weight_key(user) if self._weight(user) < 1 else FACTOR))

    def masters(self, user: str = ANYONE, asking: int = 1) -> Most:
        """For one user's masters. It follows from the guarantee, while that of the queue follows from the ceiling.

        `asking` is the number of users who wait for a master or for more containers.
        """
        part, whole = self.portion.am_percent, self.portion.am_limit
        if self.has_factor:
            weight = min(java.f32(max(self.queue.user_limit / 100, 1 / max(1, asking)) * self._weight(user)), 1)
            part = java.f32(java.f32(part * weight) * self.queue.user_limit_factor)
        own = self.tree.calculator.scale_up(self.portion.minimum, part, self.step)
        amounts = tuple(max(0, amount) for amount in self._smaller(whole, own))
        is_lower = amounts[: enforced(self.tree)] != whole[: enforced(self.tree)]
        return Most(amounts, Bound(self.queue.path, FACTOR if is_lower and self.has_factor else AM_PERCENT))

    def all_masters(self, used: Callable[[str], Vector]) -> Vector:
        """A part of what the queue can reach while each queue uses this much. Busy neighbours make it smaller."""
        if self.label:
            return self.portion.am_limit
        tree, reach, own = self.tree, self.ceiling, used(self.queue.path)
        for queue in self.queue.lineage():
            amounts = zip(own, ceiling(tree, queue, ""), used(queue.path), strict=True)
            reach = self._smaller(reach, tuple(held + most - taken for held, most, taken in amounts))
        usable = reach if tree.calculator.fits(self.portion.minimum, reach) else self.portion.minimum
        return tree.calculator.scale_up(usable, self.portion.am_percent, self.step)

    def at_once(self, master: Vector) -> Count:
        """How many applications with such masters can run, if they belong to many users."""
        return min(self._counts(master), key=lambda count: count.applications)

    def at_once_for(self, user: str, master: Vector) -> Count:
        masters, most = self.masters(user), self.most(user)
        counts = [
            self.at_once(master),
            Count(max(1, self._masters_in(masters.amounts, master)), masters.bound),
            Count(self._fitting(most.amounts, master) + 1, most.bound),
            user_parallel(self.tree, user),
        ]
        if self.counts_applications and self.queue.max_applications_per_user is not None:
            counts.append(Count(max(0, self.queue.max_applications_per_user), Bound(self.queue.path, MAX_APPLICATIONS)))
        return min(counts, key=lambda count: count.applications)

    @property
    def parallel(self) -> Count:
        holder = min(self.queue.lineage(), key=lambda each: each.max_parallel_apps)
        return Count(max(0, holder.max_parallel_apps), Bound(holder.path, PARALLEL))

    @property
    def counts_applications(self) -> bool:
        parent = self.queue.parent
        return not (parent and parent.kind is Kind.V1) or self.tree.hadoop.placement.limits_first_application

    @property
    def applications(self) -> Count | None:
        """Running and waiting together. None where it depends on a cluster size that is unknown."""
        own, in_all = self.queue.max_applications, cluster_applications(self.tree)
        if not self.counts_applications or (own is not None and own > in_all):
            return Count(max(0, in_all), Bound("", MAX_APPLICATIONS))
        return None if own is None else Count(max(0, own), Bound(self.queue.path, MAX_APPLICATIONS))

    def _counts(self, master: Vector) -> Iterator[Count]:
        # The first master of a queue starts whatever its size. Any further one must also fit its user's limit.
        yield Count(max(1, self._masters_in(self.portion.am_limit, master)), Bound(self.queue.path, AM_PERCENT))
        if not self._masters_in((own := self.masters()).amounts, master):
            yield Count(1, own.bound)
        yield Count(self._fitting(self.ceiling, master), ceiling_bound(self.tree, self.queue, self.label))
        yield self.parallel
        if applications := self.applications:
            yield applications

    def _weight(self, user: str) -> float:
        return self.weights.get(user, 1) if user else 1

    def _smaller(self, left: Vector, right: Vector) -> Vector:
        return self.tree.calculator.smaller(self.tree.total(self.label), left, right)

    def _larger(self, left: Vector, right: Vector) -> Vector:
        return self.tree.calculator.larger(self.tree.total(self.label), left, right)

    def by_factor(self) -> Vector:
        """What user-limit-factor alone allows."""
        guarantee = self.portion.minimum
        if not self.has_factor or (self.tree.hadoop.unlimited_user_factor and not any(guarantee)):
            return self.tree.calculator.round_down(self.portion.maximum, self.step)
        return resources.times(self._larger(guarantee, self.step), self.queue.user_limit_factor)

    def _by_sharing(self, weights: float) -> Vector:
        """In a full queue: an equal part, or else minimum-user-limit-percent of it."""
        least = resources.times(self._larger(self.portion.minimum, self.ceiling), self.queue.user_limit / 100)
        return self._larger(resources.times(self.ceiling, 1 / weights), least)

    def compared_with(self, user: str) -> Vector:
        """What the scheduler compares a user's use with. Where the largest parts are equal, the next ones decide."""
        return self._rounded(self.by_factor(), user)

    def _rounded(self, base: Vector, user: str) -> Vector:
        raised = tuple(
            -(-amount // unit) * unit if unit else amount for amount, unit in zip(base, self.step, strict=True)
        )
        return self.tree.calculator.round_down(resources.times(raised, self._weight(user)), self.step)

    def _within_ceiling(self, base: Vector, user: str) -> Vector:
        limit = self._as_dominant(self._rounded(base, user))
        return tuple(max(0, min(pair)) for pair in zip(limit, self.ceiling, strict=True))

    def _as_dominant(self, limit: Vector) -> Vector:
        """The dominant calculator compares only the largest part of the cluster, so each resource may reach that."""
        sizes = [(amount, size) for amount, size in zip(limit, self.tree.cluster, strict=True) if size]
        if enforced(self.tree) == 1 or not sizes:
            return limit
        amount, size = max(sizes, key=lambda pair: pair[0] / pair[1])
        return self.tree.calculator.round_down(tuple(each * amount // size for each in self.tree.cluster), self.step)

    def _masters_in(self, limit: Vector, master: Vector) -> int:
        return self._fitting(limit if self.tree.hadoop.masters_by_fit else self._as_dominant(limit), master)

    def _fitting(self, room: Vector, container: Vector) -> int:
        pairs = zip(room[: enforced(self.tree)], container, strict=False)
        return max(0, min((most // size for most, size in pairs if size), default=0))
