"""What the rules say about a config or a change: which breaches are new, which are excepted, and which block."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from queueadmin.core import paths
from queueadmin.core.comparison import CheckedConfig, ConfigComparison
from queueadmin.core.document import Document, QueueId
from queueadmin.core.findings import Finding, Severity
from queueadmin.core.house_rules.breaches import Fault, NotJudged, Owned, demand, faults, has_owner, tops
from queueadmin.core.house_rules.losses import losses
from queueadmin.core.house_rules.rule import (
    ABOUT_CHANGES,
    ROOT,
    Rule,
    RuleAction,
    RuleException,
    RuleKind,
    RuleSet,
    compiled,
)
from queueadmin.core.house_rules.waits import Waits, longer_waits
from queueadmin.core.parts.values import ValuesInForce
from queueadmin.core.renames import renames

HOUSE_RULE = "house-rule"
EXCEPTED = "house-rule-excepted"
NOT_JUDGED = "house-rule-not-judged"
NEEDS_REPLAY = "it needs a replay, which `queueadmin replay --rules` makes"


@dataclass(frozen=True)
class Breach:
    """All the ways in which one queue, or a change as a whole, breaks one rule."""

    rule: Rule
    faults: tuple[Fault, ...]
    demand: str
    old: bool = False
    """Whether it was there before the change, and is no worse."""
    exception: RuleException | None = None

    @property
    def queue(self) -> QueueId | None:
        return self.faults[0].queue

    @property
    def certain(self) -> bool:
        return any(fault.certain for fault in self.faults)

    @property
    def lacks_value(self) -> bool:
        """Is it unknown only for want of a value, such as one that depends on the nodes?"""
        return not self.certain and self.rule.kind is not RuleKind.WAITS

    @property
    def counts(self) -> bool:
        return not self.old and self.exception is None

    @property
    def blocks(self) -> bool:
        return self.counts and self.rule.action is RuleAction.BLOCK

    @property
    def fact(self) -> str:
        return f"{self.queue or 'The change'} {', and '.join(fault.fact for fault in self.faults)}"

    @property
    def finding(self) -> Finding:
        rule, first = self.rule, self.faults[0]
        sentences = [self.fact, f"The house rule “{rule.name}” {self.demand}"]
        if self.lacks_value:
            sentences.append("That cannot be checked while the value is unknown, as when there are no nodes")
        elif not self.certain:
            sentences.append("Without a figure, the rule counts as broken")
        if self.exception:
            until = f"{self.exception.expires:%Y-%m-%d %H:%M} UTC"
            sentences.append(f"An exception allows this until {until}: {self.exception.reason}")
        elif self.old:
            sentences.append("It was so before this change")
        elif rule.action is RuleAction.APPROVE:
            sentences.append(f"Such a change {rule.consequence[0].lower()}{rule.consequence[1:]}")
        if rule.advice and self.counts:
            sentences.append(rule.advice)
        partition, path = self.queue or ("", None)
        return Finding(
            Severity.ERROR if self.blocks else Severity.WARNING,
            EXCEPTED if self.exception else HOUSE_RULE,
            " ".join(each if each.endswith(".") else f"{each}." for each in sentences),
            path,
            first.setting,
            first.line,
            partition,
            facts=(rule.name,),
        )


@dataclass(frozen=True)
class Judgement:
    breaches: tuple[Breach, ...] = ()
    not_judged: Mapping[str, str] = field(default_factory=dict)
    """By a rule's name: why it could not be applied."""
    awaiting: tuple[Rule, ...] = ()
    """The rules that could hold the change up, and whose replay is still to come."""

    @cached_property
    def new(self) -> list[Breach]:
        """What the change brings or makes worse, whether or not an exception allows it. Blocking ones come first."""
        return sorted((each for each in self.breaches if not each.old), key=lambda each: not each.blocks)

    @property
    def blocking(self) -> list[Breach]:
        return [each for each in self.new if each.blocks]

    @property
    def asking(self) -> list[Rule]:
        """The rules that ask for further approvals."""
        broken = (each.rule for each in self.new if each.counts and each.rule.action is RuleAction.APPROVE)
        return list(dict.fromkeys(broken))


class Proposal(NamedTuple):
    """What the server knows of a change besides its two configs."""

    number: int | None = None
    reason: str | None = None
    """None while it is not given yet."""
    reversal: bool = False
    """Whether it only takes back what an approved change gave. The rules about changes then do not apply."""
    waits: Waits | None = None
    """None where no replay is made."""


def judge_config(rules: RuleSet, config: CheckedConfig, at: datetime, owned: Owned = None) -> Judgement:
    found, skipped = _faults(rules.enabled, config, owned)
    skipped = skipped | {rule.name: "it is about a change" for rule in rules.enabled if rule.kind in ABOUT_CHANGES}
    breaches = (each for rule, own in found.items() for each in _breaches(rule, own, config))
    return Judgement(_with_exceptions(breaches, rules, None, at), skipped)


def judge_change(
    rules: RuleSet, comparison: ConfigComparison, at: datetime, owned: Owned = None, proposal: Proposal | None = None
) -> Judgement:
    """The slow part is kept with the new document, so it is quick to ask again, also for another time."""
    if not rules.enabled:
        return Judgement()
    proposal, new = proposal or Proposal(), comparison.new
    found, skipped = new.document.derived(_compared, rules.enabled, comparison, owned)
    breaches, skipped = list(found), dict(skipped)
    for rule in (each for each in rules.enabled if each.kind is RuleKind.TICKET):
        if proposal.reason is None:
            skipped[rule.name] = "it is about the reason with which a change is submitted"
        elif _concerns(rule, comparison) and not compiled(rule.pattern).search(proposal.reason):
            breaches += _breaches(rule, [Fault(None, "", "names no ticket")], new)
    for rule in (each for each in rules.enabled if each.kind is RuleKind.WAITS):
        if proposal.waits is None:
            skipped[rule.name] = NEEDS_REPLAY
        elif under := tops(rule, comparison.old.document):
            breaches += _breaches(rule, longer_waits(rule, proposal.waits, under), new)
        else:
            skipped[rule.name] = f"the config has no queue {rule.under}"
    kept = (each for each in breaches if not (proposal.reversal and each.rule.kind in ABOUT_CHANGES))
    judged = _with_exceptions(kept, rules, proposal.number, at)
    if not (proposal.waits and proposal.waits.awaited):
        return Judgement(judged, skipped)
    early = [each for each in judged if each.rule.kind is RuleKind.WAITS and each.queue is None]
    awaiting = (each.rule for each in early if each.counts and each.rule.action is not RuleAction.WARN)
    return Judgement(tuple(each for each in judged if each not in early), skipped, tuple(awaiting))


def _concerns(rule: Rule, comparison: ConfigComparison) -> bool:
    if rule.under == ROOT and not rule.partition:
        return True
    under = {*tops(rule, comparison.old.document), *tops(rule, comparison.new.document)}
    changed = {each.queue for each in comparison.edited} | {each.queue for each in comparison.shares}
    return any(q.partition == top.partition and paths.is_within(q.path, top.path) for top in under for q in changed)


Found = tuple[dict[Rule, list[Fault]], dict[str, str]]


def _faults(rules: tuple[Rule, ...], config: CheckedConfig, owned: Owned) -> Found:
    return config.document.derived(_all_faults, rules, config, owned)


def _all_faults(_: Document, rules: tuple[Rule, ...], config: CheckedConfig, owned: Owned) -> Found:
    found, skipped = {}, {}
    for rule in (each for each in rules if each.kind not in ABOUT_CHANGES):
        try:
            found[rule] = faults(rule, config, owned)
        except NotJudged as why:
            skipped[rule.name] = str(why)
    return found, skipped


def _compared(
    _: Document, rules: tuple[Rule, ...], comparison: ConfigComparison, owned: Owned
) -> tuple[list[Breach], dict[str, str]]:
    old, new = comparison.old, comparison.new
    moved = renames(old.document, new.document)
    before = _faults(rules, old, owned)[0]
    if owned:  # Owners follow a queue that is renamed or moved.
        owned = owned | {to for queue, to in moved.items() if has_owner(queue, owned)}
    after, skipped = _faults(rules, new, owned)
    breaches: list[Breach] = []
    for rule, own in after.items():
        had = {(moved.get(f.queue, f.queue), f.aspect): f.excess for f in before.get(rule, ()) if f.queue}
        worse = [each for each in own if not each.queue or each.excess > had.get((each.queue, each.aspect), -1)]
        named = {each.queue for each in worse}
        breaches += _breaches(rule, worse, new)
        breaches += _breaches(rule, [each for each in own if each.queue not in named], new, old=True)
    for rule in (each for each in rules if each.kind is RuleKind.MAX_LOSS):
        breaches += _breaches(rule, losses(rule, comparison, moved), new)
        if not tops(rule, old.document):
            skipped = skipped | {rule.name: f"the config has no queue {rule.under}"}
    return [*breaches, *_left_behind(rules, comparison, moved)], skipped


def _left_behind(
    rules: tuple[Rule, ...], comparison: ConfigComparison, moved: Mapping[QueueId, QueueId]
) -> Iterator[Breach]:
    """A rule whose own queue is renamed would cover nothing, unless the new path has a rule of the same kind."""
    after = comparison.new.document
    stated = {(rule.kind, rule.setting, rule.effective, top) for rule in rules for top in tops(rule, after)}
    for rule in rules:
        for top in (each for each in tops(rule, comparison.old.document) if each in moved):
            new = moved[top]
            if (rule.kind, rule.setting, rule.effective, new) not in stated:
                fault = Fault(top, "", f"becomes {new.path}", line=after.queues[new].line)
                yield Breach(rule, (fault,), "would no longer cover it. First add that rule for the new path")


def _breaches(rule: Rule, found: Iterable[Fault], config: CheckedConfig, *, old: bool = False) -> Iterator[Breach]:
    by_queue: dict[QueueId | None, list[Fault]] = {}
    for fault in found:
        by_queue.setdefault(fault.queue, []).append(fault)
    part: ValuesInForce[Any] | None = ValuesInForce.of(config.scheduler)
    asked = demand(rule, part) if by_queue else ""
    return (Breach(rule, tuple(own), asked, old) for own in by_queue.values())


def _with_exceptions(
    breaches: Iterable[Breach], rules: RuleSet, change: int | None, at: datetime
) -> tuple[Breach, ...]:
    by_place: dict[tuple[str, str], list[RuleException]] = {}
    for each in rules.exceptions:
        by_place.setdefault((each.rule, each.queue), []).append(each)

    def excepted(breach: Breach) -> Breach:
        path = breach.queue.path if breach.queue else ""
        places = ("", path, *(f"{above}.*" for above in paths.upwards(path)))
        granted = (each for place in places for each in by_place.get((breach.rule.name, place), ()))
        queue = breach.queue or QueueId(breach.rule.partition, "")
        found = next((each for each in granted if each.covers(queue, change, at)), None)
        return replace(breach, exception=found) if found else breach

    return tuple(map(excepted, breaches) if by_place else breaches)
