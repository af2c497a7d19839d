from datetime import timedelta

from msgspec.structs import replace

from queueadmin import clock
from queueadmin.accounts.models import User
from queueadmin.actions import action
from queueadmin.changes.house_rules.stored import rules_of, save_rules
from queueadmin.changes.models import OPEN, STARTED
from queueadmin.changes.review.recount import recount_afterwards
from queueadmin.changes.timing.windows import local_time, parse_time
from queueadmin.clusters.models import Cluster, Role
from queueadmin.clusters.permissions import lock_cluster, require_role
from queueadmin.core.house_rules.rule import RuleException
from queueadmin.core.house_rules.validate import MAX_EXCEPTIONS, BadRule, read_exception
from queueadmin.refusals import Invalid, Outdated

LONGEST = timedelta(days=366)


@recount_afterwards
@action
def grant_exception(
    cluster_id: int,
    *,
    by: User,
    rule: str,
    reason: str,
    expires: str,
    queue: str = "",
    partition: str = "",
    change: int | None = None,
) -> None:
    """It replaces an earlier exception for the same rule, queue and change."""
    cluster = lock_cluster(cluster_id)
    require_role(by, Role.ADMIN, cluster)
    if not reason.strip() or not expires:
        raise Invalid("An exception needs a reason and an expiry time.")
    if change and not cluster.changes.filter(pk=change, state__in=(*OPEN, *STARTED)).exists():
        raise Invalid(f"Change {change} is not an open change of {cluster}.")
    old, until = rules_of(cluster), parse_time(cluster, expires)
    place = {"queue": queue, "partition": partition, "change": change}
    try:
        new = read_exception({"rule": rule, "reason": reason, "expires": until, "by": str(by), **place}, old.rules)
    except BadRule as problem:
        raise Invalid(str(problem)) from None
    require_near_expiry(cluster, new)
    others = tuple(each for each in old.exceptions if each.key != new.key)
    if len(others) >= MAX_EXCEPTIONS:
        raise Invalid(f"A cluster can have at most {MAX_EXCEPTIONS:,} exceptions. End some, or change their rule.")
    save_rules(cluster, replace(old, exceptions=(*others, new)), by=by)


@recount_afterwards
@action
def end_exception(
    cluster_id: int, *, by: User, rule: str, queue: str = "", partition: str = "", change: int | None = None
) -> None:
    cluster = lock_cluster(cluster_id)
    require_role(by, Role.ADMIN, cluster)
    old = rules_of(cluster)
    others = tuple(each for each in old.exceptions if each.key != (rule, queue, partition, change))
    if others == old.exceptions:
        raise Outdated("There is no such exception. It may have expired, or been ended.")
    save_rules(cluster, replace(old, exceptions=others), by=by)


def require_near_expiry(cluster: Cluster, exception: RuleException) -> None:
    if not clock.now() < exception.expires <= clock.now() + LONGEST:
        when = local_time(cluster, exception.expires)
        raise Invalid(f"The exception to “{exception.rule}” must expire within a year from now, and not at {when}.")
