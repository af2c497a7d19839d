"""The trail as a file."""

import codecs
import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from queueadmin.audit.chain import batches
from queueadmin.audit.filters import EventFilter
from queueadmin.audit.models import Act, Event
from queueadmin.audit.record import SYSTEM, record
from queueadmin.audit.refusals import Invalid

COLUMNS = ("number", "at", "actor", "source", "via", "action", "cluster", "change", "queues", "summary", "why")
# Where lists are separated by semicolons, a spreadsheet also starts a cell after one, or after a line break.
_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[ "]*+[-=+@＝＋－＠])""")


class Format(NamedTuple):
    media_type: str
    start: bytes
    lines: Callable[[list[Event]], bytes]


def export(events: EventFilter, kind: str, *, by: object = SYSTEM) -> Iterator[bytes]:
    """Oldest first, up to the event of this very export, which is recorded before a byte goes out."""
    if not events.is_valid():
        raise Invalid(" ".join(f"{name}: {' '.join(errors)}" for name, errors in events.errors.items()))
    filters = {name: str(value) for name, value in events.form.cleaned_data.items() if value not in (None, "")}
    last = record(Act.AUDIT_EXPORTED, f"The audit trail as {kind}", by=by, filters=filters)
    return _chunks(FORMATS[kind], batches(events.qs.defer(None).filter(number__lte=last.number)))


def _chunks(shape: Format, found: Iterator[list[Event]]) -> Iterator[bytes]:
    yield shape.start
    yield from map(shape.lines, found)


def _json_lines(events: list[Event]) -> bytes:
    rows = ({**event.fields(), "canonical": event.canonical, "hash": event.hash} for event in events)
    return "".join(f"{json.dumps(row)}\n" for row in rows).encode()


def _csv_lines(events: list[Event]) -> bytes:
    return _csv(map(_cells, events))


def _cells(event: Event) -> list[object]:
    details = event.details
    named = {
        **event.fields(),
        "via": details.get("via"),
        "queues": " ".join(details.get("queues", [])),
        "why": event.why,
    }
    return [*(named[name] for name in COLUMNS), json.dumps(details, ensure_ascii=False, sort_keys=True), event.hash]


def _csv(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    inert = ([_FORMULA.sub(r"\1'", "" if cell is None else str(cell)) for cell in row] for row in rows)
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(inert)
    return text.getvalue().encode(errors="replace")


FORMATS = {
    # Without the mark, Excel reads the file in a local code page.
    "csv": Format("text/csv; charset=utf-8", codecs.BOM_UTF8 + _csv([(*COLUMNS, "details", "hash")]), _csv_lines),
    "jsonl": Format("application/jsonl", b"", _json_lines),
}
