"""Turns one poll's answers and the last cursor into a report.

Events give the times. The list of active applications gives what events leave out, and corrects the pods where events
were lost. The lists of ended applications are a last resort: they have no pods and no resource-seconds.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

from queueadmin.core.workloads.recording import Outcome, RecordedApplication
from queueadmin.schedulers.yunikorn.config import DEFAULT_PARTITION
from queueadmin.schedulers.yunikorn.resource_names import PODS
from queueadmin.schedulers.yunikorn.workloads.answers import ENDED_STATES, Event, Listed, Subject
from queueadmin.schedulers.yunikorn.workloads.following import events as event_rules
from queueadmin.schedulers.yunikorn.workloads.following.cursor import (
    MILLISECOND,
    Cursor,
    Position,
    RunState,
    Sizes,
    hashed,
)
from queueadmin.schedulers.yunikorn.workloads.following.run import Run
from queueadmin.schedulers.yunikorn.workloads.following.runs import Runs
from queueadmin.schedulers.yunikorn.workloads.reasons import rejection_of

RECOVERY = 9 * 60 * 1000
"""A restarted scheduler answers before it has recovered its applications. They are expected back for this long."""


@dataclass(frozen=True)
class Answers:
    at: float
    process: int
    active: Sequence[Listed]
    events: Sequence[Event] = ()
    """Read after `active`."""
    position: Position | None = None
    """After these events. None if events are off."""
    unbroken: bool = False
    """Whether these events follow those of the last poll, with none left out."""
    completed: Sequence[Listed] = ()
    """Read after the events, and only if they are not `unbroken`."""


class Poll:
    def __init__(self, cursor: Cursor, answers: Answers) -> None:
        self.before, self.answers, self.now = cursor, answers, round(answers.at * 1000)
        self.runs = Runs(cursor.runs, Sizes(cursor.sizes), cursor.at)
        self.active = {hashed(each.id): each for each in answers.active}
        self.lossy = not answers.unbroken
        self.unrecovered: dict[bytes, RunState] = {}
        newest = [each.time for each in answers.events[-1:]]
        if answers.position is None:
            newest = [each.last_change for each in answers.completed]
        self.ended_until = max(cursor.ended_until, *newest, 0) if cursor.at or newest else self.now * MILLISECOND
        if self.lossy or cursor.unrecovered:
            self._find_earlier_runs()
        lost_until = answers.events[0].time // MILLISECOND if self.lossy and answers.events else 0
        event_rules.apply(answers.events, self.runs, lost_until)
        self._take_active()
        self.describe_ended(answers.completed)

    def _find_earlier_runs(self) -> None:
        """After lost events, an id may belong to another run. Keep only the runs that are known to go on."""
        keys: dict[bytes, set[bytes]] = {}
        first_event: dict[bytes, int] = {}
        for event in self.answers.events:
            if event.subject == Subject.APPLICATION and event.detail in event_rules.OF_PODS:
                keys.setdefault(name := hashed(event.name), set()).add(hashed(event.reference))
                first_event.setdefault(name, event.time)
        for listed in sorted(self.answers.completed if self.before.at else (), key=lambda each: each.last_change):
            name, ended = hashed(listed.id), listed.last_change
            if self.before.ended_until < ended <= self.ended_until and first_event.get(name, ended) >= ended:
                self._end_as_listed(name, listed)
        restarted = self.before.process != self.answers.process
        recovering = self.now - self.answers.process // MILLISECOND < RECOVERY
        doubtful = []
        for name in list(self.runs.open) if self.lossy else ():
            state = self.runs.open.pop(name).state
            state.last_seen = self.before.at
            if restarted:
                state.queue_forbids = state.user_forbids = False
            doubtful.append((name, state, recovering and restarted))
        doubtful += [(name, state, recovering) for name, state in self.before.unrecovered.items()]
        for name, state, may_return in doubtful:
            run, other = Run(name, state, self.runs.sizes), self.runs.open.get(name)
            if not (other and other.state.serial) and self._goes_on(state, self.active.get(name), keys.get(name, ())):
                self.runs.open[name], state.last_seen = run, 0
            elif state.idle_since and not state.pods:
                self.runs.finish(run, Outcome.FINISHED, state.idle_since, pods_until=state.idle_since)
            elif may_return and state.serial and name not in self.unrecovered:
                self.unrecovered[name] = state
            else:
                self.runs.finish(run, Outcome.LOST, state.last_seen, pods_until=state.last_seen)

    @staticmethod
    def _goes_on(state: RunState, listed: Listed | None, keys: Iterable[bytes]) -> bool:
        if listed and listed.application_state != "New" and _is_same_run(state, listed, state.last_seen):
            return True
        own = (hashed(pod.allocation_key) for pod in (*listed.allocations, *listed.requests)) if listed else ()
        return not state.pods.keys().isdisjoint(chain(keys, own))

    def _end_as_listed(self, name: bytes, listed: Listed) -> None:
        """No event told of its last pods."""
        ended, run = (listed.idle_since or listed.last_change) // MILLISECOND, self.runs.open.get(name)
        if run is None or not _is_same_run(run.state, listed, self.before.at):
            run = self.runs.make(name, listed.submission_time // MILLISECOND)
            if started := listed.first_running // MILLISECOND:
                seconds = max(0, ended - max(started, self.before.at)) / 1000
                most = listed.max_used_resource
                run.state.spent = {resource: most[resource] * seconds for resource in most if resource != PODS}
        run.guessed = True
        outcome = Outcome.FAILED if listed.application_state == "Failed" else Outcome.FINISHED
        # Of several pods, only the last is known to have run until the end.
        self.runs.finish(run, outcome, ended, pods_until=ended if len(run.state.pods) == 1 else self.before.at)
        run.describe(listed)

    def _take_active(self) -> None:
        for name, listed in self.active.items():
            if run := self.runs.ended_as(name, listed):
                run.describe(listed)
            elif listed.application_state not in ENDED_STATES:
                run = self.runs.open.get(name) or self.runs.begin(name, 0, guessed=True)
                run.describe(listed)
                run.match_pods(listed, self.before.at, self.now)
            if run and (self.lossy or not run.state.serial):
                run.take_history()
        for run in [run for run in self.runs.open.values() if not run.listed and run.touched is None]:
            outcome, ended = (Outcome.FINISHED, idle) if (idle := run.state.idle_since) else (Outcome.LOST, 0)
            self.runs.finish(run, outcome, ended or self.before.at, pods_until=self.before.at)

    @property
    def lacks_users(self) -> bool:
        """Of applications that came and went between two polls without ever getting a pod."""
        return any(not run.state.user and run.ended for runs in self.runs.ended.values() for run in runs)

    def describe_ended(self, completed: Iterable[Listed]) -> None:
        for listed in completed:
            if self.before.ended_until < listed.last_change <= self.ended_until:
                run = self.runs.ended_as(hashed(listed.id), listed)
                if run and not run.listed:
                    run.describe(listed)

    def describe_rejected(self, rejected: Iterable[Listed]) -> None:
        """The list has only the last rejection of each id. The earlier ones of that id are taken to be like it."""
        by_name = {hashed(listed.id): listed for listed in rejected}
        told = {run.name for run in self.runs.rejected}
        since, until = self.before.ended_until, self.ended_until
        for name, listed in by_name.items() if self.lossy and self.before.at else ():
            at = listed.last_change
            if name not in told and at > since and (at <= until or self.answers.position is None):
                moment = at // MILLISECOND
                self.runs.reject(self.runs.make(name, moment), rejection_of(listed.rejected_message), moment)
                self.ended_until = max(self.ended_until, at)
        for run in self.runs.rejected:
            if found := by_name.get(run.name):
                run.listed, run.state.user, run.state.queue = found, found.user, found.queue_name
                run.state.partition = found.partition

    def applications(self) -> list[RecordedApplication]:
        """Call it once, and then `cursor`."""
        groups = {each.user: each.groups for each in self.answers.active}
        found = []
        for run in chain(self.runs.open.values(), *self.runs.ended.values(), self.runs.rejected):
            if self._is_reported(run):
                # Nodes and pods only ever join this partition, and events name none.
                run.state.partition = run.state.partition or DEFAULT_PARTITION
                new = not run.state.serial
                found.append(application := run.report(self.answers.at, lossy=self.lossy))
                if new and application.groups is None:
                    application.groups = groups.get(application.user)
        return found

    def _is_reported(self, run: Run) -> bool:
        state = run.state
        if state.serial or run.rejection:
            return True
        if run.outcome:
            # The first poll has only the end of some.
            return bool(state.queue and (run.listed or (run.ended and (self.before.at or not run.guessed))))
        # One that has no pod yet may turn out to be a recovered one.
        return bool(state.queue and (run.ended or (state.user and (state.pods or state.idle_since))))

    def cursor(self) -> Cursor:
        runs = {name: run.state for name, run in self.runs.open.items()}
        used = {pod.size for state in chain(runs.values(), self.unrecovered.values()) for pod in state.pods.values()}
        sizes = {number: self.runs.sizes.resources[number] for number in used}
        answers = self.answers
        return Cursor(self.now, answers.process, answers.position, self.ended_until, runs, self.unrecovered, sizes)


def _is_same_run(state: RunState, listed: Listed, last_seen: int) -> bool:
    """A pod that existed while the run was active belongs to it. The time of a pod is cut to whole seconds."""
    created = listed.submission_time // MILLISECOND
    return created + 1000 <= last_seen or created <= state.submitted
