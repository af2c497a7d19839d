"""Finds the remedies that shorten the jobs of one queue.

It lifts the limit that holds the jobs back, replays them, and looks for the limit that holds them back then. Each
result is then cut down to the fewest and smallest edits that keep nearly all of its gain.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple, TypeVar

from queueadmin.core.document import Address, BadEdit, Document, QueueId
from queueadmin.core.parts.advising import Remedy
from queueadmin.core.workloads.advice.transfers import transfers
from queueadmin.core.workloads.advice.trials import Bench, Trial, is_less, is_within
from queueadmin.core.workloads.causes import Cause, CauseCode, Tally

K = TypeVar("K")

MOST_STEPS = 4
MOST_TRIED = 3
"""Remedies at each step."""
MOST_CAUSES = 12
LEAST_BLAME = 0.05
WORTH_AN_EDIT = 1.1
"""The factor by which the jobs must get faster."""
GIVEN_UP = 0.08
"""For smaller values, this part of the gain may go, but no more than this part of the jobs' time."""
SHARES_MAY_COST = 0.5
"""Of the time that is gained. Beyond that, a larger share only passes the waiting on."""


class Step(NamedTuple):
    remedy: Remedy
    level: int


Steps = tuple[Step, ...]


class Found(NamedTuple):
    steps: Steps
    trial: Trial
    seconds: float

    @property
    def limits(self) -> frozenset[Address]:
        return frozenset(step.remedy.limit for step in self.steps)

    @property
    def moves_shares(self) -> bool:
        return any(step.remedy.moves_shares for step in self.steps)


class Search:
    def __init__(self, bench: Bench, target: QueueId, spare: int) -> None:
        """It leaves `spare` replays unused."""
        self.bench, self.target, self._spare = bench, target, spare
        self.start = Found((), bench.unchanged, bench.unchanged.seconds(target))
        self._documents: dict[Steps, Document | None] = {(): bench.live.document}
        self._found: dict[Steps, Found | None] = {(): self.start}

    def run(self) -> list[Found]:
        """Each is worth making. The first lifts only what binds first, and the others go further or another way."""
        chain, others = self._chain()
        found = [self._smallest(each) for each in chain[:1] + chain[1:][-1:]]
        if found and found[0].trial.pays and (gentle := self._gentlest(found[0])):
            found.append(gentle)
        found += map(self._smallest, chain[1:-1])
        found += map(self._smallest, sorted(filter(self._is_worth_it, others), key=lambda each: each.seconds)[:1])
        return found

    def _chain(self) -> tuple[list[Found], list[Found]]:
        """The steps that each gained on the one before, and the other first steps."""
        chain: list[Found] = []
        others: list[Found] = []
        at = self.start
        while len(at.steps) < MOST_STEPS and self.bench.left > self.bench.most_replays / 2:
            causes = self.bench.causes(at.trial.document) if at.steps else self.bench.live_causes
            tried = list(islice(self._lifted(at, causes), MOST_TRIED))
            better = [each for each in tried if self._is_worth_it(each, than=chain[-1] if chain else self.start)]
            # Two limits can bind at once, so that lifting the first gains nothing yet.
            limits = [each for each in tried if not each.steps[-1].remedy.moves_shares]
            if not (better or limits):
                break
            is_first = not at.steps
            at = self._preferred(better, at) if better else limits[0]
            others += [each for each in tried if is_first and each is not at]
            chain += [at] if better else []
            if not is_less(self.bench.fastest(self.target), at.seconds, WORTH_AN_EDIT):
                break
        return chain, others

    def _preferred(self, found: list[Found], at: Found) -> Found:
        """The one for the largest cause, unless it gains much less than another."""
        most = at.seconds - min(each.seconds for each in found)
        return next((each for each in found if at.seconds - each.seconds >= 0.7 * most), found[0])

    def _lifted(self, at: Found, causes: dict[QueueId, Tally]) -> Iterator[Found]:
        """Each remedy at the highest level that is allowed."""
        for remedy in self._remedies(at, causes):
            for level in reversed(range(len(remedy.levels))):
                steps = (*at.steps, Step(remedy, level))
                document = self._document(steps)
                if not document or document.checksum == at.trial.document.checksum or not self.bench.allows(document):
                    continue
                found = self._tried(steps)
                if found and (not level or not remedy.moves_shares or _is_fair(found, at)):
                    yield found
                    break

    def _remedies(self, at: Found, causes: dict[QueueId, Tally]) -> list[Remedy]:
        """Those for the most waiting first. A larger share comes last, unless the cluster was full."""
        checked, part = self.bench.checked(at.trial.document), self.bench.part
        waited = defaultdict[tuple[QueueId, Cause], float](float)
        for leaf, tally in causes.items():
            for cause, seconds in tally.items() if is_within(leaf, self.target) else ():
                waited[leaf, cause.general] += seconds
        blame, remedies = defaultdict[Address, float](float), dict[Address, Remedy]()
        total = sum(waited.values())
        for place, ((leaf, cause), seconds) in enumerate(_largest_first(waited)[:MOST_CAUSES]):
            offered = [(each, 1.0) for each in part.remedies(checked.document, checked.environment, leaf, cause)]
            is_full = cause.code is CauseCode.CLUSTER_FULL
            if is_full or not (place or at.steps):
                offered += [(each, is_full or 0) for each in transfers(self.bench, checked, leaf, cause.label)]
            for remedy, weight in offered:
                remedies.setdefault(remedy.limit, remedy)
                blame[remedy.limit] += seconds * weight or LEAST_BLAME * total
        return [remedies[limit] for limit, seconds in _largest_first(blame) if seconds >= LEAST_BLAME * total]

    def _is_worth_it(self, found: Found, than: Found | None = None) -> bool:
        return is_less(found.seconds, (than or self.start).seconds, WORTH_AN_EDIT) and _is_fair(
            found, than or self.start
        )

    def _smallest(self, found: Found) -> Found:
        enough = found.seconds + GIVEN_UP * min(found.seconds, self.start.seconds - found.seconds)

        def keeps(steps: Steps) -> Found | None:
            less = self._tried(steps)
            is_good = less and less.seconds <= enough and self._is_worth_it(less)
            return less if less and is_good and not less.trial.hurts_more_than(found.trial) else None

        for step in found.steps[:-1]:
            found = keeps(tuple(each for each in found.steps if each is not step)) or found
        for index in range(len(found.steps)):
            low = 0
            while low < (high := found.steps[index].level):
                middle = (low + high) // 2
                if less := keeps(_at_level(found.steps, index, middle)):
                    found = less
                else:
                    low = middle + 1
        return found

    def _gentlest(self, found: Found) -> Found | None:
        """The highest level of its last step at which nobody pays, or else at which they pay less than half."""
        lower = []
        for level in reversed(range(found.steps[-1].level)):
            less = self._tried(_at_level(found.steps, len(found.steps) - 1, level))
            if not (less and self._is_worth_it(less)):
                break
            if not less.trial.pays:
                return less
            lower.append(less)
        return next((each for each in lower if each.trial.lost < found.trial.lost / 2), None)

    def _tried(self, steps: Steps) -> Found | None:
        if steps not in self._found:
            if self.bench.left <= self._spare:
                self.bench.ran_out = True
                return None
            trial = (document := self._document(steps)) and self.bench.trial(document)
            self._found[steps] = Found(steps, trial, trial.seconds(self.target)) if trial else None
        return self._found[steps]

    def _document(self, steps: Steps) -> Document | None:
        if steps not in self._documents:
            earlier, (remedy, level) = self._document(steps[:-1]), steps[-1]
            try:
                self._documents[steps] = earlier and earlier.edit(remedy.levels[level](earlier))
            except BadEdit:
                self._documents[steps] = None
        return self._documents[steps]


def _at_level(steps: Steps, index: int, level: int) -> Steps:
    return (*steps[:index], steps[index]._replace(level=level), *steps[index + 1 :])


def _is_fair(found: Found, earlier: Found) -> bool:
    new, old = found.trial, earlier.trial
    is_cheap = new.lost - old.lost <= SHARES_MAY_COST * (new.gained - old.gained)
    return not found.moves_shares or (is_cheap and new.is_bearable)


def _largest_first(seconds: dict[K, float]) -> list[tuple[K, float]]:
    return sorted(seconds.items(), key=lambda each: -each[1])
