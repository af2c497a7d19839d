"""Advice for the live config, under the cluster's house rules. The caller checks the reader's role."""

from typing import NamedTuple

from queueadmin.changes.house_rules.stored import owned_queues, rules_of
from queueadmin.clusters.models import Cluster
from queueadmin.core.document import Document, QueueId
from queueadmin.core.house_rules.rule import RuleSet
from queueadmin.core.workloads.advice.advice import Goal
from queueadmin.refusals import Invalid, Refusal
from queueadmin.workloads.replays import stored
from queueadmin.workloads.replays.advising import Advise
from queueadmin.workloads.replays.questions import LAST_WEEK, Window
from queueadmin.workloads.replays.what_if import named_queue
from queueadmin.workloads.usage.rows import preferred


class Wanted(NamedTuple):
    goal: Goal
    queue: str = ""
    partition: str = ""
    locked: tuple[str, ...] = ()
    window: Window = LAST_WEEK


def question_for(cluster: Cluster, wanted: Wanted) -> Advise:
    """It changes with the live config and with the house rules, so older advice is never found. Raises Refusal."""
    if reason := stored.why_not(cluster):
        raise Refusal(reason)
    document = cluster.readable(cluster.live.checksum) if cluster.live else None
    if document is None:
        raise Refusal(f"The live config of {cluster} cannot be read, so nothing can be proposed for it.")
    partition = wanted.partition or preferred({each.partition for each in document.queues})
    queue = named_queue(cluster, wanted.queue, partition)
    locked: list[QueueId] = []
    if wanted.goal is Goal.RIGHT_SIZE:
        queue = _divided(document, queue)
        locked = sorted({named_queue(cluster, name, partition) for name in wanted.locked})
        if unknown := sorted(set(locked).difference(document.subtree(queue)[1:])):
            raise Invalid(f"{unknown[0]} is not a queue below {queue}, so it cannot be locked here.")
    rules = rules_of(cluster)
    enabled = RuleSet(rules=rules.enabled, exceptions=rules.exceptions)
    owned = tuple(sorted(owned_queues(cluster))) if rules.enabled else ()
    return Advise(document.checksum, wanted.goal, queue, tuple(locked), enabled, owned)


def _divided(document: Document, queue: QueueId) -> QueueId:
    """A leaf is sized together with its siblings."""
    queue = queue._replace(path=queue.path or "root")
    if not (place := document.queues.get(queue)):
        raise Invalid(f"The live config does not list {queue}, so it has no share to size.")
    return place.parent if place.parent and place.parent.path and not place.children else queue
