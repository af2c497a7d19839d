"""Reservations as they stand at one time."""

from collections.abc import Iterable
from dataclasses import replace

from queueadmin.core.snapshot import Reservation, Span


def current(reservations: Iterable[Reservation], now: int) -> tuple[Reservation, ...]:
    """Those that have not ended. One that recurs is moved on to the occurrence that is running or comes next."""
    found = []
    for each in reservations:
        later = ((now - each.end) // each.period + 1) * each.period if each.period and each.end <= now else 0
        if each.end + later > now:
            spans = tuple(Span(span.start + later, span.end + later, span.resources) for span in each.spans)
            found.append(replace(each, spans=spans, begun=spans[0].start <= now))
    return tuple(sorted(found, key=lambda each: (each.start, each.id)))
