"""Starting the child process, feeding it, and watching it."""

import os
import pickle
import signal
import subprocess
import sys
import time
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import chain
from typing import IO

import msgspec

from queueadmin.core import units
from queueadmin.core.workloads.replay.jobs import Progress
from queueadmin.workloads.replays import child, limits
from queueadmin.workloads.replays.child import Result, Task

WATCH_SECONDS = 0.5
PATIENCE = 6
"""On a busy machine, it may take this many times its CPU time on the clock."""

_decode = msgspec.json.Decoder(float | Result).decode


class _Heard:
    done = 0.0
    result: Result | None = None

    def listen(self, lines: IO[bytes]) -> None:
        for line in lines:
            if not line.endswith(b"\n"):
                return  # It was killed while it wrote.
            if isinstance(message := _decode(line), Result):
                self.result = message
            else:
                self.done = message


def solve_in_child(task: Task, chunks: Iterable[bytes], progress: Progress) -> Result:
    """`progress` is called regularly, whatever the child does. If it raises, the child is killed."""
    seconds, megabytes = limits.seconds(), limits.megabytes()
    command = [sys.executable, "-P", "-m", child.__name__, str(seconds), str(megabytes), str(os.getpid())]
    deadline, heard = time.monotonic() + PATIENCE * seconds, _Heard()
    # Its own group keeps Ctrl-C from it. In its own session, Linux would ignore its low priority.
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=0) as process,
        ThreadPoolExecutor(2) as pool,
    ):
        assert process.stdin
        assert process.stdout

        def watch(work: Future[None]) -> bool:
            while not wait([work], WATCH_SECONDS).done:
                progress(heard.done)
                if time.monotonic() > deadline:
                    return False
            return True

        try:
            listening = pool.submit(heard.listen, process.stdout)
            for message in chain([task], chunks, [None]):
                progress(heard.done)
                if listening.done() or not watch(pool.submit(_send, process.stdin, pickle.dumps(message))):
                    break
            in_time = watch(listening)
            if in_time:
                process.wait()
        finally:
            process.kill()
            pool.submit(process.stdin.close)  # It fails if the child left something unread.
    if heard.result:
        return heard.result
    if not in_time or process.returncode == -signal.SIGXCPU:
        return Result(problem=f"It needs more than {units.duration(seconds)} of CPU time.", too_large=True)
    if process.returncode in (child.OUT_OF_MEMORY, -signal.SIGKILL):
        problem = f"It needs more memory than it could get. The limit is {megabytes:,} MB."
        return Result(problem=problem, too_large=True)
    raise ChildProcessError(f"The replay's process ended with status {process.returncode}")


def _send(pipe: IO[bytes], data: bytes) -> None:
    with suppress(BrokenPipeError):  # Its status says why it has ended.
        pipe.write(data)
        pipe.flush()
