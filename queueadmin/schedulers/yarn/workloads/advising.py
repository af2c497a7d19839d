"""The settings that lift each of YARN's causes of waiting, and the values that are worth trying."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from queueadmin.core.document import Address, Document, Put, QueueId
from queueadmin.core.parts.advising import Advising, Remedy
from queueadmin.core.snapshot import Environment
from queueadmin.core.workloads.advice.rounding import FACTORS, higher_counts, round_up
from queueadmin.core.workloads.causes import Cause
from queueadmin.schedulers.yarn.document import YarnDocument
from queueadmin.schedulers.yarn.model import Queue
from queueadmin.schedulers.yarn.per_user.fixes import MOST_FOR_MASTERS
from queueadmin.schedulers.yarn.per_user.room import ceiling, enforced
from queueadmin.schedulers.yarn.tree import build
from queueadmin.schedulers.yarn.workloads.causes.kinds import Kind
from queueadmin.schedulers.yarn.workloads.causes.limits import Leaf, Limits

USER_FACTORS = (0.5, 1, 1.5, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 50, 100)
USER_WEIGHTS = (0.25, 0.5, 0.75, 1)
FOR_MASTERS = (0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, MOST_FOR_MASTERS)
MAXIMUMS = (1, 2, 3, 5, 10, 15, 20, 25, 30, 40, 50, 60, 70, 80, 90, 100)


class YarnAdvising(Advising[YarnDocument]):
    def remedies(
        self, document: YarnDocument, environment: Environment, leaf: QueueId, cause: Cause
    ) -> Iterator[Remedy]:
        own = self._leaf(document, environment, leaf, cause.label)
        if not (own and cause.address) or own.queue.implicit:
            return
        choices: dict[Address | None, Sequence[float | str]] = {}
        if cause.kind in (Kind.QUEUE_MASTERS, Kind.USER_MASTERS):
            choices[cause.address] = _above(own.room.portion.am_percent, FOR_MASTERS)
        if cause.kind in (Kind.FACTOR, Kind.USER_MASTERS):
            choices[own.factor.address] = _user_factors(own)
        elif cause.kind == Kind.WEIGHT:
            choices[cause.address] = _above(float(cause.value), USER_WEIGHTS)
        elif cause.kind in (Kind.QUEUE_PARALLEL, Kind.USER_PARALLEL):
            choices[cause.address] = higher_counts(int(cause.value))
        elif cause.kind == Kind.CEILING:
            holder = next(cap.path for cap in own.ceilings if cap.cause.address == cause.address)
            choices[cause.address] = _maximums(own, next(each for each in own.lineage if each.path == holder))
        elif cause.kind == Kind.OWN_JOBS and "fair" not in cause.value.lower():
            choices[cause.address] = ["fair"]
        yield from (_remedy(address, values) for address, values in choices.items() if address and values)

    def keep_reach(
        self, old: YarnDocument, new: YarnDocument, environment: Environment, leaves: Collection[QueueId]
    ) -> Iterator[Put]:
        """One user's limit is a multiple of the guarantee."""
        for leaf in (each for each in leaves if each in new.queues):
            was, now = (self._leaf(each, environment, leaf, "") for each in (old, new))
            if not (was and now and now.factor.address):
                continue
            if 0 < (limit := now.room.by_factor()[0]) < 0.9 * was.room.limit()[0]:
                wanted = now.queue.user_limit_factor * was.room.limit()[0] / limit
                factor = next((each for each in USER_FACTORS if each >= wanted * 0.99), USER_FACTORS[-1])
                yield Put(now.factor.address, f"{factor:g}")

    def _leaf(self, document: YarnDocument, environment: Environment, leaf: QueueId, label: str) -> Leaf | None:
        return Limits(document, build(document, self.scheduler.version, environment), None).leaf(leaf.path, label, 1)


def _remedy(address: Address, values: Iterable[float | str]) -> Remedy:
    def level(value: float | str) -> Callable[[Document], list[Put]]:
        return lambda _: [Put(address, value if isinstance(value, str) else f"{value:.10g}")]

    return Remedy(address, list(map(level, values)))


def _above(now: float, values: Iterable[float]) -> list[float]:
    return [each for each in values if each > now * 1.001]


def _user_factors(leaf: Leaf) -> list[float]:
    """Up to the first with which one user could have all the nodes."""
    if not leaf.room.has_factor:
        return []
    guarantee = max(1, leaf.room.portion.minimum[0], leaf.room.step[0])
    higher = _above(leaf.queue.user_limit_factor, USER_FACTORS)
    return higher[: sum(each * guarantee < leaf.tree.total(leaf.label)[0] for each in higher) + 1]


def _maximums(leaf: Leaf, holder: Queue) -> Sequence[float | str]:
    """In the form in which it is written, and no higher than the parent's."""
    tree, portion = leaf.tree, leaf.tree.portion(holder, leaf.label)
    assert holder.parent
    now, most = ceiling(tree, holder, leaf.label), ceiling(tree, holder.parent, leaf.label)
    if not portion.written_maximum.bracketed:
        return _above(100 * now[0] / max(1, most[0]) + 0.5, MAXIMUMS)
    names = ("memory", *tree.site.types[1:])[: None if tree.hadoop.custom_resources else 2]
    found: dict[str, None] = {}
    for factor in FACTORS:
        memory = round_up(now[0] * factor / 1024, binary=True) * 1024
        others = [round_up(each * factor) if each else 0 for each in now[1:]]
        # A resource that the scheduler does not look at rises too, as a person would write it.
        amounts = list(map(min, [memory, *others], most))
        if amounts[: enforced(tree)] != list(now[: enforced(tree)]):
            found[f"[{','.join(f'{name}={each}' for name, each in zip(names, amounts, strict=False))}]"] = None
    return list(found)
