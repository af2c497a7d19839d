"""What the scheduler does with a queue that it created from a template."""

from queueadmin.schedulers.hadoop import java
from queueadmin.schedulers.yarn.model import Kind, Queue, Tree
from queueadmin.schedulers.yarn.placement.creation import Creator
from queueadmin.schedulers.yarn.reporting import PREEMPTION
from queueadmin.schedulers.yarn.rules.preemption import POLICIES
from queueadmin.schedulers.yarn.templates import V1

_CAPACITY = "org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity"
EMPTYING_POLICIES = {
    Kind.V1: f"{_CAPACITY}.QueueManagementDynamicEditPolicy",
    Kind.V2: f"{_CAPACITY}.AutoCreatedQueueDeletionPolicy",
}
_V1_SECONDS = 3
_EXPIRY = "auto-queue-creation-v2.queue-expiration-time"
_USUAL_EXPIRY = 300
_REMOVAL = "auto-queue-creation-v2.queue-auto-removal.enable"


def setting(tree: Tree, queue: Queue, key: str) -> str | None:
    """As written for the queue, or in the template if it was created."""
    own, parent = tree.get(f"{queue.path}.{key}"), queue.parent
    if not parent or queue.path in tree.queues:
        return own
    if parent.kind is Kind.V1:
        return tree.get(f"{parent.path}.{V1}.{key}") or own
    return own or Creator(tree).template(parent.path, leaf=queue.leaf).get(key)


def seconds_kept(tree: Tree, leaf: Queue) -> int | None:
    """For how long an empty leaf keeps its share. None if it always does: only a monitor can take it away."""
    if not leaf.parent or leaf.path in tree.queues or not tree.site.flag(PREEMPTION):
        return None
    if EMPTYING_POLICIES.get(leaf.parent.kind) not in java.trimmed_items(tree.site.get(POLICIES)):
        return None
    if leaf.parent.kind is Kind.V1:
        return _V1_SECONDS
    if not java.configured_flag(setting(tree, leaf, _REMOVAL), True):
        return None
    # One check finds it empty, and the next deletes it.
    return 2 * max(1, java.whole_or(tree.get(_EXPIRY), _USUAL_EXPIRY))
