"""Appending to the chain."""

from collections.abc import Iterable
from typing import Any

from django.db import transaction

from queueadmin import clock
from queueadmin.audit.models import Act, Event, EventQueue, Head
from queueadmin.audit.source import source

SYSTEM = "(queueadmin)"


@transaction.atomic
def record(
    act: Act,
    summary: str,
    *,
    by: object = SYSTEM,
    cluster: object = "",
    change: int | None = None,
    queues: Iterable[str] = (),
    **details: Any,
) -> Event:
    """Call it last in the action's own transaction: it locks the head until the commit."""
    head, _ = Head.objects.select_for_update().get_or_create(pk=1)
    paths = sorted(set(filter(None, queues)))
    event = Event(
        number=head.number + 1,
        at=clock.now(),
        actor=str(by)[:150],
        source=source.get(),
        action=act.value,
        cluster=str(cluster),
        change=change,
        summary=summary,
        details={**details, "queues": paths} if paths else details,
    )
    event.seal(head.hash)
    event.save(force_insert=True)
    EventQueue.objects.bulk_create(EventQueue(event=event, path=path) for path in paths)
    head.number, head.hash = event.number, event.hash
    head.save()
    return event
