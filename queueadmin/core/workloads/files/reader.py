"""Reads a recording file."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from typing import IO

import msgspec

from queueadmin.core.input_limits import too_large
from queueadmin.core.workloads.files import coverage
from queueadmin.core.workloads.files.faults import application_faults, bad_recording, coverage_faults
from queueadmin.core.workloads.files.lines import APPLICATION, MARKS, Coverage, Marks
from queueadmin.core.workloads.recording import RecordedApplication, Recording

MAX_RECORDING_BYTES = 256 * 1024 * 1024
MAX_LINES = 1_000_000
MAX_SAMPLES = 5_000_000

_GZIP = b"\x1f\x8b"
_ONE_A_LINE = "A recording has one application on each line, as a JSON object."
_NOT_A_NUMBER = re.compile(rb"[\[:,]\s*-?(NaN|Infinity)\s*[\]},]")


def read_recording(file: IO[bytes]) -> Recording:
    """Raises Unreadable."""
    return parse_recording(unpacked(file))


def unpacked(file: IO[bytes]) -> bytes:
    """The text of a file that may be compressed, in UTF-8. Raises Unreadable."""
    data = file.read(MAX_RECORDING_BYTES + 1)
    try:
        if data.startswith(_GZIP) and len(data) <= MAX_RECORDING_BYTES:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_RECORDING_BYTES + 1)
    except (EOFError, OSError, zlib.error):
        raise bad_recording("The compressed file is cut or damaged. Copy or download it again.") from None
    if len(data) > MAX_RECORDING_BYTES:
        raise too_large(f"holds more than {MAX_RECORDING_BYTES >> 20} MiB")
    try:
        return data.decode(json.detect_encoding(data)).encode()
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise bad_recording("The text is cut, or is not in UTF-8.", line) from None


def parse_recording(data: bytes) -> Recording:
    """Raises Unreadable."""
    if data.count(b"\n") + data.count(b"\r") - data.count(b"\r\n") > MAX_LINES:
        raise too_large(f"has more than {MAX_LINES:,} lines")
    if data.count(b"[") > MAX_SAMPLES:
        raise too_large(f"has more than {MAX_SAMPLES:,} samples and other lists")
    seen: dict[str, tuple[int, list[RecordedApplication]]] = {}
    parts: list[Coverage] = []
    ends = number = 0
    for number, application, marks in _lines(data):
        parts += [marks.recording] if marks.recording else []
        ends += marks.last
        first, copies = seen.setdefault(application.id, (number, []))
        copies.append(application)
        if (copies[0].user, copies[0].submitted) != (application.user, application.submitted):
            raise bad_recording(
                f"Line {first:,} has another application with the same `id`. Give each one its own.", number
            )
    if not seen:
        raise bad_recording(f"The recording is empty. {_ONE_A_LINE}")
    if ends < sum(part.marks_last for part in parts):
        advice = "If you removed lines on purpose, also remove `marks_last` from the first line."
        raise bad_recording(f"The file is cut: its last application is missing. Download it again. {advice}", number)
    applications = sorted((_one_of(copies) for _, copies in seen.values()), key=lambda each: each.submitted)
    known = coverage.joined(parts) if parts else coverage.inferred(applications)
    return Recording(
        applications=applications,
        period=known.period,
        poll_seconds=known.poll_seconds,
        gaps=known.gaps,
        cannot_show=known.cannot_show,
    )


def _lines(data: bytes) -> Iterator[tuple[int, RecordedApplication, Marks]]:
    lines = data.splitlines()
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            application = APPLICATION.decode(line)
            marks = MARKS.decode(line)
        except (msgspec.DecodeError, RecursionError) as error:
            is_last = not any(each.strip() for each in lines[number:])
            raise bad_recording(_cause(error, line, is_last=is_last), number) from None
        faults = (application_faults(application), coverage_faults(marks.recording) if marks.recording else ())
        if fault := next((fault for each in faults for fault in each), None):
            raise bad_recording(f"{fault}.", number)
        yield number, application, marks


def _one_of(copies: list[RecordedApplication]) -> RecordedApplication:
    """Two downloads can both have an application, each with the samples of its own period."""
    if len(copies) == 1:
        return copies[0]
    samples = {sample.at: sample for each in copies for sample in each.samples}
    newest = max(reversed(copies), key=lambda each: (each.finished is not None, each.memory_seconds))
    return msgspec.structs.replace(newest, samples=[samples[at] for at in sorted(samples)])


def _cause(error: Exception, line: bytes, *, is_last: bool) -> str:
    if not line.lstrip().startswith(b"{"):
        return f"This line is not an application. {_ONE_A_LINE}"
    if isinstance(error, RecursionError):
        return "This line is nested too deeply."
    if isinstance(error, msgspec.ValidationError):
        return f"This application cannot be read: {str(error).replace('`$.', '`').replace(' - at ', ' at ')}."
    if found := _NOT_A_NUMBER.search(line):
        return f"{found[1].decode()} is not a time or an amount. Write a number, or leave the key out."
    if "truncated" not in str(error):
        return f"{error}. {_ONE_A_LINE}"
    if is_last:
        return "The file is cut in the middle of this line. Download it again."
    return f"This line ends before its application does. {_ONE_A_LINE}"
