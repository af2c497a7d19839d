"""Sends recorded jobs through the placement rules of another config."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from queueadmin.core import paths
from queueadmin.core.document import Document
from queueadmin.core.parts.placement import Placement, PlacementRules, Submission
from queueadmin.core.parts.replaying import Replaying
from queueadmin.core.snapshot import Environment
from queueadmin.core.workloads.recording import RecordedApplication
from queueadmin.core.workloads.replay.jobs import ConfigFrom, Job

_STRANGER = "queueadmin-stranger"
"""A user and a group that no rule names."""


class _Alike(NamedTuple):
    """Applications that every rule treats in the same way."""

    numbers: list[int]
    was: Placement
    """What the rules that they met say of them."""
    submissions: list[Submission]
    """What they may have asked for, the likeliest first."""
    overruled: Submission | None
    """One that names their queue, if a rule would have sent them there whatever they named."""


class Placed(NamedTuple):
    jobs: list[Job | None]
    """None for one that the rules reject."""
    undecided: set[int]
    """The numbers of those that were left where they were, because the rules need what was not recorded."""
    otherwise: list[dict[int, Job | None]]
    """For each group that the rules now treat otherwise: the undecided jobs, if their users were in it.

    An undecided job that is in none of these may go anywhere.
    """


class Placer:
    """A job stays where it was recorded unless the new rules treat it otherwise than those that it met."""

    def __init__(
        self,
        part: Replaying[Any],
        applications: Sequence[RecordedApplication],
        ran: Sequence[ConfigFrom],
        environment: Environment,
    ) -> None:
        self._part, self._applications, self._ran, self._environment = part, applications, ran, environment
        self._rules = PlacementRules.of(part.scheduler)

    def place(self, jobs: Sequence[Job], document: Document) -> Placed:
        placed: list[Job | None] = list(jobs)
        undecided: set[int] = set()
        by_group = self._left_by_groups(document)
        may_be_members: list[_Alike] = []
        asked = [each for alike in self._alike for each in alike.submissions]
        answers = iter(self._rules.place(document, self._environment, asked) if self._rules else ())
        released = self._released(document)
        for alike in self._alike:
            numbers, was, submissions, _ = alike
            possible = [next(answers) for _ in submissions]
            now = next((each for each in possible if each.accepted is not False), possible[0])
            first = self._applications[numbers[0]]
            if numbers[0] in released:
                undecided.update(numbers)
            elif first.groups is None and not first.asked_queue and first.queue in by_group:
                undecided.update(numbers)
                may_be_members.append(alike)
            elif now.accepted is None:
                undecided.update(numbers if was.accepted is not None or now.queue != was.queue else ())
            elif not now.accepted and was.accepted is not False:
                for number in numbers:
                    placed[number] = None
            elif now.accepted and (now.queue, now.partition) != (was.queue, was.partition):
                for number in numbers:
                    placed[number] = self._part.placed(jobs[number], was, now)
        return Placed(placed, undecided, self._as_members(jobs, document, may_be_members, by_group))

    def _as_members(
        self, jobs: Sequence[Job], document: Document, unknown: list[_Alike], by_group: dict[str | None, set[str]]
    ) -> list[dict[int, Job | None]]:
        if not (self._rules and unknown):
            return []
        firsts = [self._applications[alike.numbers[0]] for alike in unknown]
        unnamed = [self._part.submission(each, None) for each in firsts]
        answers = self._rules.place(document, self._environment, unnamed)
        cases = [
            (group, alike, replace(submission, groups=(group,)))
            for alike, first, submission, answer in zip(unknown, firsts, unnamed, answers, strict=True)
            # A rule that makes a queue's name from the user's group can send a job anywhere.
            if answer.accepted is not None
            for group in sorted(by_group[first.queue])
        ]
        found: dict[str, dict[int, Job | None]] = {}
        answers = self._rules.place(document, self._environment, [submission for *_, submission in cases])
        for (group, alike, _), now in zip(cases, answers, strict=True):
            moved = {n: self._part.placed(jobs[n], alike.was, now) if now.accepted else None for n in alike.numbers}
            found.setdefault(group, {}).update(moved)
        return list(found.values())

    def _released(self, document: Document) -> set[int]:
        """Without the rule that overruled them, jobs go to the queue that they named, and that is unknown."""
        overruled = {alike.numbers[0]: alike.overruled for alike in self._alike if alike.overruled}
        answers = self._rules.place(document, self._environment, overruled.values()) if self._rules else []
        return {number for number, now in zip(overruled, answers, strict=True) if now.accepted and not now.rule}

    def _left_by_groups(self, document: Document) -> dict[str | None, set[str]]:
        """The groups that the rules now treat otherwise, by the queue to which they sent them."""
        unknown = [self._applications[alike.numbers[0]] for alike in self._alike]
        if not (rules := self._rules) or not (unknown := [each for each in unknown if each.groups is None]):
            return {}
        documents = [document, *(each.document for each in self._ran)]
        groups = {group for each in documents for group in rules.principals(each).groups}
        groups |= {paths.last_part(each.queue) for each in unknown}
        anyone = self._part.submission(unknown[0], None)
        members = [replace(anyone, user=_STRANGER, groups=(group,)) for group in sorted(groups)]
        members.append(replace(anyone, user=_STRANGER, groups=(_STRANGER,)))
        *now, now_in_none = rules.place(document, self._environment, members)
        left: dict[str | None, set[str]] = {}
        for each in self._ran:
            *was, was_in_none = rules.place(each.document, self._environment, members)
            for group, old, new in zip(sorted(groups), was, now, strict=True):
                depends_on_group = (old.queue, new.queue) != (was_in_none.queue, now_in_none.queue)
                if old.accepted and old.queue != new.queue and depends_on_group:
                    left.setdefault(old.queue, set()).add(group)
        return left

    @cached_property
    def _alike(self) -> list[_Alike]:
        if not (rules := self._rules):
            return []
        changes = [each.since for each in self._ran[1:]]
        by_config: dict[int, dict[object, list[int]]] = {}
        for number, each in enumerate(self._applications):
            key = (each.user, each.groups, each.queue, each.asked_queue, each.partition, each.namespace)
            by_config.setdefault(bisect_right(changes, each.submitted), {}).setdefault(key, []).append(number)
        found = []
        for index, groups in by_config.items():
            document = self._ran[index].document
            guesses = [self._guesses(rules, document, self._applications[each[0]]) for each in groups.values()]
            answers = iter(rules.place(document, self._environment, [each for some in guesses for each in some]))
            for numbers, some in zip(groups.values(), guesses, strict=True):
                found.append(self._likeliest(numbers, [(each, next(answers)) for each in some]))
        return found

    def _guesses(self, rules: PlacementRules[Any], document: Document, job: RecordedApplication) -> list[Submission]:
        if job.asked_queue is not None:
            return [self._part.submission(job, job.asked_queue or None)]
        names = dict.fromkeys((rules.requested_name(document, job.queue), paths.last_part(job.queue)))
        unnamed = self._part.submission(job, None)
        return [unnamed, *(self._part.submission(job, name) for name in names)]

    def _likeliest(self, numbers: list[int], tried: list[tuple[Submission, Placement]]) -> _Alike:
        """Where a rule leads to its queue, a job is taken to have named none."""
        queue = self._applications[numbers[0]].queue
        fitting = [(job, answer) for job, answer in tried if answer.queue == queue and answer.accepted is not False]
        job, was = (fitting or tried[1:] or tried)[0]
        overruled = next((each for each, answer in fitting[1:] if answer.rule), None) if not job.queue else None
        return _Alike(numbers, was, [each for each, _ in fitting] if fitting and job.queue else [job], overruled)
