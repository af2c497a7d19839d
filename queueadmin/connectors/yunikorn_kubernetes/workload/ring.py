"""Reads the scheduler's events, which it keeps in a ring of limited size."""

from dataclasses import dataclass, field
from http import HTTPStatus

import msgspec

from queueadmin.connectors.base import Unreachable
from queueadmin.connectors.transport.deadline import Deadline
from queueadmin.connectors.transport.http import BadStatus
from queueadmin.connectors.yunikorn_kubernetes.rest import Rest
from queueadmin.schedulers.yunikorn.workloads.answers import Event
from queueadmin.schedulers.yunikorn.workloads.following.cursor import Position

PATH = "ws/v1/events/batch"
PAGE = 10_000
PAGE_SETTING = "event.RESTResponseSize"
SWITCH = "event.trackingEnabled"
MOST_EVENTS = 200_000
"""For one poll. That is twice the size of the ring, unless its size was raised."""
ATTEMPTS = 5


class _Page(msgspec.Struct):
    instance: str = msgspec.field(name="InstanceUUID", default="")
    lowest: int = msgspec.field(name="LowestID", default=0)
    highest: int = msgspec.field(name="HighestID", default=0)
    records: list[Event] | None = msgspec.field(name="EventRecords", default=None)


@dataclass
class Events:
    position: Position
    unbroken: bool
    """Whether they follow on from the position that was given."""
    records: list[Event] = field(default_factory=list)


def read(rest: Rest, since: Position | None, deadline: Deadline) -> Events | None:
    """All that the ring has from that position on. None if events are switched off."""
    try:
        return _read(rest, since, deadline)
    except BadStatus as error:
        # The scheduler answers 500 here for no other reason, but a proxy might.
        if error.status == HTTPStatus.INTERNAL_SERVER_ERROR and SWITCH in rest.loaded(deadline).extra:
            return None
        raise


def _read(rest: Rest, since: Position | None, deadline: Deadline) -> Events:
    found = Events(since or Position("", 0), unbroken=since is not None)
    page_size, attempts = 0, 0
    while True:
        start = found.position.next_id
        page = rest.get(PATH, _Page, deadline, start=str(start), count=str(PAGE if found.position.instance else 1))
        oldest = max(page.lowest, page.highest - MOST_EVENTS)
        if page.instance != found.position.instance or start < oldest:
            if (attempts := attempts + 1) > ATTEMPTS:
                raise Unreachable(f"{rest.name} overwrites its events faster than they can be read.")
            # A full ring loses an event for each new one, so its oldest may be gone by the next request.
            margin = (page.highest - oldest) * (attempts - 1) // 10
            found = Events(Position(page.instance, oldest + margin), unbroken=False)
            continue
        records = page.records or []
        if records and start + len(records) <= page.highest:
            # After the page that was asked for, a full ring adds its newest events, out of their turn.
            page_size = page_size or _page_size(rest, deadline)
            records = records[:page_size]
        found.records += records
        found.position = Position(page.instance, start + len(records))
        if not records or found.position.next_id > page.highest:
            return found


def _page_size(rest: Rest, deadline: Deadline) -> int:
    written = rest.loaded(deadline).extra.get(PAGE_SETTING, "")
    return min(PAGE, int(written) or PAGE) if written.isascii() and written.isdigit() and len(written) < 20 else PAGE
