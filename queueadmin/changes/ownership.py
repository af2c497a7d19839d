"""Whose queues a change concerns. Each queue belongs to the owners named nearest above it."""

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from queueadmin.changes.policy import Owners, Policy
from queueadmin.core.assessment import Assessment
from queueadmin.core.catalogue import Type
from queueadmin.core.document import Address, QueueId


class Concern(NamedTuple):
    owners: Owners
    why: str


def concerns(policy: Policy, assessment: Assessment | None) -> list[Concern]:
    """Each owned subtree that is edited or is worse off, with the first reason found."""
    if not policy.owners or assessment is None:
        return []
    tops = {owners.top: owners for owners in policy.owners}
    found: dict[QueueId, Concern] = {}
    for queue, how in _affected(assessment):
        if (top := _nearest(tops, queue)) and top not in found:
            found[top] = Concern(tops[top], f"{queue} {how}")
    return list(found.values())


def stays_inside(policy: Policy, assessment: Assessment) -> bool:
    """Does it only rearrange owned subtrees within, so that each one's size and everyone else are left as they are?"""
    tops = {owners.top: owners for owners in policy.owners}
    acls = [spec.key for spec in assessment.new.scheduler.catalogue() if spec.type is Type.ACL]

    def inside(queue: QueueId) -> bool:
        return _nearest(tops, queue._replace(path=queue.path.rpartition(".")[0])) is not None

    def only_acls(keys: Iterable[str]) -> bool:
        return all(any(fnmatchcase(key, acl) for acl in acls) for key in keys)

    edits_inside = all(
        inside(entry.queue)
        or (entry.queue in tops and entry.status == "changed" and only_acls(s.address.key for s in entry.settings))
        for entry in assessment.edited
    )
    return (
        bool(assessment.edited)
        and edits_inside
        and all(inside(change.queue) for change in assessment.shares)
        and all(_nearest(tops, queue) for queue, _ in _affected(assessment))
    )


def _nearest(tops: dict[QueueId, Owners], queue: QueueId) -> QueueId | None:
    while queue.path and queue not in tops:
        queue = queue._replace(path=queue.path.rpartition(".")[0])
    return queue if queue.path else None


def _affected(assessment: Assessment) -> Iterator[tuple[QueueId, str]]:
    for entry in assessment.edited:
        yield entry.queue, f"is {'edited' if entry.status == 'changed' else entry.status}"
    for change in assessment.shares:
        if change.loses:
            yield change.queue, "loses share"
        elif change.limits and not change.gain_text:
            yield change.queue, f"gets another value for “{change.limits[0][0]}”"
    old, new = assessment.old, assessment.new
    # A parent's limit, such as on running applications, also binds the queues below that do not show it.
    for change in assessment.shares:
        if change.limits and not change.gain_text and change.queue in new.document.queues:
            how = f"is bound by another “{change.limits[0][0]}” of {change.queue}"
            yield from ((queue, how) for queue in new.document.subtree(change.queue))
    for queue in sorted(new.verdict.stopped ^ old.verdict.stopped):
        yield queue, "is stopped" if queue in new.verdict.stopped else "is reopened"
    for finding in assessment.plan.destructive:
        yield finding.owner, "has a destructive effect"
    yield from _inheriting(assessment)
    before, after = (side.scheduler.access(side.document, side.environment) for side in (old, new))
    for queue in after:
        was, will = before.get(queue), after[queue]
        if was and (was.submit, was.administer) != (will.submit, will.administer):
            yield queue, "gets other users or administrators"
    yield from _rerouted(assessment)


def _inheriting(assessment: Assessment) -> Iterator[tuple[QueueId, str]]:
    """Queues that take an edited setting from above. ACLs are compared by their effect instead."""
    document = assessment.new.document
    handed_down = [s.key for s in assessment.new.scheduler.catalogue() if s.inherited and s.type is not Type.ACL]
    for entry in assessment.edited:
        for key in (setting.address.key for setting in entry.settings if entry.status == "changed"):
            heirs = list(document.queues[entry.queue].children) if any(fnmatchcase(key, k) for k in handed_down) else []
            while heirs:
                if Address(*(queue := heirs.pop()), key) not in document.settings:
                    yield queue, f"inherits another {key}"
                    heirs += document.queues[queue].children


def _rerouted(assessment: Assessment) -> Iterator[tuple[QueueId, str]]:
    # A placement names no partition, so a path that several partitions have counts in each.
    partitions = [queue.partition for queue in assessment.old.document.queues if not queue.path]
    for move in assessment.rerouted:
        for side, how in ((move.old, "no longer gets"), (move.new, "now gets")):
            if side.queue and side.accepted is not False:
                whose = f"{how} the jobs of {move.who[0].lower()}{move.who[1:]}"
                yield from ((QueueId(partition, side.queue), whose) for partition in partitions)
