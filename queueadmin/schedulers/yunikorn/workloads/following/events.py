"""Applies the scheduler's events to the runs, in their order."""

from collections.abc import Iterable

from queueadmin.core.workloads.recording import Outcome
from queueadmin.schedulers.yunikorn.workloads.answers import Detail, Event, Subject
from queueadmin.schedulers.yunikorn.workloads.following.cursor import MILLISECOND, OpenPod, hashed
from queueadmin.schedulers.yunikorn.workloads.following.run import Run
from queueadmin.schedulers.yunikorn.workloads.following.runs import Runs
from queueadmin.schedulers.yunikorn.workloads.reasons import rejection_of

RELEASES = frozenset({Detail.RELEASED, Detail.PREEMPTED, Detail.TIMED_OUT, Detail.REPLACED, Detail.NODE_REMOVED})
WITHDRAWALS = frozenset({Detail.ASK_WITHDRAWN, Detail.ASK_TIMED_OUT})
OF_PODS = frozenset({Detail.ASKED, Detail.PLACED, *RELEASES, *WITHDRAWALS})
_OF_PLACEHOLDERS = frozenset({Detail.TIMED_OUT, Detail.REPLACED, Detail.ASK_TIMED_OUT})


def apply(events: Iterable[Event], runs: Runs, lost_until: int) -> None:
    """`lost_until` is the time of the first event, if events before it were not read. Otherwise it is zero."""
    charged: dict[str, str] = {}
    for event in events:
        if event.subject == Subject.APPLICATION:
            if run := _run_of(event, runs, lost_until):
                _apply(event, run, runs, lost_until)
                # No event names the user of an application. But the user is charged just before each pod's event.
                if not run.state.user and (event.detail == Detail.PLACED or event.detail in RELEASES):
                    run.state.user = charged.get(run.state.queue, "")
        elif event.subject == Subject.USER and event.detail == Detail.USER_RESOURCE:
            charged[event.reference] = event.name
        elif event.subject == Subject.QUEUE and event.detail == Detail.IN_QUEUE:
            name = hashed(event.reference)
            if (run := runs.open.get(name) or runs.last_ended(name)) and not run.state.queue:
                run.state.queue = event.name


def _run_of(event: Event, runs: Runs, lost_until: int) -> Run | None:
    name, at = hashed(event.name), event.time // MILLISECOND
    run = runs.open.get(name)
    if event.detail == Detail.REJECTED and (run is None or run.state.queue):
        # A second application with the id of one that is active.
        runs.reject(runs.make(name, at), rejection_of(event.message), at)
        return None
    if run:
        return run
    if event.detail == Detail.NEW:
        return runs.begin(name, at)
    # Pods can be released just after the end of their application.
    began_unseen = lost_until and event.detail in RELEASES and not runs.last_ended(name)
    if began_unseen or event.detail in (Detail.ASKED, Detail.PLACED):
        return runs.begin(name, lost_until or at, guessed=True)
    return None


def _apply(event: Event, run: Run, runs: Runs, lost_until: int) -> None:
    state, at = run.state, event.time // MILLISECOND
    if run.touched is None:
        run.touched = set()
    if event.detail in OF_PODS:
        run.touched.add(key := hashed(event.reference))
        _apply_to_pod(event, run, key, lost_until, runs.last_poll)
        return
    match event.detail:
        case Detail.RUNNING:
            state.idle_since = 0
        case Detail.COMPLETING:
            state.idle_since = at
        case Detail.COMPLETED:
            runs.finish(run, Outcome.FINISHED, state.idle_since or at, pods_until=state.idle_since or at)
        case Detail.FAILED:
            runs.finish(run, Outcome.FAILED, at, pods_until=at)
        case Detail.NONE:
            runs.finish(
                run, Outcome.FINISHED if state.idle_since else Outcome.KILLED, state.idle_since or at, pods_until=at
            )
        case Detail.REJECTED:
            runs.reject(run, rejection_of(event.message), at)
        case Detail.QUEUE_FORBIDS | Detail.QUEUE_ALLOWS:
            state.queue_forbids = event.detail == Detail.QUEUE_FORBIDS
        case Detail.USER_FORBIDS | Detail.USER_ALLOWS:
            state.user_forbids = event.detail == Detail.USER_FORBIDS


def _apply_to_pod(event: Event, run: Run, key: bytes, lost_until: int, last_poll: int) -> None:
    """A restarted scheduler tells of each pod again, so the first time for a pod is the one that is kept."""
    pods, at = run.state.pods, event.time // MILLISECOND
    pod = pods.get(key)
    if pod is None:
        if event.detail in WITHDRAWALS or (event.detail in RELEASES and not lost_until):
            return
        began = lost_until if event.detail in RELEASES else at
        pod = pods[key] = OpenPod(run.sizes.number(event.resources), began)
        run.guessed |= event.detail != Detail.ASKED
    pod.placeholder |= event.detail in _OF_PLACEHOLDERS
    if event.detail == Detail.PLACED:
        pod.started = pod.started or at
    elif event.detail in RELEASES:
        if not pod.started:
            pod.started, run.guessed = max(pod.asked, lost_until or at), True
        pod.preempted |= event.detail == Detail.PREEMPTED
        # It was counted until the last poll. A total must not fall where the scheduler's clock is behind.
        run.end_pod(key, max(at, last_poll) if pod.started < last_poll else at)
    elif event.detail in WITHDRAWALS and not pod.started:
        run.end_pod(key, at)
