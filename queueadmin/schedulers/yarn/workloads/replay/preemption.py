"""Preemption between queues, as ProportionalCapacityPreemptionPolicy does it. Amounts are `Arithmetic.megabytes`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from queueadmin.schedulers.hadoop import java
from queueadmin.schedulers.yarn.model import Tree
from queueadmin.schedulers.yarn.reporting import PREEMPTION
from queueadmin.schedulers.yarn.rules.preemption import TUNING, obstacle
from queueadmin.schedulers.yarn.workloads.replay.allocation import user_limit
from queueadmin.schedulers.yarn.workloads.replay.state import Application, Batch, QueueUse


class Policy(NamedTuple):
    interval: int
    wait: float
    per_round: float
    ignored_excess: float
    pace: float
    """natural_termination_factor: the part of a queue's excess that is chosen in one round."""


def policy(tree: Tree) -> Policy | None:
    """None if nothing is ever preempted."""
    if not tree.site.flag(PREEMPTION) or obstacle(tree):
        return None

    def number(name: str, default: float) -> float:
        try:
            found = float(tree.conf.yarn(TUNING + name) or default)
        except ValueError:
            return default
        return found if 0 <= found < java.LONG_MAX else default

    return Policy(
        max(1, round(number("monitoring_interval", 3000) / 1000)),
        number("max_wait_before_kill", 15_000) / 1000,
        number("total_preemption_per_round", 0.1),
        number("max_ignored_over_capacity", 0.1),
        number("natural_termination_factor", 0.2),
    )


@dataclass(slots=True)
class _Claim:
    queue: QueueUse
    used: float
    pending: float
    untouchable: float
    """What it has above its guarantee and cannot lose."""
    preemptable: float
    children: list["_Claim"]
    ideal: float = 0


def is_owed(root: QueueUse) -> bool:
    """Does a queue that is below its guarantee wait for room?"""
    megabytes = root.nodes.arithmetic.megabytes
    return any(megabytes(each.used) < each.guarantee or is_owed(each) for each in root.ready)


def victims(root: QueueUse, policy: Policy, applications: Iterable[Application], now: int) -> list[tuple[Batch, int]]:
    """One round. Marks containers, and gives each chosen batch with how many were marked long enough ago to go."""
    top = _claim(root)
    top.ideal = root.nodes.arithmetic.total[0]
    allowed = policy.per_round * top.ideal
    owing = dict(_excesses(top, policy, allowed))
    owners: dict[QueueUse, list[Application]] = {}
    for application in applications if owing else ():
        if application.user.leaf in owing:
            owners.setdefault(application.user.leaf, []).append(application)
    due = []
    for leaf, found in owners.items():
        excess = owing[leaf]
        for batch in _last_served_first(leaf, found):
            size = batch.ask.container.megabytes
            count = int(min(batch.count, -(-excess // size), allowed // size))
            excess, allowed = excess - count * size, allowed - count * size
            if count > 0:
                due.append((batch, _mark(batch, count, policy, now)))
            if excess <= 0:
                break
    return due


def _mark(batch: Batch, count: int, policy: Policy, now: int) -> int:
    marks = [at for at in batch.marked or () if at + 2 * policy.wait >= now]
    killed = sum(at + policy.wait <= now for at in marks[:count])
    batch.marked = [*marks, *[now] * (count - len(marks))][killed:]
    return killed


def _last_served_first(leaf: QueueUse, applications: list[Application]) -> Iterator[Batch]:
    applications.sort(key=lambda each: (each.held_mb if leaf.is_fair else 0, each.order), reverse=True)
    for application in applications:
        for ask in reversed(application.asks):
            yield from (batch for batch in reversed(ask.batches) if batch.count)


def _claim(queue: QueueUse) -> _Claim:
    megabytes = queue.nodes.arithmetic.megabytes
    used = megabytes(queue.used)
    extra = max(0, used - queue.guarantee)
    children = [_claim(child) for child in queue.children if child.counts.applications]
    if children:
        preemptable = min(extra, sum(child.preemptable for child in children))
        return _Claim(queue, used, sum(child.pending for child in children), extra - preemptable, preemptable, children)
    pending = 0.0
    for user in queue.asking:
        asked = sum(ask.wanted * ask.container.megabytes for ask in user.asks)
        pending += min(asked, max(0, megabytes(user_limit(user)) - megabytes(user.used)))
    return _Claim(queue, used, pending, 0 if queue.preemptable else extra, extra if queue.preemptable else 0, [])


def _excesses(parent: _Claim, policy: Policy, allowed: float) -> Iterator[tuple[QueueUse, float]]:
    """For each leaf that must give something back: how much of it is chosen in this round."""
    _divide(parent)
    needed = sum(max(0, each.used - each.ideal) for each in parent.children)
    scale = allowed / needed if needed > allowed else 1
    for each in parent.children:
        queue = each.queue
        if each.children:
            yield from _excesses(each, policy, allowed)
        elif queue.preemptable and each.used > queue.guarantee * (1 + policy.ignored_excess):
            excess = (each.used - max(each.ideal, queue.guarantee)) * scale
            if excess >= 1:
                yield queue, excess * policy.pace


def _divide(parent: _Claim) -> None:
    """Each child keeps its use up to its guarantee. The rest goes to those with the least of their guarantees."""
    left, most = parent.ideal, []
    for each in parent.children:
        queue = each.queue
        each.ideal = min(each.used, queue.guarantee) + each.untouchable
        left -= each.ideal
        wish = min(each.used + each.pending, queue.nodes.arithmetic.megabytes(queue.ceiling))
        most.append((each, wish if each.children else min(wish, max(each.used, queue.guarantee))))
    guaranteed = [(each, wish) for each, wish in most if each.queue.guarantee]
    left = _fill([(each, min(wish, each.queue.guarantee)) for each, wish in guaranteed], left)
    by_priority = parent.queue.by_priority
    ranks = [each.queue.counts.settings.priority if by_priority else 0 for each, _ in guaranteed]
    for rank in sorted(set(ranks), reverse=True):
        left = _fill([pair for pair, own in zip(guaranteed, ranks, strict=True) if own == rank], left)
    _fill([(each, wish) for each, wish in most if not each.queue.guarantee], left)


def _fill(wishes: list[tuple[_Claim, float]], left: float) -> float:
    """Share in proportion to the guarantees, up to each wish. Returns what is left."""
    while left >= 1 and (wishes := [(each, wish) for each, wish in wishes if wish - each.ideal >= 1]):
        offer = left / sum(each.queue.guarantee or 1 for each, _ in wishes)
        for each, wish in wishes:
            taken = min(wish - each.ideal, offer * (each.queue.guarantee or 1))
            each.ideal += taken
            left -= taken
    return left
