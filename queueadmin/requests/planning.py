"""From a request to an edit of the live config. It can take seconds, so it is done before a lock is taken."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

from queueadmin.changes.house_rules.judging import judge
from queueadmin.changes.precompute import precompute_proposal
from queueadmin.clusters.history.queries import checked_live, live_revision
from queueadmin.clusters.models import Cluster, Revision
from queueadmin.core.comparison import CheckedConfig, ConfigComparison
from queueadmin.core.document import BadEdit, Document, QueueId
from queueadmin.core.findings import Unreadable
from queueadmin.core.house_rules.judge import Breach
from queueadmin.core.requests.access import with_access
from queueadmin.core.requests.capacity import Wanted, more_capacity, new_queue
from queueadmin.core.requests.ceilings import with_allowed_ceilings
from queueadmin.core.requests.donors import History
from queueadmin.core.requests.effects import cautions
from queueadmin.core.requests.proposal import Needless, Proposal
from queueadmin.core.workloads.figures import ALL
from queueadmin.refusals import Invalid, Refusal
from queueadmin.requests.models import Kind, Request
from queueadmin.workloads import queries

HISTORY_SECONDS = 14 * 86_400
FEWEST_HOURS = 24


@dataclass(frozen=True)
class Plan:
    base: Revision
    terms: tuple[object, ...]
    document: Document | None = None
    problem: str = ""
    needless: bool = False
    choice: str = ""
    cautions: tuple[str, ...] = ()

    def fits(self, request: Request) -> bool:
        """False if the live config or the request has changed since it was worked out."""
        return (self.base, self.terms) == (request.cluster.live, _terms(request))


def _terms(request: Request) -> tuple[object, ...]:
    return request.name, request.resource, request.amount, request.who, request.donor, *request.locked


def planned_first(describe: Callable[[], Request]) -> Plan | None:
    """Before an action takes its lock. If the request is refused, the action refuses it again, on record."""
    try:
        return plan_for(describe())
    except Refusal:
        return None


def plan_for(request: Request) -> Plan:
    """The first edit that keeps the house rules. If none does, the best one, which an exception can let pass."""
    cluster, base = request.cluster, live_revision(request.cluster)
    try:
        live = checked_live(cluster)
        found = []
        for proposal in _proposals(request, live):
            comparison, blocking = _judged(request, live, proposal.document)
            found.append((proposal._replace(document=comparison.new.document), comparison))
            if not blocking:
                found.reverse()
                break
        (document, choice), comparison = found[0]
        precompute_proposal(cluster, document, restart=False, temporary=request.until is not None)
    except (BadEdit, Invalid, Unreadable) as problem:
        return Plan(base, _terms(request), problem=str(problem), needless=isinstance(problem, Needless))
    return Plan(base, _terms(request), document, choice=choice, cautions=tuple(_cautions(request, comparison)))


def _judged(request: Request, live: CheckedConfig, document: Document) -> tuple[ConfigComparison, list[Breach]]:
    """With lower ceilings, where a rule asks for them."""

    def judged(document: Document) -> tuple[ConfigComparison, list[Breach]]:
        comparison = ConfigComparison(live, CheckedConfig(live.scheduler, document, live.environment))
        return comparison, judge(request.cluster, comparison, at=request.starts if request.is_ahead else None).blocking

    comparison, blocking = judged(document)
    receiver = request.place._replace(path=f"{request.place.path}.{request.name}") if request.name else request.place
    lowered = with_allowed_ceilings(live, comparison.new, receiver, blocking)
    return judged(lowered) if lowered else (comparison, blocking)


def _proposals(request: Request, live: CheckedConfig) -> Iterator[Proposal]:
    donor = QueueId(request.partition, request.donor) if request.donor else None
    for queue in filter(None, (request.place, donor)):
        if queue not in live.document.queues:
            raise BadEdit(f"{queue} no longer exists.")
    if request.kind == Kind.ACCESS:
        return iter([Proposal(with_access(live, request.place, request.who))])
    locked = [QueueId(request.partition, path) for path in request.locked]
    wanted = Wanted(request.resource, request.amount, _history(request.cluster, request.resource), donor, locked)
    if request.kind == Kind.QUEUE:
        return new_queue(live, request.place, request.name, request.who, wanted)
    return more_capacity(live, request.place, wanted)


def _history(cluster: Cluster, resource: str) -> History:
    period = queries.last(HISTORY_SECONDS)
    label = "" if queries.labels(cluster, period) else ALL
    totals = queries.totals(cluster, period, label, details=False)

    @cache
    def needs(queue: QueueId) -> list[float]:
        points = queries.series(cluster, queue, period, label) if queue in totals else ()
        # An hour without a guarantee was before the queue existed, which is not the same as idle.
        hours = [use for point in points if (use := point.figures.use(resource)).guarantee]
        return [(use.mean or 0) + (use.pending or 0) for use in hours] if len(hours) >= FEWEST_HOURS else []

    return History({queue: figures.use(resource).mean or 0 for queue, figures in totals.items()}, needs)


def _cautions(request: Request, comparison: ConfigComparison) -> Iterator[str]:
    if request.kind == Kind.CAPACITY:
        causes = queries.total(request.cluster, request.place, queries.last(HISTORY_SECONDS)).causes
        yield from cautions(comparison, request.place, request.resource, causes)
