"""Why one pod is not placed. The checks are in the scheduler's order, and what it said itself counts first."""

from collections.abc import Sequence
from functools import cache

from msgspec.structs import replace

from queueadmin.core import units
from queueadmin.core.paths import nearest, upwards
from queueadmin.core.workloads.causes import Blame, Cause, CauseCode, shared
from queueadmin.schedulers.yunikorn.allowances.caps import APPLICATIONS
from queueadmin.schedulers.yunikorn.config import ROOT
from queueadmin.schedulers.yunikorn.resource_names import PODS
from queueadmin.schedulers.yunikorn.workloads.causes.kinds import Kind
from queueadmin.schedulers.yunikorn.workloads.causes.limits import EVERYONE_TOGETHER, Limit
from queueadmin.schedulers.yunikorn.workloads.causes.nodes import Nodes, Request
from queueadmin.schedulers.yunikorn.workloads.causes.usage import Groups, Usage
from queueadmin.schedulers.yunikorn.workloads.reasons import REFUSED_BY_NODES, Reason

_ONE_MORE: Request = ((APPLICATIONS, 1),)


class Judge:
    """For one partition at one moment."""

    def __init__(self, usage: Usage, nodes: Nodes | None) -> None:
        self.usage, self.nodes = usage, nodes
        self.queues, self.configured = usage.queues, usage.queues.configured
        self.blame = cache(self._blame)
        self._of_subject = cache(self.configured.of_subject)
        self._no_room = cache(self._lacks_room)

    def _blame(
        self, leaf: str, user: str, groups: Groups, namespace: str, request: Request, reason: str, starting: bool
    ) -> Blame:
        """`starting` says that the application does not yet count as a running one."""
        if self.nodes and self.nodes.count and not self.nodes.fits_one(request):
            size = units.resources({name: amount for name, amount in request if name != PODS})
            return {Cause(CauseCode.TOO_LARGE, Kind.TOO_LARGE, value=size): 1}
        if reason in REFUSED_BY_NODES:
            return {Cause(CauseCode.LABEL, Kind(reason)): 1}
        of_queue = self.queues.of(leaf, namespace)
        of_user = [each for who in self.usage.subjects(leaf, user, groups) for each in self._of_subject(leaf, who)]
        unnamed = Cause(CauseCode.USER_LIMIT, Kind.UNNAMED_LIMIT, user=user)
        match reason:
            case Reason.QUEUE_APPLICATIONS:
                uncounted = Cause(CauseCode.PARALLEL_LIMIT, Kind.UNNAMED_COUNT)
                return self._reached(of_queue, _ONE_MORE, leaf, user, told=True) or {uncounted: 1}
            case Reason.USER_APPLICATIONS:
                uncounted = replace(unnamed, code=CauseCode.PARALLEL_LIMIT)
                return self._reached(of_user, _ONE_MORE, leaf, user, told=True) or {uncounted: 1}
            case Reason.USER_QUOTA:
                return self._reached(of_user, request, leaf, user, told=True) or {unnamed: 1}
            case Reason.QUEUE_QUOTA:
                return self._reached(of_queue, request, leaf, user) or self._above_root(leaf, request)
        return (
            (starting and self._reached([*of_queue, *of_user], _ONE_MORE, leaf, user))
            or self._reached(of_user, request, leaf, user)
            or self._reached(of_queue, request, leaf, user)
            or self._no_room(leaf, request)
            or {self._no_limit(groups): 1}
        )

    def _reached(self, limits: Sequence[Limit], request: Request, leaf: str, user: str, *, told: bool = False) -> Blame:
        """Where several limits are reached, all must be raised, so they share the blame.

        If the scheduler `told` that one is, and pods have ended since, it is the one with the least room.
        """
        wanted = dict(request)
        limits = [limit for limit in limits if limit.measure in wanted]
        reached = [limit for limit in limits if self.usage.left(limit) < wanted[limit.measure]]
        if told and limits and not reached:
            reached = [min(limits, key=lambda limit: self.usage.left(limit) / wanted[limit.measure])]
        blames = [self._of_limit(limit, wanted[limit.measure], leaf, user) for limit in reached]
        return shared(blames) if blames else {}

    def _of_limit(self, limit: Limit, amount: int, leaf: str, user: str) -> Blame:
        cause = limit.cause if limit.subject == EVERYONE_TOGETHER else replace(limit.cause, user=user)
        if amount > limit.most:
            return {replace(cause, kind=f"{cause.kind} {Kind.ABOVE_LIMIT}"): 1}
        if cause.code is CauseCode.CEILING and limit.path != leaf:
            return self._with_holders(cause, limit.path, limit.measure, leaf)
        return {cause: 1}

    def _with_holders(self, cause: Cause, top: str, resource: str, leaf: str) -> Blame:
        holders = self.usage.borrowers(top, resource, leaf)
        return {replace(cause, holder=holder): part for holder, part in holders.items()} or {cause: 1}

    def _above_root(self, leaf: str, request: Request) -> Blame:
        """The scheduler gives the same reason for a full cluster as for a queue's max."""
        if self.nodes is None and not self.queues.is_unknown(leaf):
            return self._full(leaf, request, request[0][0])
        return self._no_room(leaf, request) or {Cause(CauseCode.CEILING, Kind.UNNAMED_MAX): 1}

    def _lacks_room(self, leaf: str, request: Request) -> Blame:
        nodes, held = self.nodes, self.usage.held(ROOT)
        if nodes is None:
            return {}
        if not nodes.count:
            return {Cause(CauseCode.CLUSTER_FULL, Kind.NO_NODES): 1}
        if resource := nodes.lacking(request, held):
            return self._full(leaf, request, resource)
        if nodes.has_room(request, held):
            return {}
        if nodes.has_room(request, held, cordoned=True):
            return {Cause(CauseCode.CLUSTER_FULL, Kind.CORDONED): 1}
        return self._with_holders(
            Cause(CauseCode.CLUSTER_FULL, Kind.SCATTERED), ROOT, nodes.tightest(request, held), leaf
        )

    def _full(self, leaf: str, request: Request, resource: str) -> Blame:
        """Only a guarantee lets a queue take room back. The nearest queue that has one for this resource decides."""
        code, partition, setting = CauseCode.CLUSTER_FULL, self.configured.name, f"resources.guaranteed.{resource}"
        path, guaranteed = leaf, None
        for each in upwards(leaf):
            quota = self.queues.leaf_quota(each) if each == leaf else self.queues.quota(each)
            if (guaranteed := quota.guaranteed.get(resource)) is not None:
                path = each
                break
        if guaranteed is None:
            cause = Cause(code, Kind.NO_GUARANTEE, partition, path, setting, "not set")
        else:
            within = self.usage.held(path).get(resource, 0) + dict(request)[resource] <= guaranteed
            kind = Kind.LENT if within else Kind.GUARANTEE_USED
            cause = Cause(code, kind, partition, path, setting, units.figure(resource, guaranteed))
        if cause.kind == Kind.LENT and not self.configured.preempts:
            cause = Cause(code, Kind.NO_PREEMPTION, partition, "", "preemption.enabled", "false")
        elif path not in self.configured.loaded:
            cause = self._of_dynamic(cause, resource)
        return self._with_holders(cause, ROOT, resource, leaf)

    def _of_dynamic(self, cause: Cause, resource: str) -> Cause:
        """It has no settings of its own. Its guarantee is from a template, or else from a namespace."""
        owner, template = self.queues.template(cause.queue)
        if template.guaranteed.get(resource) != self.queues.leaf_quota(cause.queue).guaranteed.get(resource):
            return replace(cause, kind=Kind.NAMESPACE_GUARANTEE, setting="")
        owner = owner or nearest(cause.queue, self.configured.loaded)
        return replace(cause, kind=Kind.TEMPLATE_GUARANTEE, queue=owner, setting=f"childtemplate.{cause.setting}")

    def _no_limit(self, groups: Groups) -> Cause:
        if self.nodes is None:
            return Cause(CauseCode.UNKNOWN, Kind.UNSIZED)
        if groups is None and self.configured.limits_groups:
            return Cause(CauseCode.UNKNOWN, Kind.NO_GROUPS)
        return Cause(CauseCode.UNEXPLAINED, Kind.NO_LIMIT)
