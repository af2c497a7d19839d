"""Who gets the free containers: which queue, which application in it, and how many."""

import math
from bisect import insort
from collections.abc import Callable
from operator import attrgetter

from queueadmin.schedulers.yarn.workloads.replay.arithmetic import MANY, Amount
from queueadmin.schedulers.yarn.workloads.replay.state import Ask, QueueCounts, QueueUse, UserUse

_ORDER = attrgetter("order")
_FAIR_ORDER = attrgetter("application.held_mb", "order")
_AT_ONCE = 8
"""The queue that is first in line may take one in so many of the free containers before the line is sorted again."""


def want(ask: Ask, count: int) -> None:
    """Ask for more containers, or with a negative count for fewer."""
    user, had = ask.user, ask.wanted
    leaf = user.leaf
    ask.wanted += count
    if not had:
        insort(user.asks, ask, key=_ORDER)
        leaf.asking[user] = None
        if ask.tasks:
            leaf.counts.sharing.count_request(user.name, 1)
    elif not ask.wanted:
        user.asks.remove(ask)
        if not user.asks:
            del leaf.asking[user]
        if ask.tasks:
            end_request(leaf.counts, user.name)
    wake(leaf)


def end_request(queue: QueueCounts, user: str) -> None:
    """With one active user less, the others' limits rise on every label."""
    queue.sharing.count_request(user, -1)
    for leaf in queue.uses.values():
        if leaf.asking:
            wake(leaf)


def hold(ask: Ask, count: int) -> None:
    """Count containers as running, or with a negative count as ended."""
    container, user = ask.container, ask.user
    amount, leaf = count * container.amount, user.leaf
    ask.held += count
    ask.application.held_mb += count * container.vector[0]
    user.used += amount
    for each in leaf.lineage:
        each.used += amount
    if container.leaves_gaps:
        leaf.nodes.taken += count / container.places
    if count < 0 and leaf.asking:
        wake(leaf)


def wake(queue: QueueUse) -> None:
    """Something has changed in it, so it may be able to take a container."""
    while (parent := queue.parent) and queue not in parent.ready:
        parent.ready[queue] = None
        queue = parent


def allocate(root: QueueUse, start: Callable[[Ask, int], None]) -> None:
    """Give out containers of one label until none can be given. `root.ready` then says if a queue lacks room."""
    nodes = root.nodes
    set_aside = []
    while root.ready:
        leaf, turn = _next_leaf(root)
        ask, count = _next_fair(leaf) if leaf.is_fair else _next_fifo(leaf)
        if ask is None:
            _rest(leaf)
            continue
        container = ask.container
        fitting, tightest = _room(leaf, container.amount)
        if container.leaves_gaps:
            count = min(count, nodes.places_left(container))
        if fitting > 0 and count > 0:
            if count > 1 and turn < MANY:
                count = min(count, max(1, math.ceil(turn / container.megabytes), fitting // _AT_ONCE))
            start(ask, min(count, fitting))
        elif fitting <= 0 and tightest is leaf:
            _rest(leaf)
        elif fitting > 0 or nodes.arithmetic.lacks_only_others(tightest.ceiling, tightest.used, container.amount):
            set_aside.append(_rest(leaf))
        elif tightest is root:
            # What is left is kept for the first in line, and does not go to a smaller container behind it.
            break
        else:
            set_aside.append(_rest(tightest))
    for queue in set_aside:
        wake(queue)


def _room(leaf: QueueUse, size: Amount) -> tuple[int, QueueUse]:
    """How many containers fit under all ceilings, and the lowest queue whose ceiling decides that."""
    how_many = leaf.nodes.arithmetic.how_many
    fewest, tightest = MANY, leaf
    for each in leaf.capped:
        if (fitting := how_many(each.ceiling, each.used, size)) < fewest and fewest > 0:
            fewest, tightest = fitting, each
    return fewest, tightest


def user_limit(user: UserUse) -> Amount:
    """A user who is at or below it gets one more container, of any size."""
    leaf = user.leaf
    arithmetic = leaf.nodes.arithmetic
    if (limit := leaf.user_limits.get(user.weight)) is None:
        limit = leaf.user_limits[user.weight] = arithmetic.pack(leaf.room.limit(user.name))
    active = leaf.counts.sharing.active
    if not leaf.shares_among_users or (len(active) == 1 and user.name in active and user.weight >= 1):
        return limit
    megabytes, step = arithmetic.megabytes, leaf.room.step[0] or 1
    used = sum([each.used for name, each in leaf.users.items() if name in active])
    weights = sum([named.get(name, 1) for name in active]) if (named := leaf.room.weights) else len(active)
    # Each user counts with their own dominant resource, so this can be more than the queue has.
    consumed = sum([megabytes(each.used) for each in leaf.users.values()])
    capacity = leaf.guarantee if consumed < leaf.guarantee else consumed + step
    part = max(weights and (megabytes(used) + step) / weights, capacity * leaf.counts.settings.user_limit / 100)
    shared = -(-part // step) * user.weight // 1 * step
    return arithmetic.spread(shared) if shared < megabytes(limit) else limit


def _rest(queue: QueueUse) -> QueueUse:
    each = queue
    while parent := each.parent:
        del parent.ready[each]
        if parent.ready:
            break
        each = parent
    return queue


def _next_leaf(queue: QueueUse) -> tuple[QueueUse, float]:
    """The leaf that is first in line, and the megabytes after which another would be."""
    turn: float = MANY
    while ready := queue.ready:
        if len(ready) == 1:
            (queue,) = ready
            continue
        first, second, *_ = sorted(ready, key=_by_priority if queue.by_priority else _by_use)
        if first.guarantee and second.guarantee:
            megabytes = queue.nodes.arithmetic.megabytes
            level = megabytes(second.used) / second.guarantee
            if queue.by_priority and first.counts.settings.priority != second.counts.settings.priority:
                level = 1
            turn = min(turn, max(0, level * first.guarantee - megabytes(first.used)))
        elif not first.guarantee:
            turn = 0
        queue = first
    return queue, turn


def _by_use(queue: QueueUse) -> tuple[float, float]:
    used = queue.nodes.arithmetic.megabytes(queue.used)
    return (used / queue.guarantee if queue.guarantee else MANY + used), -queue.guarantee


def _by_priority(queue: QueueUse) -> tuple[bool, bool, int, float, float]:
    """A priority counts among the queues that are below their guarantees, and among those that are not."""
    use, larger = _by_use(queue)
    return not queue.guarantee, use >= 1, -queue.counts.settings.priority, use, larger


def _allowed(ask: Ask) -> int:
    user = ask.user
    count = user.leaf.nodes.arithmetic.how_many(user_limit(user) + user.forgotten, user.used, ask.container.amount) + 1
    return min(count, ask.wanted)


def _next_fifo(leaf: QueueUse) -> tuple[Ask | None, int]:
    firsts = [user.asks[0] for user in leaf.asking]
    if len(firsts) > 1:
        firsts.sort(key=_ORDER)
    for position, ask in enumerate(firsts):
        if (count := _allowed(ask)) > 0:
            # Each container raises the shared limit, and an older application that it held back then comes first.
            return ask, min(count, len(firsts)) if position and leaf.shares_among_users else count
    return None, 0


def _next_fair(leaf: QueueUse) -> tuple[Ask | None, int]:
    """The application that holds the least memory, until it holds more than the next."""
    asks = [ask for user in leaf.asking if _allowed(user.asks[0]) > 0 for ask in user.asks]
    if not asks:
        return None, 0
    if len(asks) == 1:
        return asks[0], _allowed(asks[0])
    first, second, *_ = sorted(asks, key=_FAIR_ORDER)
    behind = second.application.held_mb - first.application.held_mb
    return first, max(1, min(_allowed(first), behind // first.container.vector[0] + 1))
