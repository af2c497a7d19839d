from django.shortcuts import get_object_or_404

from queueadmin import clock
from queueadmin.accounts.models import User
from queueadmin.audit.models import Act
from queueadmin.audit.record import record
from queueadmin.audit.refusals import Invalid, Refusal, action
from queueadmin.changes.models import Freeze
from queueadmin.changes.windows import local, moment
from queueadmin.clusters.access import lock_cluster, require
from queueadmin.clusters.models import Role


@action
def set_freeze(cluster_id: int, *, by: User, ends: str, reason: str, starts: str = "") -> Freeze:
    """With no start, it begins now."""
    cluster = lock_cluster(cluster_id)
    require(by, Role.OPERATOR, cluster)
    if not reason.strip():
        raise Invalid("Say what the freeze is for.")
    first, last = max(moment(cluster, starts), clock.now()) if starts else clock.now(), moment(cluster, ends)
    if last <= first:
        raise Invalid("A freeze must end in the future, and after it starts.")
    freeze = cluster.freezes.create(starts=first, ends=last, reason=reason.strip(), by=by)
    summary = f"From {local(cluster, first)} until {local(cluster, last)}: {freeze.reason}"
    record(Act.FREEZE_SET, summary, by=by, cluster=cluster, freeze=freeze.pk)
    return freeze


@action
def lift_freeze(cluster_id: int, freeze_id: int, *, by: User) -> Freeze:
    cluster = lock_cluster(cluster_id)
    freeze = get_object_or_404(cluster.freezes, pk=freeze_id)
    require(by, Role.OPERATOR if freeze.by == by else Role.ADMIN, cluster)
    if freeze.lifted or freeze.ends <= clock.now():
        raise Refusal("That freeze is over already.")
    freeze.lifted = clock.now()
    freeze.save()
    record(Act.FREEZE_LIFTED, freeze.reason, by=by, cluster=cluster, freeze=freeze.pk)
    return freeze
