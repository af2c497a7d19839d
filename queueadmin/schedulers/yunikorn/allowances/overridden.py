"""Raised limits that give no user more, because another limit binds."""

import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from queueadmin.core.document import Edit
from queueadmin.core.findings import Finding, Fix
from queueadmin.core.parts.limits import OVERRIDDEN
from queueadmin.core.wording import listing
from queueadmin.schedulers.yunikorn.allowances.caps import APPLICATIONS, USERS, Cap, Caps, Subject, binding, in_words
from queueadmin.schedulers.yunikorn.allowances.rows import ANY_USER
from queueadmin.schedulers.yunikorn.config import QueueConfig
from queueadmin.schedulers.yunikorn.places import Place, rewritten
from queueadmin.schedulers.yunikorn.quantities import spell
from queueadmin.schedulers.yunikorn.rules.templates import dynamic_parents


class _Reach(NamedTuple):
    amount: float
    binders: tuple[Cap, ...] = ()
    """Several, where the limits of a queue's children add up to it."""


class _Raise(NamedTuple):
    cap: Cap
    measure: str
    subject: Subject
    """Who gains nothing. Of a queue's own limit that is everyone together, or else each single user."""
    wanted: int
    reach: _Reach
    in_the_way: list[Cap]

    @property
    def helps_several(self) -> bool:
        return self.subject != self.cap.subject


class _Side:
    """What can be held under one config."""

    def __init__(self, caps: Caps, groups: Mapping[str, tuple[str, ...]]) -> None:
        self.caps, self.groups, self.open = caps, groups, dynamic_parents(caps.partition)
        self._usual: dict[tuple[QueueConfig, Subject, str], tuple[int, float]] = {}
        self._ways: dict[tuple[QueueConfig, Subject], set[QueueConfig]] = {}
        """The children under which a name has an entry. All others treat it as they treat `*`."""
        for path, entries in caps.entries.items():
            queue = caps.partition.by_path[path]
            for child, parent in pairwise((queue, *queue.ancestors())):
                for subject in entries.keys() - {ANY_USER}:
                    self._ways.setdefault((parent, subject), set()).add(child)

    def upper(self, queue: QueueConfig, subject: Subject) -> list[Cap]:
        """On the queue and above it. Below a parent, a user may count for another group."""
        path, (key, name) = queue.id.path, subject
        if key == USERS and queue.leaf:
            return self.caps.of_user(path, name, self.groups.get(name)) + self.caps.of_queue(path)
        return self.caps.of(path, subject) + self.caps.of_queue(path)

    def reach(self, queue: QueueConfig, subject: Subject, measure: str) -> _Reach:
        return self._within(queue, subject, measure, self.upper(queue, subject))

    def _within(self, queue: QueueConfig, subject: Subject, measure: str, caps: list[Cap]) -> _Reach:
        cap = binding(caps, measure)
        own = _Reach(cap.most[measure], (cap,)) if cap else _Reach(math.inf)
        if not queue.children or queue.id.path in self.open:
            return own
        amount, binders = 0.0, list[Cap]()
        for child in queue.children:
            part = self._within(child, subject, measure, self._own(child, subject))
            amount += part.amount
            binders += part.binders
            if amount >= own.amount:
                return own
        return _Reach(amount, tuple(binders))

    def _own(self, queue: QueueConfig, subject: Subject) -> list[Cap]:
        return [cap for cap in (self.caps.at(queue.id.path, subject), self.caps.own.get(queue.id.path)) if cap]

    def amount(self, queue: QueueConfig, subject: Subject, measure: str, *, from_above: bool = True) -> float:
        """That of `reach`, without a walk of the whole tree for each name."""
        cap = binding(self.upper(queue, subject) if from_above else self._own(queue, subject), measure)
        own = cap.most[measure] if cap else math.inf
        if not queue.children or queue.id.path in self.open:
            return own
        usual = ANY_USER if subject[0] == USERS else (subject[0], "")
        if (key := (queue, usual, measure)) not in self._usual:
            self._usual[key] = self._total(queue.children, usual, measure)
        ways = self._ways.get((queue, subject), ())
        unlimited, limited = (
            whole - replaced + theirs
            for whole, replaced, theirs in zip(
                self._usual[key], self._total(ways, usual, measure), self._total(ways, subject, measure), strict=True
            )
        )
        return own if unlimited else min(own, limited)

    def _total(self, queues: Iterable[QueueConfig], subject: Subject, measure: str) -> tuple[int, float]:
        """How many have no limit, and the sum of the others."""
        amounts = [self.amount(each, subject, measure, from_above=False) for each in queues]
        return amounts.count(math.inf), sum(each for each in amounts if each != math.inf)

    def affected(self, cap: Cap) -> list[Subject]:
        """The limit for `*` also holds the users who are named only further down."""
        if cap.subject != ANY_USER or not cap.queue:
            return [cap.subject]
        below = (subject for queue in cap.queue.walk() for subject in self.caps.entries.get(queue.id.path, ()))
        held = (each for each in below if each[0] == USERS and self.caps.at(cap.queue.id.path, each) is cap)
        return [*dict.fromkeys([cap.subject, *held])]

    def users(self, queue: QueueConfig) -> list[Subject]:
        """`*`, and each user who is named on the queue, above it or below it."""
        related = (*queue.ancestors(), *queue.walk())
        named = (subject for each in related for subject in self.caps.entries.get(each.id.path, ()))
        return [*dict.fromkeys([ANY_USER, *(subject for subject in named if subject[0] == USERS)])]


def findings(old: Caps, new: Caps, groups: Mapping[str, tuple[str, ...]]) -> Iterator[Finding]:
    by_cause: dict[tuple[object, ...], list[_Raise]] = {}
    for each in _in_vain(_Side(old, groups), _Side(new, groups)):
        binders = (cap.item.line if cap.item else cap for cap in each.reach.binders)
        by_cause.setdefault((each.helps_several, *binders), []).append(each)
    return map(_finding, by_cause.values())


def _in_vain(old: _Side, new: _Side) -> Iterator[_Raise]:
    for path in new.caps.partition.by_path:
        if not (former := old.caps.partition.by_path.get(path)):
            continue
        pairs = [(old.caps.own.get(path), new.caps.own.get(path))]
        pairs += [(old.caps.at(path, subject), cap) for subject, cap in new.caps.entries.get(path, {}).items()]
        for was, cap in ((was, cap) for was, cap in pairs if was and cap):
            for measure in (name for name, value in cap.most.items() if value > was.most.get(name, value)):
                if found := _stuck(old, new, former, cap, measure):
                    yield found


def _stuck(old: _Side, new: _Side, former: QueueConfig, cap: Cap, measure: str) -> _Raise | None:
    queue = cap.queue
    assert queue

    def stays(subjects: Iterable[Subject]) -> bool:
        return all(new.amount(queue, each, measure) == old.amount(former, each, measure) for each in subjects)

    subject, wanted = cap.subject, cap.most[measure]
    reach = new.reach(queue, subject, measure)
    if reach.amount >= wanted or not stays(new.affected(cap)):
        # A limit on the applications of each user is meant to share out a queue's count, so that gets no warning.
        if cap.item or measure == APPLICATIONS or stays([subject]) or not stays(new.users(queue)):
            return None
        subject, wanted, reach = ANY_USER, int(reach.amount), new.reach(queue, ANY_USER, measure)
    caps = dict.fromkeys([*reach.binders, *new.upper(queue, subject)])
    return _Raise(
        cap, measure, subject, wanted, reach, [each for each in caps if each.most.get(measure, wanted) < wanted]
    )


def _finding(raises: list[_Raise]) -> Finding:
    cap, measure, subject, _, reach, _ = raises[0]
    assert cap.queue
    raised = listing([*dict.fromkeys(each.cap.title(each.measure) for each in raises)], 3)
    binders = listing([each.title(measure) for each in reach.binders], 3)
    most = in_words(measure, int(reach.amount))
    for_several = "helps only several users together. One user gets nothing more"
    effect = for_several if raises[0].helps_several else "changes nothing"
    if reach.binders[0].queue is None:
        cause = f"on the present nodes, which have {most}. It takes effect only when nodes are added."
    elif reach.binders[1:]:
        cause = f"while {binders} add up to {most}. Raise one of those too."
    else:
        cause = f"while {binders} is {most}. Raise that too."
    owner = cap.item.owner if cap.item else cap.queue
    return owner.warning(
        OVERRIDDEN,
        f"Raising {raised} {effect} {cause}",
        cap.setting(measure),
        line=cap.item.line if cap.item else None,
        fix=_fix(raises),
        facts=(*subject, measure, cap.most[measure]),
    )


def _fix(raises: list[_Raise]) -> Fix | None:
    """None where nodes are needed, or where there is a choice between several queues."""
    if any(each.reach.binders[1:] or each.reach.binders[0].queue is None for each in raises):
        return None
    wanted: dict[tuple[Cap, str], int] = {}
    for each in raises:
        for cap in (cap for cap in each.in_the_way if cap.queue):
            wanted[cap, each.measure] = max(each.wanted, wanted.get((cap, each.measure), 0))
    edits: tuple[Edit, ...] = rewritten({place_of(*key): written(key[1], value) for key, value in wanted.items()})
    steps = [f"{_edited(cap, measure)} to {in_words(measure, value)}" for (cap, measure), value in wanted.items()]
    return Fix(f"Raise {listing([*dict.fromkeys(steps)])}", edits) if edits else None


def _edited(cap: Cap, measure: str) -> str:
    """An entry with several names is raised for all of them."""
    names = [name for key in ("users", "groups") for name in cap.item.data.get(key, ())] if cap.item else []
    return f"the limit for {listing(names, 4)} on {cap.queue}" if names[1:] else cap.title(measure)


def place_of(cap: Cap, measure: str) -> Place:
    assert cap.queue
    if measure == APPLICATIONS:
        return Place(cap.item.owner if cap.item else cap.queue, "", "maxapplications", cap.item)
    if cap.item:
        return Place(cap.item.owner, "maxresources", measure, cap.item)
    return Place(cap.queue, "resources.max", measure)


def written(measure: str, value: int) -> tuple[str, str]:
    return ("maxapplications", str(value)) if measure == APPLICATIONS else (measure, spell(measure, value))
