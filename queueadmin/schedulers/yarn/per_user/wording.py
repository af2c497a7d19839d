"""A leaf's limits for people, each with the setting that binds."""

import math
from collections.abc import Iterator
from dataclasses import replace

from queueadmin.core import units
from queueadmin.core.limits import Limit, LimitNote, Prominence
from queueadmin.schedulers.hadoop import java
from queueadmin.schedulers.yarn import resources
from queueadmin.schedulers.yarn.per_user.master_size import Master
from queueadmin.schedulers.yarn.per_user.room import ANYONE, Bound, Count, Room, enforced, user_parallel
from queueadmin.schedulers.yarn.queue_settings import AM_PERCENT, USER_LIMIT
from queueadmin.schedulers.yarn.resources import Vector
from queueadmin.schedulers.yarn.values.limits import MAX_APPLICATIONS, QUEUE_MAX_APPLICATIONS

ALONE = "One user, alone"
AT_ONCE = "Applications at once"
MOST_WEIGHTED_USERS = 10


def named(bound: Bound, path: str) -> str:
    """The setting, as seen from the queue at this path."""
    if not bound.key:
        return "the size of the nodes"
    if not bound.owner:
        return f"the general {bound.key}"
    return bound.key if bound.owner == path else f"the {bound.key} of {bound.owner}"


def amount(room: Room, vector: Vector) -> str:
    """Without nodes, a part of the cluster or an amount that the file gives. Empty where neither is known."""
    tree = room.tree
    if _is_size(room, vector):
        return resources.describe(vector[: enforced(tree)] + tree.site.zero[enforced(tree) :], tree.site.types)
    if not (room.portion.known or room.queue.absolute) or not tree.total(room.label)[0]:
        return ""
    return (
        f"{units.percent(vector[0] / tree.total(room.label)[0], 2)} of {'those nodes' if room.label else 'the cluster'}"
    )


def _is_size(room: Room, vector: Vector) -> bool:
    """Otherwise it is a part of a cluster whose size is only assumed."""
    return room.tree.sized or (room.queue.absolute and vector[0] * 2 < room.tree.total(room.label)[0])


def _measured(room: Room, vector: Vector, note: LimitNote) -> LimitNote:
    tree = room.tree
    if not _is_size(room, vector):
        total = tree.total(room.label)[0]
        return replace(note, amount=round(vector[0] / total, 6) if total and amount(room, vector) else None)
    sizes = list(resources.to_resources(vector, tree.site.types).items())[: enforced(tree)]
    limited = {name: size for name, size in sizes if size or name == units.MEMORY}
    return replace(note, amount=vector[0] * units.MB, resources=limited)


def limits(room: Room, master: Master) -> Iterator[Limit]:
    yield from (limit for limit in _of_users(room) if limit.value)
    yield from (limit for limit in _of_masters(room) if limit.value)
    counts = [room.at_once(master.size), room.at_once_for(ANYONE, master.size)] if room.tree.sized else []
    if counts:
        yield from _at_once(room, master, *counts)
    if not room.label:
        yield from of_whole_queue(room, counts)


def _of_users(room: Room) -> Iterator[Limit]:
    yield _held(room, ALONE, ANYONE)
    yield _beside_others(room)
    for user in sorted(user for user, weight in room.weights.items() if weight != 1)[:MOST_WEIGHTED_USERS]:
        yield _held(room, f"User {user}, alone", user)


def _held(room: Room, name: str, user: str) -> Limit:
    most = room.most(user)
    reason = f"limited by {named(most.bound, room.queue.path)}"
    note = LimitNote(reason=reason, per_user=True, otherwise=ALONE if user else "")
    return Limit(name, amount(room, most.amounts), _measured(room, most.amounts, note))


def _beside_others(room: Room) -> Limit:
    name, percent = "One user, beside others", room.queue.user_limit
    least = room.most(others=math.inf)
    if not percent > 0:
        return Limit(name, "an equal part", LimitNote(written=f"{percent:g}"))
    if is_lower := least.bound.key == USER_LIMIT:
        reason = f"limited by {USER_LIMIT}, once {math.ceil(100 / percent):,} users ask for more"
    else:
        reason = f"the same, because {USER_LIMIT} is {java.shortest(percent):g}"
    prominence = Prominence.USUAL if is_lower else Prominence.DETAIL
    note = LimitNote(reason=reason, prominence=prominence, written=f"{percent:g}", per_user=True)
    return Limit(name, amount(room, least.amounts), _measured(room, least.amounts, note))


def _of_masters(room: Room) -> Iterator[Limit]:
    own, whole, tree = room.masters(), room.portion.am_limit, room.tree
    reason = f"limited by {AM_PERCENT}" + f" and {own.bound.key}" * (own.bound.key != AM_PERCENT)
    shown = amount(room, own.amounts) if tree.sized or room.portion.known else ""
    yield Limit("One user's masters", shown, _measured(room, own.amounts, LimitNote(reason=reason, per_user=True)))
    shown = amount(room, whole) if tree.sized else units.percent(room.portion.am_percent, 3)
    note = LimitNote(prominence=Prominence.DETAIL, written=f"{room.portion.am_percent:g}")
    yield Limit("Masters, if the cluster is idle", shown, _measured(room, whole, note))


def _at_once(room: Room, master: Master, of_all: Count, of_one: Count) -> Iterator[Limit]:
    def worded(name: str, count: Count, prominence: Prominence, *, per_user: bool) -> Limit:
        reason, value = f"limited by {named(count.bound, room.queue.path)}", f"{count.applications:,}"
        if count.applications and not count.bound.key.endswith(("-apps", MAX_APPLICATIONS)):
            value = f"about {value}"
            if not per_user:
                reason += f": masters get {amount(room, room.portion.am_limit)}" * (count.bound.key == AM_PERCENT)
                reason += f"; each master takes {amount(room, master.size)}, {master.origin}"
        return Limit(name, value, LimitNote(count.applications, reason, prominence, per_user=per_user))

    # A count that the operator wrote is no surprise. One that follows from the masters' size is.
    is_tight = of_all.applications == 1 and of_all.bound.key == AM_PERCENT
    prominence = Prominence.TIGHT if is_tight else Prominence.USUAL
    yield worded(AT_ONCE, of_all, prominence, per_user=False)
    prominence = Prominence.USUAL if of_one.applications < of_all.applications else Prominence.DETAIL
    yield worded(f"{AT_ONCE}, one user", of_one, prominence, per_user=True)


def of_whole_queue(room: Room, at_once: list[Count]) -> Iterator[Limit]:
    """The limits that apply on whichever nodes. `at_once` is for all users and for one, where that is known."""
    tree, queue = room.tree, room.queue
    yield from _applications(room, at_once)
    if (parallel := room.parallel).applications < java.INT_MAX:
        reason = f"limited by {named(parallel.bound, queue.path)}" * (parallel.bound.owner != queue.path)
        yield _count("Max running applications", parallel.applications, reason, at_once)
    if (parallel := user_parallel(tree, ANYONE)).applications < java.INT_MAX:
        yield _count("Max running applications per user", parallel.applications, "in all queues together", at_once)
    if tree.site.known or None not in queue.written_allocation:
        largest = tuple(0 if each == java.LONG_MAX else each for each in queue.max_allocation)
        note = LimitNote(prominence=Prominence.DETAIL, written=str(queue.max_allocation))
        yield Limit("Largest container", resources.describe(largest, tree.site.types), note)
    if queue.max_lifetime > 0:
        yield Limit("Longest lifetime", f"{queue.max_lifetime:,} s", LimitNote(queue.max_lifetime))
    if queue.default_lifetime > 0 and queue.default_lifetime != queue.max_lifetime:
        note = LimitNote(queue.default_lifetime, "unless the job asks for another", otherwise="Longest lifetime")
        yield Limit("Lifetime", f"{queue.default_lifetime:,} s", note)


def _count(name: str, count: int, reason: str, at_once: list[Count]) -> Limit:
    prominence = Prominence.DETAIL if at_once else Prominence.USUAL
    return Limit(name, f"{count:,}", LimitNote(count, reason, prominence, str(count)))


def _applications(room: Room, at_once: list[Count]) -> Iterator[Limit]:
    """They count waiting applications too, and by default they are far above what can run."""
    if not (found := room.applications):
        return
    tree, queue = room.tree, room.queue
    own = queue.written_max_applications
    written = f"{own} {tree.get(MAX_APPLICATIONS)} {tree.get(QUEUE_MAX_APPLICATIONS)}"
    per_user = queue.max_applications_per_user if room.counts_applications else None
    per_user = found.applications if per_user is None else max(0, min(found.applications, per_user))
    reason = "running and waiting together" + f"; limited by {named(found.bound, queue.path)}" * (not found.bound.owner)
    rows = (("Max applications", found.applications, reason), ("Max applications per user", per_user, ""))
    for index, (name, count, why) in enumerate(rows):
        binds = count <= (at_once[index].applications if at_once else 0)
        is_repeated = index and count == found.applications
        prominence = Prominence.USUAL if binds else Prominence.DETAIL if own >= 0 else Prominence.HIDDEN
        yield Limit(
            name, f"{count:,}", LimitNote(count, why, Prominence.HIDDEN if is_repeated else prominence, written)
        )
