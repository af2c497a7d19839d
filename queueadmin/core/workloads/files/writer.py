"""Writes a recording file."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise
from typing import Any

import msgspec

from queueadmin.core.document import Document
from queueadmin.core.workloads.files.aliases import Aliases
from queueadmin.core.workloads.files.lines import Coverage
from queueadmin.core.workloads.recording import RecordedApplication, Recording, Sample

REPLACED = (
    "The names of users are replaced, also in the names of groups, queues and namespaces. "
    "Settings for one user or for a renamed group no longer match the config."
)
_FIRST = ("id", "user", "queue", "submitted", "started", "finished", "master")
_ALWAYS = (*_FIRST, "memory_seconds", "vcore_seconds", "preempted_containers", "samples")
_SAMPLE_FIELDS = 7


def recording_lines(
    recording: Recording,
    *,
    replace_users: bool = False,
    other_users: Iterable[str] = (),
    config: Document | None = None,
    stream: Callable[[], Iterable[RecordedApplication]] | None = None,
) -> Iterator[bytes]:
    """`stream` gives the applications in place of the recording's own. To replace users, it is called twice.

    Names that contain one of `other_users` are replaced too. Renamed queues can still be found in `config`.
    """
    source = stream or (lambda: recording.applications)
    applications, notes = source(), recording.cannot_show
    if replace_users:
        aliases = Aliases(chain((application.user for application in applications), other_users), config)
        applications, notes = map(aliases.application, source()), (*notes, REPLACED)
    coverage = Coverage(
        period=recording.period,
        poll_seconds=recording.poll_seconds,
        gaps=recording.gaps,
        cannot_show=notes,
        marks_last=True,
    )
    for place, (application, following) in enumerate(pairwise(chain(applications, [None]))):
        fields = _fields(application)
        if not place:
            fields["recording"] = coverage
        if following is None:
            fields["last"] = True
        yield msgspec.json.encode(fields) + b"\n"


def _fields(application: Any) -> dict[str, Any]:
    fields = {key: _short(getattr(application, key)) for key in _ALWAYS}
    fields["samples"] = [_sample(sample) for sample in application.samples]
    further: dict[str, Any] = msgspec.to_builtins(msgspec.structs.replace(application, samples=[]))
    return fields | {key: value for key, value in further.items() if key not in fields}


def _sample(sample: Sample) -> list[Any]:
    values = msgspec.structs.astuple(sample)
    return [_short(value) for value in (values if any(values[_SAMPLE_FIELDS:]) else values[:_SAMPLE_FIELDS])]


def _short(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value
