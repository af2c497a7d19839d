"""Tries configs: may each be proposed at all, and what would it have done to the recorded jobs?"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from statistics import fmean

from queueadmin.core import paths
from queueadmin.core.comparison import CheckedConfig, ConfigComparison
from queueadmin.core.document import Document, QueueId
from queueadmin.core.findings import Severity
from queueadmin.core.house_rules.breaches import Owned
from queueadmin.core.house_rules.judge import judge_change
from queueadmin.core.house_rules.rule import RuleSet
from queueadmin.core.parts.advising import Advising
from queueadmin.core.parts.waiting import WaitingCauses
from queueadmin.core.workloads.advice.advice import Effect
from queueadmin.core.workloads.advice.demand import Demand
from queueadmin.core.workloads.causes import Tally
from queueadmin.core.workloads.moments import causes_by_queue
from queueadmin.core.workloads.replay.figures import figures_of
from queueadmin.core.workloads.replay.jobs import ConfigFrom, Progress
from queueadmin.core.workloads.replay.prediction import Figures, WhatIf
from queueadmin.core.workloads.replay.record import record
from queueadmin.core.workloads.replay.replayer import AS_IT_WAS, Replay, Replayer

FEWEST_REPLAYS, MOST_REPLAYS = 16, 48
JOBS_IN_ALL = 1_000_000
"""Between those bounds, a search replays this many jobs."""
NOTICEABLE, NOTICEABLE_SECONDS = 1.05, 3
"""A loss is told sooner than in a review, because here it decides between options."""
UNBEARABLE = 1.5
"""No share is moved if that makes a queue slower by this factor."""

Forbidden = Callable[[ConfigComparison], Iterable[str]]
"""Gives the names of the blocking house rules that a change would break."""


def blocked_by(rules: RuleSet, at: datetime, owned: Owned = None) -> Forbidden:
    return lambda comparison: [each.rule.name for each in judge_change(rules, comparison, at, owned).blocking]


def is_within(leaf: QueueId, top: QueueId) -> bool:
    return leaf.partition == top.partition and paths.is_within(leaf.path, top.path)


def is_less(seconds: float, than: float, factor: float = NOTICEABLE) -> bool:
    return than - seconds >= NOTICEABLE_SECONDS and than >= factor * seconds


@dataclass(frozen=True, eq=False)
class Trial:
    document: Document
    effects: list[Effect]
    """Of every leaf that has figures."""
    unjudged: list[QueueId]
    """The leaves that have jobs and no figures, as when none of them both began and ended in the period."""
    more_preempted: dict[QueueId, int]
    """Containers or pods, also of jobs that never end. The leaf with most comes first."""

    def seconds(self, top: QueueId) -> float:
        """The mean time of the jobs in this queue and below it."""
        own = [each for each in self.effects if is_within(each.queue_id, top)]
        return fmean([each.predicted_seconds for each in own], [each.jobs for each in own])

    @cached_property
    def gains(self) -> list[Effect]:
        found = (each for each in self.effects if is_less(each.predicted_seconds, each.before_seconds))
        return sorted(found, key=lambda each: -each.saved)

    @cached_property
    def pays(self) -> list[Effect]:
        found = (each for each in self.effects if is_less(each.before_seconds, each.predicted_seconds))
        return sorted(found, key=lambda each: each.saved)

    @property
    def gained(self) -> float:
        return sum(each.saved for each in self.gains)

    @property
    def lost(self) -> float:
        return -sum(each.saved for each in self.pays)

    @property
    def is_net_loss(self) -> bool:
        return self.lost > self.gained

    @property
    def is_bearable(self) -> bool:
        """A small queue can lose much and still count for little in a sum."""
        return not any(is_less(each.before_seconds, each.predicted_seconds, UNBEARABLE) for each in self.pays)

    def hurts_more_than(self, other: "Trial") -> bool:
        theirs = {each.queue_id: each.predicted_seconds for each in other.effects}
        return any(is_less(theirs.get(each.queue_id, 0), each.predicted_seconds) for each in self.pays)


class Bench:
    """It replays each config once, and no more configs than the size of the recording allows."""

    def __init__(
        self, replayer: Replayer, live: Document, forbidden: Forbidden | None = None, progress: Progress | None = None
    ) -> None:
        """Raises BadEdit if the scheduler runs no jobs."""
        self.replayer, self.part = replayer, Advising.require(replayer.scheduler)
        self.live = CheckedConfig(replayer.scheduler, live, replayer.environment)
        jobs = max(1, len(replayer.recording.applications))
        self.most_replays = min(MOST_REPLAYS, max(FEWEST_REPLAYS, JOBS_IN_ALL // jobs))
        self.replays, self.ran_out = 0, False
        self.rules_met: dict[str, None] = {}
        """The house rules that ruled out a config."""
        self._forbidden, self._progress = forbidden, progress
        self._trials: dict[tuple[str, WhatIf], Trial | None] = {}
        self._allowed: dict[str, bool] = {}

    @property
    def left(self) -> int:
        return self.most_replays - self.replays

    @cached_property
    def before(self) -> Replay:
        if not self.replayer.cannot_run:
            self.replayer.known(self._next_replay())
        is_known = self.replayer.has_always_run(self.live.document)
        return self.replayer.replay(self.live.document, progress=None if is_known else self._next_replay())

    @cached_property
    def unchanged(self) -> Trial:
        trial = self._compared(self.live.document, self.before)
        assert trial
        return trial

    @cached_property
    def demand(self) -> Demand:
        return Demand(self.replayer)

    def why_no_figures(self, top: QueueId | None) -> str:
        """Empty if most jobs in this queue and below it have figures."""
        withheld, recorded = self.before.withheld, self.replayer.recorded
        if self.replayer.withheld or not top:
            return self.replayer.withheld or next(iter(withheld.values()), "")
        own = sorted((leaf for leaf in recorded if is_within(leaf, top)), key=lambda leaf: -len(recorded[leaf]))
        if 2 * sum(len(recorded[leaf]) for leaf in own if leaf in withheld) > sum(len(recorded[leaf]) for leaf in own):
            return next(f"There is no figure for {leaf}. {withheld[leaf]}" for leaf in own if leaf in withheld)
        if not any(is_within(each.queue_id, top) for each in self.unchanged.effects):
            return f"No job of {top} both began and ended in this period, so a replay has nothing to compare."
        return ""

    def fastest(self, top: QueueId) -> float:
        """The mean time of the jobs in this queue and below it, if they never waited. Only of those with figures."""
        return fmean(seconds for queue, times in self._unhindered.items() if is_within(queue, top) for seconds in times)

    @cached_property
    def _unhindered(self) -> dict[QueueId, list[float]]:
        found: dict[QueueId, list[float]] = {each.queue_id: [] for each in self.unchanged.effects}
        for job, recorded, _ in self.replayer.known():
            if recorded.total is not None and job.queue_id in found:
                is_cut_off = job.until is not None and job.until - job.submitted < job.shortest
                found[job.queue_id].append(recorded.total if is_cut_off else min(recorded.total, job.shortest))
        return found

    def checked(self, document: Document) -> CheckedConfig:
        return replace(self.live, document=document)

    @cached_property
    def live_causes(self) -> dict[QueueId, Tally]:
        """These take far longer than a replay, so an answer that needs none does not ask."""
        return self.causes(self.live.document)

    def causes(self, document: Document) -> dict[QueueId, Tally]:
        """By leaf. Under a config that did not run, they are those that polls would have seen."""
        replayer, recording = self.replayer, self.replayer.recording
        if not replayer.has_always_run(document):
            self._next_replay()
            configs, poll_seconds = [ConfigFrom(0, document)], recording.poll_seconds
            recording = record(
                replayer.scheduler, replayer.jobs, configs, replayer.environment, recording.period, poll_seconds
            )
        return causes_by_queue(WaitingCauses.require(replayer.scheduler), document, replayer.environment, recording)

    def allows(self, document: Document) -> bool:
        """It must load by plain refreshes, destroy nothing, and break no blocking house rule."""
        if document.checksum not in self._allowed:
            comparison = ConfigComparison(self.live, self.checked(document))
            loads = comparison.new.verdict.accepted
            is_sound = (loads or loads is self.live.verdict.accepted is None) and _is_harmless(comparison)
            broken = dict.fromkeys(self._forbidden(comparison)) if is_sound and self._forbidden else {}
            self.rules_met |= broken
            self._allowed[document.checksum] = is_sound and not broken
        return self._allowed[document.checksum]

    def warnings(self, document: Document) -> list[str]:
        comparison = ConfigComparison(self.live, self.checked(document))
        had = {(each.code, each.owner) for each in self.live.verdict.findings}
        return [each.message for each in comparison.findings if (each.code, each.owner) not in had]

    def trial(self, document: Document, what_if: WhatIf = AS_IT_WAS) -> Trial | None:
        """None if it is not allowed, would stop a job or lose a queue's figures, or if no replay is left."""
        key = document.checksum, what_if
        if key == (self.live.document.checksum, AS_IT_WAS):
            return self.unchanged
        if key not in self._trials:
            if self.left <= 0 or not (what_if or self.allows(document)):
                return None
            self._trials[key] = self._compared(document, self.replayer.replay(document, what_if, self._next_replay()))
            if not what_if:
                document.forget()  # Dozens of checked trees of a large config would fill the memory.
        return self._trials[key]

    def _next_replay(self) -> Progress | None:
        progress, done = self._progress, self.replays
        self.replays += 1
        return (lambda part: progress(min(1, (done + part) / self.most_replays))) if progress else None

    @cached_property
    def _figures(self) -> dict[QueueId, Figures]:
        return {queue: figures_of(jobs) for queue, jobs in self.before.queues.items()}

    def _compared(self, document: Document, after: Replay) -> Trial | None:
        if not after.queues.keys() >= self._figures.keys():
            return None
        figures = {queue: figures_of(after.queues[queue]) for queue in self._figures}
        pairs = ((old, figures[queue]) for queue, old in self._figures.items())
        if any(new.rejected > old.rejected or new.never_finished > old.never_finished for old, new in pairs):
            return None
        endless = (
            queue for queue, own in figures.items() if own.mean_total_seconds is None and own.jobs > own.rejected
        )
        preempted = Counter({queue: figures[queue].preempted - old.preempted for queue, old in self._figures.items()})
        unjudged = sorted({*after.withheld, *endless})
        return Trial(document, list(self._effects(figures)), unjudged, dict((+preempted).most_common()))

    def _effects(self, figures: dict[QueueId, Figures]) -> Iterator[Effect]:
        for queue, old in sorted(self._figures.items()):
            new = figures[queue]
            if old.mean_total_seconds is not None and new.mean_total_seconds is not None:
                yield Effect(
                    partition=queue.partition,
                    queue=queue.path,
                    jobs=sum(job.total is not None for job in self.before.queues[queue]),
                    before_seconds=old.mean_total_seconds,
                    predicted_seconds=new.mean_total_seconds,
                )


def _is_harmless(comparison: ConfigComparison) -> bool:
    severe = (each for each in comparison.findings if each.severity is not Severity.WARNING)
    is_new = any(each.fingerprint not in comparison.inherited for each in severe)
    return not (is_new or comparison.plan.restarts or comparison.plan.drains)
