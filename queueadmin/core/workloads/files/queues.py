"""Gives a recording's queues the names that a config has for them."""

from collections import defaultdict

from queueadmin.core.document import Document, QueueId
from queueadmin.core.findings import Unreadable
from queueadmin.core.paths import last_part
from queueadmin.core.wording import listing
from queueadmin.core.workloads.recording import Outcome, Recording


def name_queues(recording: Recording, document: Document) -> None:
    """Old versions report a leaf by its short name. A name that fits no leaf stays: its queue may be a dynamic one.

    Raises Unreadable.
    """
    partitions = [queue.partition for queue in document.queues]
    usual = "default" if "default" in partitions else next(iter(partitions), "")
    leaves: defaultdict[QueueId, list[str]] = defaultdict(list)
    for queue, place in document.queues.items():
        if queue.path and not place.children:
            leaves[QueueId(queue.partition, last_part(queue.path))].append(queue.path)
    for application in recording.applications:
        application.partition = application.partition or usual
        if application.outcome is Outcome.REJECTED or application.queue_id in document.queues:
            continue
        paths = leaves.get(application.queue_id, [application.queue])
        if len(paths) > 1:
            problem = f"The queue “{application.queue}” of {application.id} could be {listing(paths)}."
            raise Unreadable("bad-recording", f"{problem} Write its full path.", refused=None)
        application.queue = paths[0]
