"""The worker's part: one replay at a time. Its row says who has it, so another worker can follow a killed one."""

import logging
import time
import zlib
from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import Any

import msgspec
from django.db.models import Case, F, When
from django.dispatch import Signal
from django.utils.module_loading import import_string

from queueadmin import clock
from queueadmin.background import threads
from queueadmin.background.due_rows import update_if_any
from queueadmin.clusters.precompute import read_cluster
from queueadmin.core.workloads.replay.jobs import Progress
from queueadmin.core.workloads.tracking.chunks import CHUNK_APPLICATIONS
from queueadmin.refusals import Refusal
from queueadmin.workloads.models import Calculation
from queueadmin.workloads.replays import limits
from queueadmin.workloads.replays.child import Result, Task, solve
from queueadmin.workloads.replays.inputs import gather
from queueadmin.workloads.replays.process import solve_in_child
from queueadmin.workloads.replays.questions import Question, Window
from queueadmin.workloads.replays.stored import basis_of, unfinished, why_not

LEASE = timedelta(seconds=45)
RETRY = timedelta(seconds=15)
RENEW_SECONDS = 1
MOST_TRIES = 3
FAULT = "queueadmin had an internal error. See the server's log."

Solver = Callable[[Task, Iterable[bytes], Progress], Result]
State = Calculation.State

logger = logging.getLogger(__name__)

calculated = Signal()
"""`calculation` is done, or has failed."""


class _Stop(Exception):
    """The work was dropped or taken over, or this worker is stopping."""


def sweep() -> None:
    # One can be further off than this only if the clock was set back.
    update_if_any(unfinished().filter(due__gt=clock.horizon() + LEASE), due=clock.now())
    if unfinished().filter(due__lte=clock.now()).exists():
        threads.run_in_thread("replaying", lambda: run_waiting(solve_in_child), wait=False)


def run_waiting(solver: Solver = solve) -> None:
    """By default in this process, with no limits."""
    while not threads.stopping.is_set() and (row := take_next()):
        run(row, solver)


def take_next() -> Calculation | None:
    """The server's own go first, but its renewals last: where nodes come and go, there are always some."""
    due = unfinished().filter(due__lte=clock.now()).defer("packed")
    rank = Case(When(by=None, finished=None, then=0), When(by=None, then=2), default=1)
    while row := due.order_by(rank, "due", "pk").first():
        row.attempt, row.tries = row.attempt + 1, row.tries + 1
        taken = {"state": State.RUNNING, "attempt": row.attempt, "tries": row.tries, "due": clock.now() + LEASE}
        if due.filter(pk=row.pk, attempt=row.attempt - 1).update(**taken, progress=0):
            return row
    return None


def run(row: Calculation, solver: Solver) -> None:
    mine = unfinished().filter(pk=row.pk, attempt=row.attempt)
    renewed = time.monotonic()

    def progress(done: float) -> None:
        nonlocal renewed
        if threads.stopping.is_set():
            mine.update(state=State.WAITING, due=clock.now(), tries=F("tries") - 1, progress=0)
            raise _Stop
        if time.monotonic() - renewed >= RENEW_SECONDS:
            renewed = time.monotonic()
            if not mine.update(progress=done, due=clock.now() + LEASE):
                raise _Stop

    about: dict[str, Any] = {"start": None, "end": None, "shortened": ""}
    try:
        result = _result(row, solver, progress, about)
    except _Stop:
        return
    except Refusal as refusal:
        result = Result(problem=str(refusal))
    except Exception:
        logger.exception("A replay of cluster %s failed", row.cluster_id)
        if row.tries < MOST_TRIES:  # The database may only have been away for a moment.
            mine.update(state=State.WAITING, due=clock.now() + RETRY, progress=0)
            return
        result = Result(problem=FAULT)
    about |= {"problem": result.problem, "too_large": result.too_large, "finished": clock.now(), "due": None}
    state, packed = (State.FAILED, b"") if result.problem else (State.DONE, zlib.compress(result.answer))
    if mine.update(**about, state=state, packed=packed, progress=1):
        for ended in Calculation.objects.filter(pk=row.pk):
            calculated.send_robust(Calculation, calculation=ended)


def _result(row: Calculation, solver: Solver, progress: Progress, about: dict[str, Any]) -> Result:
    """`about` gets the fields that say what was replayed."""
    cluster = read_cluster(row.cluster_id)
    about["basis"] = basis_of(cluster)
    if row.tries > MOST_TRIES:
        raise Refusal(f"A worker was killed while it ran this, {MOST_TRIES} times.")
    if reason := why_not(cluster):
        raise Refusal(reason)
    question, window, most = _question(row), msgspec.convert(row.window, Window), limits.applications()
    for _ in range(2):  # Applications differ in size, so fewer than the limit can still be too many.
        task, chunks, about["shortened"] = gather(cluster, question, window, most)
        about["start"], about["end"] = task.outline.period
        result, most = solver(task, chunks, progress), task.chunks // 3 * CHUNK_APPLICATIONS
        if not (result.too_large and most):
            break
    return result


def _question(row: Calculation) -> Question[Any]:
    kind = import_string(row.kind) if row.kind.startswith("queueadmin.") else object
    if not issubclass(kind, Question):
        raise TypeError(f"{row.kind} is not a question")
    question: Question[Any] = msgspec.convert(row.question, kind)
    return question
