"""The limits that cause waiting on YuniKorn, and the values that are worth trying for them."""

from collections.abc import Iterable, Iterator
from functools import partial

from queueadmin.core import units
from queueadmin.core.document import Address, Document, Edit, Put, QueueId
from queueadmin.core.parts.advising import Advising, Remedy
from queueadmin.core.snapshot import Environment, Resources
from queueadmin.core.wording import listing
from queueadmin.core.workloads.advice.rounding import FACTORS, round_up
from queueadmin.core.workloads.causes import Cause, CauseCode
from queueadmin.schedulers.yunikorn.allowances.caps import APPLICATIONS, Cap, Caps, Subject, binding, in_words, whom
from queueadmin.schedulers.yunikorn.allowances.overridden import place_of, written
from queueadmin.schedulers.yunikorn.document import YuniKornDocument
from queueadmin.schedulers.yunikorn.places import rewritten
from queueadmin.schedulers.yunikorn.running import usable_in
from queueadmin.schedulers.yunikorn.workloads.causes.kinds import Kind
from queueadmin.schedulers.yunikorn.workloads.causes.limits import EVERYONE_TOGETHER, Configured, QueueLimits

_TOGETHER = (units.MEMORY, units.VCORE)
"""Pods need both, so where one is the limit, the other soon is."""


class YuniKornAdvising(Advising[YuniKornDocument]):
    def remedies(
        self, document: YuniKornDocument, environment: Environment, leaf: QueueId, cause: Cause
    ) -> Iterator[Remedy]:
        if not (cause.address and (partition := document.partition(cause.partition))):
            return
        kind = cause.kind.split(" ")[cause.code is CauseCode.GANG]
        caps = Caps(partition, usable_in(partition.id, environment.nodes))
        if kind == Kind.TEMPLATE:
            template = QueueLimits(Configured(partition), None).template(leaf.path)[1]
            cap = Cap({**template.max, APPLICATIONS: template.max_applications})
            for measure in (each for each in cap.most if cause.setting == f"childtemplate.{cap.setting(each)}"):
                levels = _levels(cap, measure, caps.of_queue(cause.queue))
                yield Remedy(_limit(cause, measure), [partial(_in_template, cause, each) for each in levels])
        elif kind in (Kind.OWN, Kind.LIMIT_ENTRY):
            for cap, measure in _blamed(caps, cause, kind):
                levels = _levels(cap, measure, [*_above(caps, cause.queue, cap.subject), caps.cluster])
                raised = [partial(_raised, cause.address.owner, cap.subject, each) for each in levels]
                yield Remedy(_limit(cause, measure, cap.subject), raised)

    def describe_list(self, old: YuniKornDocument, new: YuniKornDocument, address: Address) -> Iterator[str]:
        before, after = (_caps(each, address.partition).entries.get(address.queue or "root", {}) for each in (old, new))
        for subject, cap in after.items():
            had = before[subject].most
            changed = [measure for measure, amount in cap.most.items() if amount != had[measure]]
            was, now = (listing([in_words(each, most[each]) for each in changed]) for most in (had, cap.most))
            if changed:
                yield f"Raise the limit for {whom(subject)} on {cap.queue} from {was} to {now}"


def _caps(document: Document, name: str) -> Caps:
    assert isinstance(document, YuniKornDocument)
    partition = document.partition(name)
    assert partition
    return Caps(partition, {})


def _limit(cause: Cause, measure: str, subject: Subject = EVERYONE_TOGETHER) -> Address:
    return Address(cause.partition, cause.queue, f"{subject} {units.MEMORY if measure in _TOGETHER else measure}")


def _blamed(caps: Caps, cause: Cause, kind: str) -> Iterator[tuple[Cap, str]]:
    """A cause names an entry of `limits` only by its words."""
    own = [caps.own[cause.queue]] if cause.queue in caps.own else []
    for cap in own if kind == Kind.OWN else caps.entries.get(cause.queue, {}).values():
        for measure, most in cap.most.items():
            is_named = not cap.item or cause.value == f"{in_words(measure, most)} for {whom(cap.subject)}"
            if is_named and cause.setting == cap.setting(measure):
                yield cap, measure


def _above(caps: Caps, path: str, subject: Subject) -> list[Cap]:
    """The other limits into which this one must fit."""
    own = caps.own.get(path) if subject == EVERYONE_TOGETHER else caps.at(path, subject)
    return [cap for cap in (*caps.of(path, subject), *caps.of_queue(path)) if cap is not own and cap.queue]


def _levels(cap: Cap, measure: str, above: list[Cap]) -> list[Resources]:
    """Up to the next higher limit. One that is already as low as this one is raised with it."""
    measures = [each for each in _TOGETHER if cap.most.get(each)] if measure in _TOGETHER else [measure]
    found: list[Resources] = []
    # A limit of zero forbids something, which is no shortage.
    for factor in FACTORS if cap.most[measure] else ():
        level = {}
        for each in measures:
            now = cap.most[each]
            higher = binding((other for other in above if not other.queue or other.most.get(each, 0) > now), each)
            wanted = _round(each, now * factor)
            if (amount := min(wanted, _within(each, higher)) if higher else wanted) > now:
                level[each] = amount
        if level and level not in found:
            found.append(level)
    return found


def _unit(measure: str) -> int:
    return units.GB if units.is_size(measure) else 1000 if measure == units.VCORE else 1


def _round(measure: str, amount: float) -> int:
    return round_up(amount / _unit(measure), binary=units.is_size(measure)) * _unit(measure)


def _within(measure: str, cap: Cap) -> int:
    """What the nodes have is rarely a whole number."""
    return cap.most[measure] if cap.queue else cap.most[measure] // _unit(measure) * _unit(measure)


def _raised(queue: QueueId, subject: Subject, level: Resources, document: Document) -> Iterable[Edit]:
    caps = _caps(document, queue.partition)
    own = caps.own[queue.path] if subject == EVERYONE_TOGETHER else caps.entries[queue.path][subject]
    return rewritten(
        {
            place_of(cap, measure): written(measure, amount)
            for cap in (own, *_above(caps, queue.path, subject))
            for measure, amount in level.items()
            if cap.most.get(measure, amount) < amount
        }
    )


def _in_template(cause: Cause, level: Resources, _: Document) -> list[Put]:
    return [
        Put(Address(cause.partition, cause.queue, f"childtemplate.{Cap({}).setting(each)}"), written(each, amount)[1])
        for each, amount in level.items()
    ]
