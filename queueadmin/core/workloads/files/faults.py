"""What is wrong with a recording file: bad JSON, or values that no scheduler can have reported."""

import math
import re
from collections.abc import Iterator
from itertools import pairwise

from queueadmin.core.document import MAX_DEPTH
from queueadmin.core.findings import Unreadable
from queueadmin.core.units import number
from queueadmin.core.workloads.files.lines import Coverage
from queueadmin.core.workloads.recording import RecordedApplication, Size

MAX_TIME = 1e11
"""Later than the year 5000 in seconds, and earlier than 1974 in milliseconds."""
MAX_AMOUNT = 2**63
MAX_NAME = 1000
_BYTE = re.compile(r"\(byte (\d+)\)")


def bad_recording(message: str, line: int | None = None) -> Unreadable:
    return Unreadable("bad-recording", message, line, refused=None)


def bad_answer(source: str, data: bytes, error: Exception) -> Unreadable:
    """For a scheduler's saved answer that msgspec could not decode."""
    if "truncated" in str(error):
        return bad_recording(f"{source}'s answer is cut. Fetch it again.", len(data.splitlines()))
    byte = _BYTE.search(str(error))
    line = data.count(b"\n", 0, int(byte[1])) + 1 if byte else None
    return bad_recording(f"{source}'s answer cannot be read: {error}.", line)


def application_faults(application: RecordedApplication) -> Iterator[str]:
    for key, name in (("id", application.id), ("queue", application.queue), ("user", application.user)):
        if len(name) > MAX_NAME:
            yield f"`{key}` is longer than {MAX_NAME:,} characters"
    if not application.id:
        yield "`id` is empty"
    if application.queue.count(".") > MAX_DEPTH:
        yield f"`queue` is more than {MAX_DEPTH} levels deep"
    yield from _time_faults(submitted=application.submitted, started=application.started, finished=application.finished)
    totals = (application.memory_seconds, application.vcore_seconds, application.preempted_containers)
    if not all(0 <= total < MAX_AMOUNT * MAX_TIME for total in (*totals, *(application.other_seconds or {}).values())):
        yield "A total, such as `memory_seconds`, is negative or too large"
    if application.master and not _is_size(application.master):
        yield "`master` has an amount that is negative or too large"
    yield from _sample_faults(application)
    if not all(_are_amounts(count) and _is_size(size) for count, size in application.gang or ()):
        yield "`gang` has an amount that is negative or too large"
    for pod in application.pods or ():
        yield from _time_faults(asked=pod.asked, started=pod.started, ended=pod.ended)
        if not (_are_amounts(pod.count) and _is_size(pod.size)):
            yield "`pods` has an amount that is negative or too large"


def coverage_faults(coverage: Coverage) -> Iterator[str]:
    for period in (coverage.period, *coverage.gaps):
        yield from _time_faults(start=period.start, end=period.end)
    if not 0.001 <= coverage.poll_seconds < MAX_TIME:
        yield "`poll_seconds` must be a number of seconds above 0"


def _time_faults(**times: float | None) -> Iterator[str]:
    """The times are given in the order in which they must have come."""
    known = [(key, time) for key, time in times.items() if time is not None]
    for key, time in known:
        if math.isnan(time):
            yield f"`{key}` is not a number"
        elif time < 0:
            yield f"`{key}` is negative. Count the seconds from an earlier start"
        elif time > MAX_TIME:
            yield f"`{key}` is too large. Times are seconds, not milliseconds"
    for (first, earlier), (second, later) in pairwise(known):
        if later < earlier:
            yield f"`{second}` ({number(later, 3)}) is before `{first}` ({number(earlier, 3)})"


def _sample_faults(application: RecordedApplication) -> Iterator[str]:
    previous = 0.0
    for place, each in enumerate(application.samples, 1):
        if not previous <= each.at <= MAX_TIME:
            wrong = "is before the sample that it follows" if 0 <= each.at < previous else "is negative or too large"
            yield f"The time of sample {place} {wrong}"
        previous = each.at
        held = (each.held_mb, each.held_vcores, each.held_containers, *(each.held_other or {}).values())
        asked = (each.asked_mb, each.asked_vcores, each.asked_containers, *(each.asked_other or {}).values())
        if not _are_amounts(*held, *asked):
            yield f"Sample {place} has an amount that is negative or too large"


def _is_size(size: Size) -> bool:
    return _are_amounts(size.memory_mb, size.vcores, *(size.other or {}).values())


def _are_amounts(*amounts: float) -> bool:
    return min(amounts) >= 0 and max(amounts) < MAX_AMOUNT and not math.isnan(sum(amounts))
