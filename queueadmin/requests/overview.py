"""One person's queues: those that they own or asked for, and those in which their jobs ran."""

from dataclasses import dataclass

from queueadmin import clock
from queueadmin.accounts.models import User
from queueadmin.changes.policy import policy_of
from queueadmin.clusters.analysis.checks import check_config
from queueadmin.clusters.models import Cluster
from queueadmin.clusters.permissions import visible_clusters
from queueadmin.core import paths, units
from queueadmin.core.comparison import CheckedConfig
from queueadmin.core.document import QueueId
from queueadmin.core.requests.effects import PLAIN_CAUSES, amounts, main_cause
from queueadmin.core.wording import counted
from queueadmin.core.workloads.advice.resharing import share_of
from queueadmin.core.workloads.figures import Figures
from queueadmin.requests.models import Kind, Stage
from queueadmin.requests.terms import takes_requests
from queueadmin.showback.prices import PriceList, cost_of, prices_of
from queueadmin.workloads import queries
from queueadmin.workloads.now import waiting_now
from queueadmin.workloads.usage.periods import choose_period

MOST_SHOWN = 24
"""For each cluster."""
SLOWEST = 0.95
AT_ONCE_SECONDS = 30


@dataclass(frozen=True)
class MyQueue:
    """The sentences are about the last 30 days."""

    cluster: str
    partition: str
    queue: str
    owned: bool
    asked_for: bool
    """Whether it was added at this person's request."""
    configured: bool
    """False for a queue that the scheduler created by itself. Requests are then for the queue above it."""
    share: str
    use: str
    waits: str
    waiting_now: int
    cost: str
    """Empty if the cluster has no prices."""


@dataclass(frozen=True)
class MyCluster:
    cluster: Cluster
    queues: list[MyQueue]
    left_out: int
    recorded: str
    """How long the cluster has been recorded, if that is less than the 30 days."""


def my_clusters(user: User) -> list[MyCluster]:
    clusters = visible_clusters(user).select_related("live", "observation", "policy").order_by("name")
    return [
        _of_cluster(user, cluster, check_config(cluster, cluster.live.checksum))
        for cluster in clusters
        if takes_requests(cluster) and cluster.live and cluster.readable(cluster.live.checksum)
    ]


def _of_cluster(user: User, cluster: Cluster, live: CheckedConfig) -> MyCluster:
    policy, document = policy_of(cluster), live.document
    period = choose_period(policy.zone, "month")
    totals, waiting = queries.totals(cluster, period.seconds), waiting_now(cluster)
    prices = prices_of(cluster)
    tops = [owners.top for owners in policy.owners if owners.includes(user) and owners.top in document.queues]
    owned = {queue for top in tops for queue in document.subtree(top)}
    ran = {queue for queue, each in totals.items() if user.username in (*each.users, *each.user_submitted)}
    ran -= {queue._replace(path=paths.above(queue.path)) for queue in ran}
    snapshot = cluster.observed.snapshot
    ran = {queue for queue in ran if queue in document.queues or (snapshot and queue in snapshot.by_id)}
    granted = user.requests.filter(cluster=cluster, kind=Kind.QUEUE, stage=Stage.DONE)
    asked = {QueueId(each.partition, f"{each.queue}.{each.name}") for each in granted} & document.queues.keys()
    first_shown = {*ran, *asked, *tops}
    found = sorted(owned | ran | asked, key=lambda queue: (queue not in first_shown, queue))
    rows = [
        MyQueue(
            cluster.name,
            *queue,
            owned=queue in owned,
            asked_for=queue in asked,
            configured=queue in document.queues,
            share=_share(live, queue),
            use=_use(totals.get(queue)),
            waits=_waits(totals.get(queue)),
            waiting_now=waiting[queue].applications if queue in waiting else 0,
            cost=_cost(prices, totals.get(queue)),
        )
        for queue in sorted(found[:MOST_SHOWN])
    ]
    first = queries.first_recorded(cluster)
    recorded = units.duration(clock.now().timestamp() - first) if first and first > period.seconds.start else ""
    return MyCluster(cluster, rows, len(found) - len(rows), recorded)


def _share(live: CheckedConfig, queue: QueueId) -> str:
    if queue not in live.document.queues:
        return f"It shares the capacity of {paths.above(queue.path)} with other queues."
    share = share_of(live, queue, "")
    sure, most = amounts(share.enforced_guarantee), amounts(share.enforced_ceiling)
    if not sure and share.fraction:
        return f"It can count on {units.percent(share.fraction, 1)} of the cluster."
    more = f" When the cluster has room, it may use up to {most}." if most and most != sure else ""
    return f"It can count on {sure}.{more}" if sure else f"Nothing is set aside for it.{more}"


def _use(figures: Figures | None) -> str:
    if figures is None or (use := figures.use(units.MEMORY)).mean is None:
        return "Nothing is recorded yet."
    if not (use.mean or use.peak):
        return "It was not used."
    part = f", which is {units.percent(use.mean / use.guarantee, 0)} of its share" if use.guarantee else ""
    peak = f" At its busiest it used {units.size(round(use.peak))}." if use.peak else ""
    return f"It used {units.size(round(use.mean))} of memory on average{part}.{peak}"


def _waits(figures: Figures | None) -> str:
    if figures is None or not figures.seen:
        return "Nothing is recorded yet."
    usual, slow = figures.waits.percentile(0.5), figures.waits.percentile(SLOWEST)
    cause = main_cause(figures.causes)
    why = f" When jobs waited, it was mostly because {PLAIN_CAUSES[cause]}." if cause else ""
    if usual is None or slow is None:
        return f"No job started.{why}"
    jobs = f"{counted(figures.waits.count, 'job')} started"
    if slow <= AT_ONCE_SECONDS:
        return f"{jobs}, nearly always at once.{why}"
    return f"{jobs}. Half waited up to {units.duration(usual)}, and 1 in 20 waited {units.duration(slow)} or more.{why}"


def _cost(prices: PriceList | None, figures: Figures | None) -> str:
    if prices is None or figures is None:
        return ""
    cost = cost_of(prices, figures)
    share = f" Its share is worth {cost.guaranteed:,} {cost.currency}." if cost.guaranteed else ""
    return f"What it used cost {cost}.{share}"
