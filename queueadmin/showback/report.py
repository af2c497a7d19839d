"""Resource-hours and costs of a period, by queue, by owner and by user. All three have the same total."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime, time
from decimal import Decimal
from fractions import Fraction
from typing import Literal

import msgspec

from queueadmin.changes.owners.affected import nearest_owned
from queueadmin.changes.policy import People, policy_of
from queueadmin.clusters.models import Cluster
from queueadmin.core import paths, units
from queueadmin.core.document import QueueId
from queueadmin.core.workloads.figures import Figures
from queueadmin.core.workloads.figures.hours import HOUR, hour_of
from queueadmin.core.workloads.figures.sums import add_each
from queueadmin.core.workloads.recording import Period
from queueadmin.showback.prices import HUNDREDTH, ZERO, Hours, PriceList, as_hours, prices_of
from queueadmin.workloads import queries
from queueadmin.workloads.record import as_time, loaded_config
from queueadmin.workloads.usage.periods import ChosenPeriod

By = Literal["queue", "owner", "user"]
STORED_PRECISION = 1e-6


class ShowbackAmounts(msgspec.Struct, kw_only=True):
    """Hours by resource, in GB for memory and in cores for `vcore`. A user has no guarantee. Costs need prices."""

    used: Hours
    guaranteed: Hours = {}
    used_cost: Decimal | None = None
    guaranteed_cost: Decimal | None = None


class ShowbackRow(ShowbackAmounts, kw_only=True):
    """A parent has only what is not in the rows of its children. For queues with no owner, the owner is empty."""

    name: str
    partition: str = ""
    owner: str = ""
    parent: bool = False
    removed: bool = False
    queues: list[str] = []


class ShowbackGap(msgspec.Struct):
    start: datetime
    end: datetime


class Showback(msgspec.Struct):
    """In a gap no guarantee is counted, and use only as far as the scheduler reported it later."""

    start: datetime
    end: datetime
    by: By
    resources: list[str]
    prices: PriceList | None
    total: ShowbackAmounts
    gaps: list[ShowbackGap]
    gap_seconds: float
    rows: list[ShowbackRow]


def showback(cluster: Cluster, chosen: ChosenPeriod, by: By) -> Showback:
    """The caller checks the reader's role."""
    period, prices = _whole_hours(chosen), prices_of(cluster)
    figures = queries.totals(cluster, period, details=by == "user")
    rows = _by_queue(cluster, figures, prices)
    total = _sum(rows, prices)
    resources = units.in_order({*total.used, *total.guaranteed})
    if by == "owner":
        rows = _by_owner(rows, prices)
    elif by == "user":
        rows, total = _by_user(figures, total, prices), ShowbackAmounts(used=total.used, used_cost=total.used_cost)
    rows.sort(key=lambda row: (-(row.used_cost or 0), *(-row.used.get(name, 0) for name in resources), row.name))
    gaps = queries.gaps(cluster, period)

    def local(at: float) -> datetime:
        return as_time(at).astimezone(chosen.start.tzinfo)

    listed = [ShowbackGap(local(start), local(end)) for start, end in gaps]
    missed = sum(end - start for start, end in gaps)
    return Showback(local(period.start), local(period.end), by, resources, prices, total, listed, missed, rows)


def _whole_hours(chosen: ChosenPeriod) -> Period:
    """Where midnight is in the middle of a UTC hour, that hour belongs to the later day, and not to both."""
    start, end = chosen.seconds
    return Period(hour_of(start) * HOUR, hour_of(end) * HOUR if chosen.end.time() == time() else end)


def _by_queue(cluster: Cluster, figures: Mapping[QueueId, Figures], prices: PriceList | None) -> list[ShowbackRow]:
    children: defaultdict[QueueId, list[QueueId]] = defaultdict(list)
    for queue in figures:
        children[queue._replace(path=paths.above(queue.path))].append(queue)
    promised = _promised(figures, children)
    tops = {owners.top: owners for owners in policy_of(cluster).owners}
    config, snapshot = loaded_config(cluster), cluster.observed.snapshot
    present = {*config.document.queues, *(snapshot.by_id if snapshot else ())} if config else figures.keys()
    rows = []
    for queue, each in figures.items():
        below = children.get(queue, [])
        used = _own(each.consumption, (figures[child].consumption for child in below), {})
        # The guarantee of root is the whole cluster, which nobody was promised.
        whole = promised[queue] if "." in queue.path else {}
        guaranteed = _own(whole, (promised[child] for child in below), _rounding(each, len(below)))
        if used or guaranteed:
            owners = tops[top] if (top := nearest_owned(tops, queue)) else People()
            rows.append(
                ShowbackRow(
                    name=queue.path,
                    partition=queue.partition,
                    owner=str(People(users=tuple(sorted(owners.users)), groups=tuple(sorted(owners.groups)))),
                    parent=bool(below),
                    removed=queue not in present,
                    used=used,
                    guaranteed=guaranteed,
                    used_cost=prices.cost(used) if prices else None,
                    guaranteed_cost=prices.cost(guaranteed) if prices else None,
                )
            )
    return rows


def _promised(
    figures: Mapping[QueueId, Figures], children: Mapping[QueueId, list[QueueId]]
) -> dict[QueueId, dict[str, float]]:
    """The guarantee of each subtree. A parent that has none of its own still takes its children's from above."""
    found: dict[QueueId, dict[str, float]] = {}
    for queue in sorted(figures, key=lambda queue: -len(queue.path)):
        whole = found[queue] = {}
        for child in children.get(queue, ()):
            add_each(whole, found[child])
        for name, amounts in figures[queue].resources.items():
            whole[name] = max(whole.get(name, 0), amounts.guaranteed)
    return found


def _rounding(parent: Figures, children: int) -> dict[str, float]:
    """What a parent seems to keep, only because each child's guarantee is cut to whole megabytes and cores."""
    cut = {units.MEMORY: units.MB, units.VCORE: 1000}
    return {
        name: children * cut.get(name, 0) * amounts.guarantee_known + STORED_PRECISION * amounts.guaranteed
        for name, amounts in parent.resources.items()
    }


def _own(whole: Mapping[str, float], children: Iterable[Mapping[str, float]], ignored: Mapping[str, float]) -> Hours:
    rest = dict(whole)
    for child in children:
        add_each(rest, child, -1)
    hours = as_hours({name: amount for name, amount in rest.items() if amount > ignored.get(name, 0)})
    return {name: amount for name, amount in hours.items() if amount}


def _sum(rows: list[ShowbackRow], prices: PriceList | None) -> ShowbackAmounts:
    def added(parts: Iterable[Hours]) -> Hours:
        found: Hours = {}
        for name, hours in (each for part in parts for each in part.items()):
            found[name] = found.get(name, ZERO) + hours
        return found

    return ShowbackAmounts(
        used=added(row.used for row in rows),
        guaranteed=added(row.guaranteed for row in rows),
        used_cost=sum((row.used_cost or ZERO for row in rows), ZERO) if prices else None,
        guaranteed_cost=sum((row.guaranteed_cost or ZERO for row in rows), ZERO) if prices else None,
    )


def _by_owner(queues: list[ShowbackRow], prices: PriceList | None) -> list[ShowbackRow]:
    """Those who own a queue together have one row."""
    owned: defaultdict[str, list[ShowbackRow]] = defaultdict(list)
    for row in queues:
        owned[row.owner].append(row)
    return [
        ShowbackRow(
            name=owner,
            owner=owner,
            queues=sorted(str(QueueId(row.partition, row.name)) for row in rows),
            **msgspec.structs.asdict(_sum(rows, prices)),
        )
        for owner, rows in owned.items()
    ]


def _by_user(figures: Mapping[QueueId, Figures], total: ShowbackAmounts, prices: PriceList | None) -> list[ShowbackRow]:
    """The total is divided among them, so that rounding does not make it differ from that of the queues."""
    everyone = Figures()
    for queue, each in figures.items():
        if "." not in queue.path:
            everyone.add_details(each)
    rows = {user: ShowbackRow(name=user, used={}) for user in sorted(everyone.users)}
    worth = dict.fromkeys(rows, Fraction(0))
    for name, hours in total.used.items():
        weights = {user: Fraction(everyone.users[user].get(name, 0)) for user in rows}
        for user, part in _divided(hours, weights).items():
            rows[user].used |= {name: part} if part else {}
            worth[user] += Fraction(part) * Fraction(prices.per_hour.get(name, 0) if prices else 0)
    for user, cost in _divided(total.used_cost or ZERO, worth).items() if prices else ():
        rows[user].used_cost = cost
    return [row for row in rows.values() if row.used]


def _divided(amount: Decimal, weights: Mapping[str, Fraction]) -> dict[str, Decimal]:
    """In hundredths. Those that are left over go to the largest remainders."""
    hundredths, whole = int(amount / HUNDREDTH), sum(weights.values())
    if not whole:
        return dict.fromkeys(weights, ZERO)
    parts = {key: divmod(hundredths * weight, whole) for key, weight in weights.items()}
    left = hundredths - sum(part for part, _ in parts.values())
    rounded_up = set(sorted(parts, key=lambda key: -parts[key][1])[:left])
    return {key: (part + (key in rounded_up)) * HUNDREDTH for key, (part, _) in parts.items()}
