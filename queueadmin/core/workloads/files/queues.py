"""Gives a recording's queues the names that a config has for them."""

import re
from collections import defaultdict

from queueadmin.core.document import Document, QueueId
from queueadmin.core.paths import last_part
from queueadmin.core.wording import listing
from queueadmin.core.workloads.files.faults import bad_recording
from queueadmin.core.workloads.recording import Outcome, Recording

POSITION = "child#"
_POSITION = re.compile(rf"{POSITION}([1-9][0-9]{{0,8}})")


def by_position(queue: QueueId, renamed: str, document: Document) -> str:
    """A renamed part that the config has is given by its place among its siblings, which names nobody."""
    parts, old = renamed.split("."), queue.path.split(".")
    for depth in range(1, len(old)):
        here = queue._replace(path=".".join(old[: depth + 1]))
        if (place := document.queues.get(here)) is None or place.parent is None:
            break
        if parts[depth] != old[depth]:
            parts[depth] = f"{POSITION}{document.queues[place.parent].children.index(here) + 1}"
    return ".".join(parts)


def _by_name(partition: str, path: str, document: Document) -> str:
    if POSITION not in path:
        return path
    parts = path.split(".")
    for depth in range(1, len(parts)):
        if (parent := document.queues.get(QueueId(partition, ".".join(parts[:depth])))) is None:
            break
        names = [last_part(child.path) for child in parent.children]
        if (found := _POSITION.fullmatch(parts[depth])) and found[0] not in names and int(found[1]) <= len(names):
            parts[depth] = names[int(found[1]) - 1]
    return ".".join(parts)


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
        application.queue = _by_name(application.partition, application.queue, document)
        application.asked_queue = application.asked_queue and _by_name(
            application.partition, application.asked_queue, document
        )
        if application.outcome is Outcome.REJECTED or application.queue_id in document.queues:
            continue
        paths = leaves.get(application.queue_id, [application.queue])
        if len(paths) > 1:
            problem = f"The queue “{application.queue}” of {application.id} could be {listing(paths)}."
            raise bad_recording(f"{problem} Write its full path.")
        application.queue = paths[0]
