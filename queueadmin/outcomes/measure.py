"""The jobs after a change, as they ran and under the config before it. The child process runs this: no Django."""

from collections import Counter
from collections.abc import Mapping
from statistics import fmean
from typing import Any, ClassVar

import msgspec

from queueadmin.core.document import Document, QueueId
from queueadmin.core.workloads.replay import wording
from queueadmin.core.workloads.replay.figures import Fared, figures_of
from queueadmin.core.workloads.replay.jobs import ConfigFrom, Progress
from queueadmin.core.workloads.replay.replayer import Replayer
from queueadmin.workloads.replays.questions import Question

SLOWER = 1.5
"""The factor by which a job, or the mean of a queue's jobs, must be slower to count as hurt."""
SLOWER_SECONDS = 60
STUCK_SECONDS = 3600


class MeasuredQueue(msgspec.Struct, kw_only=True):
    """Times are means from submission to end, of the same `timed` jobs."""

    partition: str
    queue: str
    jobs: int
    timed: int
    seconds: float | None
    """As recorded."""
    old_seconds: float | None = None
    """Under the config before the change. None if `withheld` says why, or if no job would have run under it."""
    new_seconds: float | None = None
    """Under the change's own config. It differs from `seconds` where later changes had an effect."""
    slower: int = 0
    """Jobs that took clearly longer than they would have under the old config."""
    stuck: int = 0
    """Jobs that had waited for an hour or more at the end, and would have started under the old config."""
    rejected: int = 0
    preempted: int = 0
    old_preempted: int | None = None
    withheld: str = ""
    harm: str = ""
    """How the change hurt this queue, beyond what was predicted. Empty if it did not."""

    @property
    def id(self) -> QueueId:
        return QueueId(self.partition, self.queue)


class Measured(msgspec.Struct):
    withheld: str
    match: str
    queues: list[MeasuredQueue]


class Measure(Question[Measured], frozen=True):
    old: str
    new: str

    answer_type: ClassVar[Any] = Measured

    def configs(self) -> tuple[str, ...]:
        return self.old, self.new

    def answer(self, replayer: Replayer, documents: Mapping[str, Document], progress: Progress) -> Measured:
        if not replayer.cannot_run:
            replayer.known(lambda done: progress(done / 3))
        new = replayer.replay(documents[self.new], progress=lambda done: progress((1 + done) / 3))
        old = replayer.replay(documents[self.old], progress=lambda done: progress((2 + done) / 3))
        stuck = _stuck(replayer, documents[self.old]) if old.queues else Counter()
        queues = []
        for queue, jobs in replayer.recorded.items():
            real = figures_of(jobs)
            measured = MeasuredQueue(
                partition=queue.partition,
                queue=queue.path,
                jobs=real.jobs,
                timed=sum(job.total is not None for job in jobs),
                seconds=real.mean_total_seconds,
                stuck=stuck[queue],
                rejected=real.rejected,
                preempted=real.preempted,
                withheld=old.withheld.get(queue) or new.withheld.get(queue, ""),
            )
            if not measured.withheld:
                _compare(measured, jobs, old.queues[queue], new.queues[queue])
            queues.append(measured)
        withheld = replayer.withheld or (queues[0].withheld if all(each.withheld for each in queues) else "")
        return Measured(withheld, wording.match_sentence(replayer.match) if replayer.match else "", queues)


def is_slower(seconds: float, old_seconds: float) -> bool:
    return seconds >= SLOWER * old_seconds and seconds - old_seconds >= SLOWER_SECONDS


def _compare(measured: MeasuredQueue, real: list[Fared], old: list[Fared], new: list[Fared]) -> None:
    totals = [{id(job.application): job.total for job in jobs if job.total is not None} for jobs in (real, old, new)]
    measured.old_preempted = sum(job.preempted for job in old)
    if timed := [[each[job] for each in totals] for job in totals[0] if all(job in each for each in totals)]:
        measured.timed = len(timed)
        means = (round(fmean(column), 1) for column in zip(*timed, strict=True))
        measured.seconds, measured.old_seconds, measured.new_seconds = means
        measured.slower = sum(is_slower(min(recorded, alone), before) for recorded, before, alone in timed)


def _stuck(replayer: Replayer, old: Document) -> Counter[QueueId]:
    """Such jobs have no time, so no mean shows them. The replay of what ran must hold them back too."""
    end = replayer.recording.period.end
    waiting = [
        (number, job)
        for number, (job, recorded, replayed) in enumerate(replayer.known())
        if job.submitted <= end - STUCK_SECONDS
        and (recorded.application.finished or end) >= end
        and (recorded.application.started or end) >= end
        and (replayed.started or end) >= job.submitted + STUCK_SECONDS
    ]
    results = replayer.part.run(replayer.jobs, [ConfigFrom(0, old)], replayer.environment) if waiting else []
    return Counter(
        job.queue_id for number, job in waiting if (results[number].started or end) < (job.submitted + end) / 2
    )
