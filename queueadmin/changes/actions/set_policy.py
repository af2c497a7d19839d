from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from queueadmin.accounts.models import User
from queueadmin.actions import action
from queueadmin.changes.policy import Owners, Policy, as_stored, policy_of, save_policy, stored_policy, time_zones
from queueadmin.changes.queries import proposed_queues
from queueadmin.changes.review.approvals import members
from queueadmin.changes.review.recount import recount_afterwards
from queueadmin.clusters.history.queries import live_revision
from queueadmin.clusters.models import Cluster, Role
from queueadmin.clusters.permissions import lock_cluster, require_role
from queueadmin.clusters.precompute import precomputed_by, read_cluster
from queueadmin.core.document import QueueId
from queueadmin.core.queue_names import Unresolved, resolve
from queueadmin.refusals import Invalid, Outdated

MAX_PROBLEMS = 10


def _prepare(cluster_id: int, *_: Any, **__: Any) -> None:
    cluster = read_cluster(cluster_id)
    cluster.document(live_revision(cluster).checksum)


@recount_afterwards
@precomputed_by(_prepare)
@action
def set_policy(cluster_id: int, rules: Mapping[str, Any], *, by: User | None, number: int | None = None) -> None:
    """Change the rules that are given. `number` is that of the policy that the person was looking at."""
    cluster = lock_cluster(cluster_id)
    if by:
        require_role(by, Role.ADMIN, cluster)
    stored, old = stored_policy(cluster), policy_of(cluster)
    if number not in (None, stored.number):
        raise Outdated("Someone saved the policy after you opened it. Reload the page to see the new policy.")
    try:
        new = msgspec.convert({**as_stored(old), **rules}, Policy)
    except msgspec.ValidationError as error:
        raise Invalid(f"The policy is malformed: {error}") from error
    document = cluster.readable(cluster.live.checksum) if cluster.live else None
    known = {
        *(each.top for each in old.owners),
        *proposed_queues(cluster),
        *(queue for queue in (document.queues if document else ()) if queue.path),
    }
    owners, unknown = _placed(new.owners, known)
    new = msgspec.structs.replace(new, owners=owners)
    if problems := [*_problems(cluster, new, old), *unknown]:
        raise Invalid(" ".join(problems[:MAX_PROBLEMS]))
    save_policy(cluster, new, by=by)


def _placed(rows: tuple[Owners, ...], known: set[QueueId]) -> tuple[tuple[Owners, ...], list[str]]:
    """Each with its queue's full path, and what is wrong with the others. A misspelt queue would protect nothing."""
    placed, problems = [], []
    for owners in rows:
        try:
            top = owners.top if owners.top in known else resolve(owners.queue, known, partition=owners.partition)
            placed.append(msgspec.structs.replace(owners, partition=top.partition, queue=top.path))
        except Unresolved as problem:
            problems.append(str(problem))
            if len(problems) == MAX_PROBLEMS:
                break
    return tuple(placed), problems


def _problems(cluster: Cluster, new: Policy, old: Policy) -> Iterator[str]:
    if new.destructive_approvals < new.approvals:
        yield "A destructive change cannot need fewer approvals than an ordinary one."
    if new.time_zone not in time_zones():
        yield f"“{new.time_zone}” is not a time zone. Write one such as Europe/Paris or UTC."
    for window in new.windows:
        if not window.days:
            yield f"The window from {window.start:%H:%M} needs at least one day."
        if window.start.tzinfo or window.end.tzinfo:
            yield "A window's times are in the cluster's time zone, so they must not have an offset."
    seen = set()
    for owners in new.owners:
        if not owners.users and not owners.groups:
            yield f"Name at least one user or group as the owner of {owners.top}."
        if owners.top in seen:
            yield f"{owners.top} is listed twice. Put all its owners in one row."
        seen.add(owners.top)
    before, after = (
        {name for people in (each.break_glass, *each.owners) for name in people.users} for each in (old, new)
    )
    for name in sorted(after - before - set(members(cluster).values_list("username", flat=True))):
        yield f"{name} has no role on {cluster}. Grant one under People first."
