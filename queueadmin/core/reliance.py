"""Who and what relies on a queue: what to look at before it is stopped, moved or removed."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from queueadmin.core.assessment import Judged
from queueadmin.core.document import BadEdit, Put, QueueId, Value
from queueadmin.core.paths import is_within
from queueadmin.core.scheduler import Access


@dataclass(frozen=True)
class Submitter:
    user: str
    unfinished: int
    finished: int


@dataclass(frozen=True)
class Reliance:
    submitters: list[Submitter] | None
    """Of the applications that the scheduler lists in the queue and below it, busiest first. None when unknown."""
    rules: list[str] | None
    """The placement rules that name it or a queue below it. None when they cannot be read."""
    access: Access | None


def reliance(judged: Judged, queue: QueueId) -> Reliance:
    access = judged.scheduler.access(judged.document, judged.environment).get(queue)
    rules = None
    with suppress(BadEdit):
        rules = list(_rules(judged, queue))
    return Reliance(_submitters(judged, queue), rules, access)


def _submitters(judged: Judged, queue: QueueId) -> list[Submitter] | None:
    if judged.environment.live is None:
        return None
    counts = Counter(
        (app.user, app.finished)
        for app in judged.environment.live.applications
        if app.partition == queue.partition and is_within(app.queue, queue.path)
    )
    found = [Submitter(user, counts[user, False], counts[user, True]) for user in {user for user, _ in counts}]
    return sorted(found, key=lambda each: (-each.unfinished, -each.finished, each.user))


def _rules(judged: Judged, queue: QueueId) -> Iterator[str]:
    """Those that removing the queue would drop."""
    for edit in judged.scheduler.retarget(judged.document, queue, None):
        if isinstance(edit, Put):
            kept = set(_items(edit.value))
            yield from (rule for rule in _items(judged.document.value(edit.address)) if rule not in kept)


def _items(value: Value | None) -> list[str]:
    items = value.split(",") if isinstance(value, str) else value or ()
    return [item.strip() for item in items if item.strip()]
