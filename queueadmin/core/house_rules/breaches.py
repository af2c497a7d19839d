"""Where one config breaks a rule."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from queueadmin.core import paths, units
from queueadmin.core.comparison import CheckedConfig
from queueadmin.core.document import Address, Document, QueueId
from queueadmin.core.house_rules.rule import Rights, Rule, RuleKind, compiled
from queueadmin.core.house_rules.validate import BadRule, bounds, measure_of
from queueadmin.core.parts.acls import Acls
from queueadmin.core.parts.values import InForce, Measure, Unit, ValuesInForce
from queueadmin.core.wording import listing, of_label

Owned = frozenset[QueueId] | None
"""The queues for which owners are named. None where that is unknown, as for a file."""
PLACES = 4
"""Schedulers compute in 32-bit floats, in which 80% is not quite 80%."""


class Fault(NamedTuple):
    """One way in which a queue breaks a rule."""

    queue: QueueId | None
    """None where the change as a whole breaks it."""
    aspect: str
    """Tells it from the queue's other faults, and is the same for the same fault in another config."""
    fact: str
    """Follows the queue's path in a sentence."""
    excess: float = 0
    setting: str | None = None
    line: int | None = None
    certain: bool = True
    """False if the value is unknown, so that the rule may be broken."""


class NotJudged(Exception):
    """The message says why the rule cannot be applied to this config at all."""


def covered(rule: Rule, config: CheckedConfig) -> list[QueueId]:
    document = config.document
    queues = [queue for top in tops(rule, document) for queue in document.subtree(top)[not rule.itself :]]
    return (
        [each for each in queues if config.is_leaf(each)] if rule.leaves_only or rule.kind is RuleKind.OWNER else queues
    )


def creators(rule: Rule, document: Document) -> list[QueueId]:
    """The queues whose templates it covers. What is created in `under` itself is below it too, and may be a leaf."""
    return [queue for top in tops(rule, document) for queue in document.subtree(top)]


def tops(rule: Rule, document: Document) -> list[QueueId]:
    """The queue that `under` names, in each partition that has it."""
    partitions = (each for each in document.queues if not each.path and rule.partition in ("", each.partition))
    return [top for each in partitions if (top := document.child_id(each, rule.under)) in document.queues]


def faults(rule: Rule, config: CheckedConfig, owned: Owned) -> list[Fault]:
    """For a rule that is not about changes. Raises NotJudged."""
    if not tops(rule, config.document):
        raise NotJudged(f"the config has no queue {rule.under}{rule.partition and f' in {rule.partition}'}")
    if rule.kind is RuleKind.BOUND:
        return list(_out_of_bounds(rule, config))
    if rule.kind is RuleKind.NO_OPEN_ACL:
        found = list(_open_templates(rule, config))
        return [*_open_acls(rule, config, covered(rule, config) if found else _some(rule, config)), *found]
    queues = _some(rule, config)
    places = config.document.queues
    if rule.kind is RuleKind.NAME:
        matches = compiled(rule.pattern).fullmatch
        names = ((queue, places[queue].name) for queue in queues)
        return [
            Fault(queue, name, f"has the name “{name}”", line=places[queue].line)
            for queue, name in names
            if not matches(name)
        ]
    if owned is None:
        raise NotJudged("only the server knows the owners")
    return [Fault(each, "", "has no owner", line=places[each].line) for each in queues if not has_owner(each, owned)]


def _some(rule: Rule, config: CheckedConfig) -> list[QueueId]:
    if queues := covered(rule, config):
        return queues
    raise NotJudged(f"there is no queue below {rule.under}. To cover that queue itself, add itself = true")


def has_owner(queue: QueueId, owned: frozenset[QueueId]) -> bool:
    return any(QueueId(queue.partition, path) in owned for path in paths.upwards(queue.path))


def _out_of_bounds(rule: Rule, config: CheckedConfig) -> Iterator[Fault]:
    scheduler = config.scheduler
    part: ValuesInForce[Any] | None = ValuesInForce.of(scheduler)
    measure = measure_of(rule, part) if part else None
    if part is None or measure is None or (rule.label and not measure.by_label):
        what = f"{rule.setting or rule.effective}{' by label' if measure else ''}"
        raise NotJudged(f"{scheduler.title} {scheduler.version} has no {what}")
    try:
        low, high = bounds(rule, measure, part)
    except BadRule as problem:  # It was written for another version.
        raise NotJudged(f"in {scheduler.title} {scheduler.version}, {str(problem).rstrip('.')}") from None
    queues = creators(rule, config.document) if measure.of_template else _some(rule, config)
    values = list(part.values(config.document, config.environment, queues, measure, rule.label))
    if not values:
        raise NotJudged(f"no queue that it covers has {measure.key}{of_label(rule.label)}")
    allowed = {word.lower() for word in rule.allowed} if measure.choices else set(rule.allowed)
    for queue, found in values:
        value = found.value
        if isinstance(value, str):
            if (value.lower() if measure.choices else value) not in allowed:
                yield _fault(queue, measure, found, f"“{value}”", value)
        elif value is None or math.isnan(value):
            yield _fault(queue, measure, found, "unknown", f"unknown {found.origin}")._replace(certain=False)
        elif (value := round(value, PLACES)) > round(high, PLACES):
            yield _fault(queue, measure, found, measure.unit.show(value), "above")._replace(excess=value - high)
        elif value < round(low, PLACES):
            yield _fault(queue, measure, found, measure.unit.show(value), "below")._replace(excess=low - value)


def _fault(queue: QueueId, measure: Measure, found: InForce, shown: str, aspect: str) -> Fault:
    origin = f" ({found.origin})" if found.origin else ""
    if not measure.noun:
        what = f"{measure.key} {shown}"
    else:
        what = f"an {shown} {measure.noun}" if shown in ("unknown", "unlimited") else measure.worded(shown)
    fact = f"has {what}{found.label and f' on {found.label} nodes'}{origin}"
    return Fault(queue, f"{found.label} {found.setting} {aspect}", fact, 0, found.setting, found.line)


def _acl_keys(rule: Rule, config: CheckedConfig) -> dict[Rights, str]:
    acls = Acls.of(config.scheduler)
    if acls is None:
        raise NotJudged(f"{config.scheduler.title} has no ACLs")
    keys = {Rights.SUBMIT: acls.submit_key, Rights.ADMINISTER: acls.admin_key}
    return {right: key for right, key in keys.items() if rule.rights in (right, Rights.BOTH)}


def _open_acls(rule: Rule, config: CheckedConfig, queues: list[QueueId]) -> Iterator[Fault]:
    access, document = config.access(), config.document
    for right, key in _acl_keys(rule, config).items():
        opened = {queue for queue, each in access.items() if getattr(each, right).everyone}
        for queue in (each for each in queues if each in opened):
            top = queue
            while (parent := document.queues[top].parent) and parent in opened:
                top = parent
            written = document.settings.get(Address(*queue, key)) if top == queue else None
            fact = f"lets everyone {right}{f' (inherited from {top.path})' if top != queue else ''}"
            yield Fault(queue, right, fact, 0, key, written.line if written else document.queues[queue].line)


def _open_templates(rule: Rule, config: CheckedConfig) -> Iterator[Fault]:
    """A template's ACL opens the queues that the scheduler creates. With a wildcard, it is written higher up."""
    keys, access, inside = _acl_keys(rule, config), config.access(), {*creators(rule, config.document)}
    above = {top._replace(path=path) for top in tops(rule, config.document) for path in paths.upwards(top.path)}
    for address, setting in config.document.settings.items():
        owner = address.owner
        applies = owner in inside or (owner in above and address.key.startswith("*."))
        for right in (right for right, key in keys.items() if applies and address.key.endswith(f".{key}")):
            is_open = owner in access and getattr(access[owner], right).everyone
            if not is_open and "*" in map(str.strip, str(setting.value).split(" ", 1)):
                fact = f"lets everyone {right} in the queues that are created under it"
                yield Fault(owner, address.key, fact, 0, address.key, setting.line)


def demand(rule: Rule, part: ValuesInForce[Any] | None) -> str:
    """What the rule asks, to follow its name in a sentence."""
    if rule.kind is RuleKind.NO_OPEN_ACL:
        return f"does not let everyone {'submit or administer' if rule.rights is Rights.BOTH else rule.rights}"
    if rule.kind is RuleKind.OWNER:
        return "needs an owner for it, or for a queue above it"
    if rule.kind is RuleKind.NAME:
        return f"needs a name that matches {rule.pattern}"
    if rule.kind is RuleKind.TICKET:
        return f"needs a ticket that matches {rule.pattern} in the reason"
    if rule.kind is RuleKind.MAX_LOSS:
        return f"lets one change take at most {_shown(rule.max or 0, Unit.PERCENT)} of its guarantee"
    if rule.kind is RuleKind.WAITS:
        ignored = f", unless they grow by {units.duration(rule.ignore_seconds)} or less" if rule.ignore_seconds else ""
        return f"does not let waits become {_shown(rule.max or 0, Unit.NUMBER)} times as long{ignored}"
    measure = measure_of(rule, part) if part else None
    where = " on every label" if rule.label == "*" else rule.label and f" on label {rule.label}"
    name = f"{rule.setting or rule.effective}{where}"
    if rule.allowed:
        return f"allows only {listing(rule.allowed)} for {name}"
    unit = measure.unit if measure else Unit.NUMBER
    sides = {"at least": rule.min, "at most": rule.max}
    shown = " and ".join(f"{side} {_shown(bound, unit)}" for side, bound in sides.items() if bound is not None)
    return f"needs {measure.worded(shown)}{where}" if measure and measure.noun else f"needs {name} to be {shown}"


def _shown(bound: float | str, unit: Unit) -> str:
    """As it was written, if that was with a unit."""
    try:
        return unit.show(float(bound))
    except ValueError:
        return str(bound)
