"""Moving one run forward: it starts on time or not at all, and once it has started it is always reversed."""

from collections.abc import Callable
from datetime import timedelta

from django.db import transaction

from queueadmin import clock
from queueadmin.audit.models import Act
from queueadmin.changes.models import MAX_DELAY, Change
from queueadmin.changes.precompute import precompute_proposal
from queueadmin.changes.review.checklist import MOMENTARY
from queueadmin.changes.standing.edits import applied, edit_of
from queueadmin.changes.standing.models import Run
from queueadmin.changes.standing.planning import LOOK_EVERY, end_if_over, plan_next
from queueadmin.changes.standing.reversal import reversal_of, unreversed
from queueadmin.changes.timing.windows import local_time, why_frozen
from queueadmin.changes.versions import record_event
from queueadmin.clusters.models import Cluster
from queueadmin.clusters.permissions import lock_cluster
from queueadmin.clusters.precompute import precomputed_by, read_cluster
from queueadmin.core.standing.edit import Applied
from queueadmin.refusals import Refusal
from queueadmin.rollouts.standing.rolling_out import ending, not_yet, require_settled, roll_out, took_effect

SOON = timedelta(seconds=1)
RETRY = timedelta(minutes=1)
REMIND_EVERY = timedelta(hours=24)
REPEATED = "repeated"
"""The code of a skip that has the same reason as the one before it. It is recorded, but not sent."""


def _read(run_id: int, get_cluster: Callable[[int], Cluster]) -> Run | None:
    cluster_id = Run.objects.filter(pk=run_id).values_list("standing__cluster", flat=True).first()
    if cluster_id is None:
        return None
    cluster = get_cluster(cluster_id)
    run = Run.objects.select_related("standing", "version__base", "by").filter(pk=run_id, due__isnull=False).first()
    if run:
        run.standing.cluster = cluster
    return run


def _prepare(run_id: int) -> Cluster | None:
    if (run := _read(run_id, read_cluster)) is None or (cluster := run.standing.cluster).live is None:
        return None
    if run.state == Run.State.PLANNED and run.starts <= clock.now():
        document = _made(run, cluster.live.checksum).document
    elif run.state == Run.State.IN_FORCE and _is_over(run):
        document = reversal_of(cluster, run, cluster.live.checksum).document
    else:
        return None
    precompute_proposal(cluster, document, restart=False, temporary=run.state == Run.State.PLANNED)
    return cluster


@precomputed_by(_prepare)
@transaction.atomic
def advance_run(run_id: int) -> None:
    """Safe to call at any time, and from any number of workers."""
    if (run := _read(run_id, lock_cluster)) is None:
        return
    state = run.state
    try:
        with transaction.atomic():
            STEPS[Run.State(state)](run)
    except Refusal as refusal:
        run = _read(run_id, lock_cluster)  # What the step did in memory was rolled back.
        assert run
        codes = {blocker["code"] for blocker in refusal.data.get("blockers", ())}
        momentary = bool(codes) and codes <= MOMENTARY
        if state != Run.State.PLANNED:
            _wait(run, str(refusal), momentary=momentary)
        elif momentary:
            run.outcome, run.due = str(refusal), clock.now() + SOON
            run.save()
        else:
            _skip(run, str(refusal))
            plan_next(run.standing, run.by)


def _made(run: Run, onto: str) -> Applied:
    return applied(run.standing.cluster, run.version.base.checksum, run.version.checksum, onto, frozenset(), True)


def _is_over(run: Run) -> bool:
    return clock.now() >= run.ends or run.standing.state != Change.State.STANDING or run.told is not None


def _start(run: Run) -> None:
    standing, cluster = run.standing, run.standing.cluster
    if clock.now() < run.starts or standing.state == Change.State.PAUSED:
        plan_next(standing, run.by)
        return
    if run.late:
        raise Refusal(run.outcome or _missed(run))
    _require_clear(run, cluster)
    live = require_settled(cluster)
    made = _made(run, live)
    if made.problems:
        raise Refusal(" ".join(made.problems))
    if made.document.checksum == live:
        raise Refusal("The live config has these values already, so there is nothing to do.")
    run.outcome, run.due = "", clock.now() + SOON
    roll_out(run, made.document, reversal=False)
    plan_next(standing, run.by)


def _missed(run: Run) -> str:
    assert run.version.recurrence
    more = sum(span.starts + MAX_DELAY < clock.now() for span in run.version.recurrence.after(run.ends))
    return f"No worker started it in time{f', nor the next {more:,}' if more else ''}."


def _require_clear(run: Run, cluster: Cluster) -> None:
    """Runs of one standing change never add up, and no setting has to remember two earlier values."""
    limits = {each.address for each in edit_of(cluster, run.version).limits}
    for other in unreversed(cluster):
        assert other.change
        if other.standing_id == run.standing_id or (_is_over(other) and not other.overdue):
            raise not_yet(f"A run of “{other.standing}” has not been reversed yet.")
        if shared := limits & edit_of(cluster, other.change.version).addresses:
            at = min(shared)
            raise Refusal(f"“{other.standing}” is in force, and also sets {at.key} of {at.owner}.")


def _see_started(run: Run) -> None:
    assert run.change
    done, outcome = took_effect(run, run.change)
    if done:
        run.state, run.outcome = Run.State.IN_FORCE, ""
        _look_again(run)
    else:
        _skip(run, outcome)
        end_if_over(run.standing)


def _look_again(run: Run) -> None:
    run.due = clock.now() if _is_over(run) else min(run.ends, clock.now() + LOOK_EVERY)
    run.save()


def _reverse(run: Run) -> None:
    cluster = run.standing.cluster
    if not _is_over(run):
        _look_again(run)
        return
    if why := _backing_off(run):
        raise Refusal(why)
    live = require_settled(cluster)
    reversal = reversal_of(cluster, run, live)
    if reversal.problems and not run.keep_edits:
        way = "Make a change that removes the cause, or let an approver keep the later edits."
        raise Refusal(" ".join([*reversal.problems, way]))
    run.outcome = " ".join([*reversal.remarks, *(f"Not reversed: {each}" for each in reversal.problems)])
    if reversal.document.checksum == live:
        run.reversal, run.outcome = None, run.outcome or "The old values were back already."
        _finish(run)
        return
    if why := why_frozen(cluster, clock.now()):
        raise Refusal(f"{why}.")
    run.due = clock.now() + SOON
    roll_out(run, reversal.document, reversal=True)


def _backing_off(run: Run) -> str:
    """Each failed attempt leaves a change and a rollout, so they get rarer: up to about one an hour."""
    last = run.reversal.rollouts.get() if run.reversal else None
    pause = RETRY * 2 ** min(run.attempts - 1, 6)
    if last and last.finished and clock.within(pause, last.finished):
        return ending(last)
    return ""


def _see_reversed(run: Run) -> None:
    assert run.reversal
    if took_effect(run, run.reversal)[0]:
        if run.reversal.state != Change.State.LIVE:
            run.outcome = "The rollout of its reversal was put on hold. Nothing more is written for it."
        _finish(run)
    else:
        run.state, run.attempts, run.due = Run.State.IN_FORCE, run.attempts + 1, clock.now()
        run.save()


STEPS: dict[Run.State, Callable[[Run], None]] = {
    Run.State.PLANNED: _start,
    Run.State.STARTING: _see_started,
    Run.State.IN_FORCE: _reverse,
    Run.State.REVERSING: _see_reversed,
}


def _named(run: Run) -> str:
    return f"The run of “{run.standing}” from {local_time(run.standing.cluster, run.starts)}"


def _skip(run: Run, why: str) -> None:
    before = run.standing.runs.filter(starts__lt=run.starts).first()
    run.state, run.outcome, run.due = Run.State.SKIPPED, why, None
    run.save()
    code = REPEATED if before and (before.state, before.outcome) == (run.state, why) else ""
    summary = f"{_named(run)} was skipped. {why}"
    record_event(Act.RUN_SKIPPED, run.standing, summary, by=None, scheduled_by=str(run.by), code=code)


def _wait(run: Run, why: str, *, momentary: bool) -> None:
    now = clock.now()
    kept_waiting = run.state == Run.State.IN_FORCE and now > run.ends + MAX_DELAY
    tells = _is_over(run) and (kept_waiting or not momentary)
    if tells and run.state != Run.State.REVERSING:  # That one's outcome says what its reversal leaves out.
        run.outcome = why
    run.due = now + (SOON if momentary else RETRY)
    if tells and not (run.told and clock.within(REMIND_EVERY, run.told)):
        run.told = now
        summary = f"{_named(run)} is still in force, and its reversal is waiting. {why}"
        record_event(Act.REVERSAL_WAITS, run.standing, summary, by=None, scheduled_by=str(run.by))
    run.save()


def _finish(run: Run) -> None:
    run.state, run.due = Run.State.DONE, None
    run.save()
    if run.told or run.outcome:
        summary = f"{_named(run)} is over. {run.outcome or 'It has now been reversed.'}"
        record_event(Act.RUN_REVERSED, run.standing, summary, by=None, scheduled_by=str(run.by))
    end_if_over(run.standing)
