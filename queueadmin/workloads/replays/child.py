"""Answers one question, as a process of its own with low priority. It has no Django and opens no database.

Called as `python -m queueadmin.workloads.replays.child CPU_SECONDS MEMORY_MB PARENT_PID`. It reads pickles: a `Task`,
each chunk of applications, and None. It writes lines: its progress, and at last a `Result`. It ends with its parent.
"""

import gc
import os
import pickle
import resource
import signal
import sys
import time
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from queueadmin.core.document import BadEdit
from queueadmin.core.snapshot import Environment
from queueadmin.core.workloads.recording import RecordedApplication, Recording
from queueadmin.core.workloads.replay.jobs import ConfigFrom, Progress
from queueadmin.core.workloads.replay.replayer import Replayer
from queueadmin.core.workloads.tracking.chunks import Packed, unpack
from queueadmin.schedulers import scheduler_for
from queueadmin.workloads.replays.questions import Question

OUT_OF_MEMORY = 3
REPORT_SECONDS = 0.25
READING = 0.1
"""The part of the progress that stands for reading the applications."""


class Task(NamedTuple):
    question: Question[Any]
    kind: str
    version: str
    environment: Environment
    files: dict[str, bytes]
    """By checksum."""
    ran: list[tuple[float, str]]
    outline: Recording
    unpacked: list[Packed]
    """The applications that are in no chunk yet."""
    chunks: int


class Result(msgspec.Struct):
    answer: bytes = b""
    """As JSON."""
    problem: str = ""
    too_large: bool = False


def solve(task: Task, chunks: Iterable[bytes], progress: Progress) -> Result:
    scheduler = scheduler_for(task.kind, task.version)
    documents = {checksum: scheduler.read(data) for checksum, data in task.files.items()}
    applications = sorted(_applications(task, chunks, progress), key=lambda each: (each.submitted, each.id))
    ran = [ConfigFrom(since, documents[checksum]) for since, checksum in task.ran]
    try:
        replayer = Replayer(scheduler, replace(task.outline, applications=applications), ran, task.environment)
        answer = task.question.answer(replayer, documents, lambda done: progress(READING + (1 - READING) * done))
    except BadEdit as error:
        return Result(problem=str(error))
    return Result(msgspec.json.encode(answer))


def _applications(task: Task, chunks: Iterable[bytes], progress: Progress) -> Iterator[RecordedApplication]:
    start, end = task.outline.period

    def within(some: list[Packed]) -> Iterator[RecordedApplication]:
        for each in some:
            if each.application.submitted < end and (each.application.finished or end) >= start:
                yield each.whole()

    for number, chunk in enumerate(chunks):
        progress(READING * number / task.chunks)
        yield from within(unpack(chunk))
    yield from within(task.unpacked)


def _main(seconds: int, megabytes: int, parent: int) -> None:
    os.nice(19)
    _end_with(parent)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # A service manager sends it to all. The worker then ends this one.
    _lower(resource.RLIMIT_CORE, 0)
    _lower(resource.RLIMIT_CPU, seconds)
    _lower(resource.RLIMIT_AS, megabytes << 20)
    gc.set_threshold(200_000, 20, 20)
    reported = 0.0

    def report(done: float) -> None:
        nonlocal reported
        if time.monotonic() - reported >= REPORT_SECONDS:
            reported = time.monotonic()
            _write(done)

    try:
        _write(solve(_read(), iter(_read, None), report))
    except MemoryError:
        os._exit(OUT_OF_MEMORY)
    os._exit(0)  # Freeing millions of objects one by one would take seconds.


def _end_with(parent: int) -> None:
    """A killed worker cannot end it, and some work reports no progress for minutes."""

    def look(*_: object) -> None:
        if os.getppid() != parent:
            os._exit(1)

    signal.signal(signal.SIGALRM, look)
    signal.setitimer(signal.ITIMER_REAL, REPORT_SECONDS, REPORT_SECONDS)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)


def _lower(limit: int, value: int) -> None:
    _, hard = resource.getrlimit(limit)
    resource.setrlimit(limit, (value if hard == resource.RLIM_INFINITY else min(value, hard), hard))


def _read() -> Any:
    return pickle.load(sys.stdin.buffer)


def _write(message: float | Result) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(message) + b"\n")
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    _main(*map(int, sys.argv[1:]))
