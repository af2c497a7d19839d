"""One recording, ready to be replayed under any number of configs."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

from msgspec.structs import replace

from queueadmin.core import paths
from queueadmin.core.comparison import CheckedConfig
from queueadmin.core.document import Document, QueueId
from queueadmin.core.parts.replaying import Replaying
from queueadmin.core.scheduler import Scheduler
from queueadmin.core.snapshot import Environment
from queueadmin.core.wording import listing
from queueadmin.core.workloads.recording import Outcome, Recording
from queueadmin.core.workloads.replay import trust, wording
from queueadmin.core.workloads.replay.correction import Known, corrected
from queueadmin.core.workloads.replay.figures import Fared, as_recorded, figures_of
from queueadmin.core.workloads.replay.jobs import ConfigFrom, Job, JobResult, NotModelled, Progress
from queueadmin.core.workloads.replay.placing import Placed, Placer
from queueadmin.core.workloads.replay.prediction import Figures, LoadChange, Match, Quality, WhatIf
from queueadmin.core.workloads.replay.what_if import copied, with_load, with_nodes

ByQueue = dict[QueueId, list[Fared]]

AS_IT_WAS = WhatIf()
MOST_WAYS = 4
"""Each way that jobs of unknown groups may take costs a run. With more, they count as going anywhere."""
_TOO_LONG = (
    "The jobs have so many containers, for so long, that a replay would not end soon. Check the times and amounts in "
    "the recording, or choose a shorter period."
)


class Replay(NamedTuple):
    """The recorded jobs under one config. Queues are those in which the jobs were recorded."""

    queues: ByQueue
    withheld: dict[QueueId, str]
    """The other queues, each with why it has no figures."""
    undecided: int = 0
    """Jobs of which the placement rules could not tell where they go."""


class Replayer:
    def __init__(
        self, scheduler: Scheduler[Any], recording: Recording, ran: Sequence[ConfigFrom], environment: Environment
    ) -> None:
        """`ran` has the configs that really ran, oldest first. Raises BadEdit if the scheduler runs no jobs."""
        self.part = Replaying.require(scheduler)
        self.scheduler, self.recording, self.ran = scheduler, recording, ran
        self.environment, self.assumption = self.part.assumed(recording, environment)
        start, end = recording.period
        within = [
            each
            for each in recording.applications
            if each.submitted <= end and (each.finished is None or each.finished >= start)
        ]
        within.sort(key=lambda each: each.submitted)
        fared = [as_recorded(each, recording.period) for each in within]
        self._accepted = [each for each in fared if each.application.outcome is not Outcome.REJECTED]
        self.recorded: dict[QueueId, list[Fared]] = {each.application.queue_id: [] for each in self._accepted}
        for each in fared:
            # What a rejected application asked for may be any text, and is no queue for that reason alone.
            if (queue := each.application.queue_id) in self.recorded or queue in ran[-1].document.queues:
                self.recorded.setdefault(queue, []).append(each)
        self._applications = [each.application for each in self._accepted]
        self._placer = Placer(self.part, self._applications, ran, self.environment)
        self._known: list[Known] | None = None

    @cached_property
    def jobs(self) -> list[Job]:
        return self.part.jobs(replace(self.recording, applications=self._applications), self.environment)

    def known(self, progress: Progress | None = None) -> list[Known]:
        """The replay of what really ran. It is made once."""
        if self._known is None:
            results = self.part.run(self.jobs, self.ran, self.environment, progress=progress)
            self._known = list(map(Known, self.jobs, self._accepted, results))
        return self._known

    @cached_property
    def cannot_run(self) -> str:
        """Why nothing can be replayed at all."""
        if not any(any(node.usable.values()) for node in self.environment.nodes or ()):
            return "A replay needs to know the cluster's nodes."
        ended = sum(each.total is not None for each in self._accepted)
        if reason := trust.too_little(self.recording, ended):
            return reason
        if any(self._is_refused(each.document, self.environment) for each in self.ran):
            return f"{self.scheduler.title} would not load a config that is said to have run in this period."
        return ""

    @cached_property
    def matches(self) -> dict[QueueId, Match]:
        by_queue: dict[QueueId, list[Known]] = {}
        for each in () if self.cannot_run else self.known():
            by_queue.setdefault(each.recorded.application.queue_id, []).append(each)
        found = {queue: trust.match_of(jobs, self.recording.poll_seconds) for queue, jobs in by_queue.items()}
        return {queue: match for queue, match in found.items() if match}

    @cached_property
    def match(self) -> Match | None:
        if self.cannot_run or not (match := trust.match_of(self.known(), self.recording.poll_seconds)):
            return None
        counts = {queue: len(jobs) for queue, jobs in self.recorded.items()}
        return replace(match, quality=trust.overall_quality(self.matches, counts))

    @cached_property
    def withheld(self) -> str:
        """Why no config can have figures. Empty if it can."""
        if reason := self.cannot_run or _for_all(self._not_modelled):
            return reason
        if any(each.replayed.is_unknown for each in self.known()):
            return _TOO_LONG
        return wording.poor_match(self.match) if self.match and self.match.quality is Quality.POOR else ""

    def figures(self, document: Document, what_if: WhatIf = AS_IT_WAS) -> dict[QueueId, Figures]:
        """Of the queues for which they can be trusted. Raises BadEdit for a bad what-if."""
        return {queue: figures_of(jobs) for queue, jobs in self.replay(document, what_if).queues.items()}

    def has_always_run(self, document: Document) -> bool:
        return all(each.document.checksum == document.checksum for each in self.ran)

    def replay(self, document: Document, what_if: WhatIf = AS_IT_WAS, progress: Progress | None = None) -> Replay:
        """Raises BadEdit for a bad what-if."""
        if self.withheld:
            return Replay({}, dict.fromkeys(self.recorded, self.withheld))
        environment = with_nodes(self.environment, what_if.nodes)
        if self._is_refused(document, environment):
            return Replay({}, dict.fromkeys(self.recorded, f"{self.scheduler.title} would not load this config."))
        if self.has_always_run(document) and not what_if:
            return self._trusted(self.recorded, [])
        placed = self._placer.place(self.jobs, document)
        missing = list(self.part.not_modelled(document, environment, [job for job in placed.jobs if job]))
        if reason := _for_all(missing):
            return Replay({}, dict.fromkeys(self.recorded, reason))
        run = partial(self._run, document, environment, what_if.load)
        if (queues := run(placed.jobs, progress)) is None:
            return Replay({}, dict.fromkeys(self.recorded, _TOO_LONG))
        missing += self._unplaced(placed, queues, run)
        return self._trusted(queues, missing)._replace(undecided=len(placed.undecided))

    def _run(
        self,
        document: Document,
        environment: Environment,
        load: LoadChange | None,
        placed: list[Job | None],
        progress: Progress | None = None,
    ) -> ByQueue | None:
        """None if the run was given up."""
        chosen = with_load(self.jobs, load)
        jobs = [
            job if submitted is None else copied(job, submitted, serial)
            for serial, (number, submitted) in enumerate(chosen)
            if (job := placed[number])
        ]
        replayed = self.part.run(jobs, [ConfigFrom(0, document)], environment, progress=progress)
        if any(each.is_unknown for each in replayed):
            return None
        results, known = iter(replayed), self.known()
        pairs: dict[QueueId, list[tuple[Known, str, JobResult]]] = {queue: [] for queue in self.recorded}
        for number, submitted in chosen:
            job, own = placed[number], known[number]
            result = next(results) if job else JobResult(rejected=True)
            if submitted is None:
                pairs[own.recorded.application.queue_id].append((own, (job or own.job).queue, result))
        return {
            queue: [*corrected(some), *(each for each in self.recorded[queue] if each.rejected)]
            for queue, some in pairs.items()
        }

    def _unplaced(
        self, placed: Placed, queues: ByQueue, run: Callable[[list[Job | None]], ByQueue | None]
    ) -> list[NotModelled]:
        """Where such jobs have few places to go, each is replayed. A queue that fares the same keeps its figures."""
        if not (sources := self._sources(placed.undecided)):
            return []
        message = (
            f"Where the new rules send the jobs of {listing(list(map(str, sources)), 3)} depends on something that "
            "was not recorded, such as the users' groups or the queue that a job named."
        )
        ways = placed.otherwise if len(placed.otherwise) <= MOST_WAYS else []
        affected = {*sources, *self._within_reach(placed.undecided.difference(*ways))}
        for moved in ways if queues.keys() - affected else ():
            other = run([moved.get(number, job) for number, job in enumerate(placed.jobs)])
            affected.update(queue for queue in queues if not (other and trust.fare_alike(queues[queue], other[queue])))
        return [NotModelled(message, frozenset(affected))]

    def _sources(self, numbers: set[int]) -> list[QueueId]:
        """The queues of which these are more than a few jobs."""
        counts = Counter(self._applications[number].queue_id for number in numbers)
        return [queue for queue, count in counts.items() if count > len(self.recorded[queue]) / 10]

    def _within_reach(self, numbers: set[int]) -> list[QueueId]:
        """These jobs may go to any queue. Only one that is far busier than all of them together is not affected."""
        use = sum(self._applications[number].memory_seconds for number in numbers)
        return [
            queue
            for queue, jobs in self.recorded.items()
            if len(numbers) > len(jobs) / 10 or use > sum(job.application.memory_seconds for job in jobs) / 10
        ]

    @cached_property
    def _not_modelled(self) -> list[NotModelled]:
        return [each for ran in self.ran for each in self.part.not_modelled(ran.document, self.environment, self.jobs)]

    def _trusted(self, queues: ByQueue, missing: list[NotModelled]) -> Replay:
        reasons = {queue: each.message for each in (*self._not_modelled, *missing) for queue in each.queues or ()}
        withheld = {}
        for queue, jobs in queues.items():
            used = {queue.path, *(each.queue for each in jobs)} if reasons else ()
            above = (QueueId(queue.partition, path) for each in sorted(used) for path in paths.upwards(each))
            if reason := next((reasons[each] for each in above if each in reasons), ""):
                withheld[queue] = reason
            elif (match := self.matches.get(queue)) and match.quality is Quality.POOR:
                withheld[queue] = wording.poor_match(match)
        return Replay({queue: jobs for queue, jobs in queues.items() if queue not in withheld}, withheld)

    def _is_refused(self, document: Document, environment: Environment) -> bool:
        return CheckedConfig(self.scheduler, document, environment).verdict.accepted is False


def _for_all(missing: Sequence[NotModelled]) -> str:
    return next((each.message for each in missing if each.queues is None), "")
