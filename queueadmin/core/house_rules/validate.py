"""From what a person wrote, in a file, a form or the API, to rules. Anything unknown or without effect is refused."""

import math
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, date, datetime, time, timedelta
from difflib import get_close_matches
from typing import Any, TypeVar
from unicodedata import category

import msgspec

from queueadmin.core.document import BadEdit
from queueadmin.core.house_rules.rule import (
    ROOT,
    TICKET,
    Rights,
    Rule,
    RuleAction,
    RuleException,
    RuleKind,
    compiled,
    given,
)
from queueadmin.core.parts.values import Measure, Unit, ValuesInForce
from queueadmin.core.rebalance import read_amount

S = TypeVar("S", Rule, RuleException)

MAX_RULES = 100
MAX_EXCEPTIONS = 1000
MAX_TEXT = 300
MAX_ITEMS = 50
MAX_APPROVALS = 5

_COVERING = ("itself", "leaves_only")
KEYS_OF = {
    RuleKind.BOUND: (*_COVERING, "setting", "effective", "label", "min", "max", "allowed"),
    RuleKind.NO_OPEN_ACL: (*_COVERING, "rights"),
    RuleKind.OWNER: ("itself",),
    RuleKind.NAME: (*_COVERING, "pattern"),
    RuleKind.TICKET: ("pattern",),
    RuleKind.MAX_LOSS: (*_COVERING, "max"),
    RuleKind.WAITS: ("max", "ignore_seconds"),
}
APPROVAL_KEYS = ("approvals", "approvers", "approver_groups")
COMMON_KEYS = ("name", "kind", "under", "partition", "action", "advice", "enabled", *APPROVAL_KEYS)
_EXPECTED = {
    "kind": f"one of {', '.join(RuleKind)}",
    "action": f"one of {', '.join(RuleAction)}",
    "rights": f"one of {', '.join(Rights)}",
    "expires": "a date or a time, such as 2026-01-31 or 2026-01-31T22:00:00Z",
    **dict.fromkeys(("min", "max"), 'a number, or an amount in quotes such as "500 GB"'),
    **dict.fromkeys(("approvals", "change", "ignore_seconds"), "a whole number"),
    **dict.fromkeys((*_COVERING, "enabled"), "true or false, without quotes"),
    **dict.fromkeys(("allowed", "approvers", "approver_groups"), 'a list, such as ["a", "b"]'),
}


class BadRule(Exception):
    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


def hint(word: str, known: Iterable[str]) -> str:
    folded = {each.lower(): each for each in known}
    return "".join(f" Did you mean {folded[each]}?" for each in get_close_matches(word[:MAX_TEXT].lower(), folded, 1))


def read_rule(table: Mapping[str, Any], schedulers: Sequence[ValuesInForce[Any]]) -> Rule:
    """A bound must suit one of these schedulers. Raises BadRule."""
    if isinstance(allowed := table.get("allowed"), list):
        table = {**table, "allowed": [str(each).lower() if isinstance(each, bool) else each for each in allowed]}
    rule = _converted({"under": ROOT, **table}, Rule)
    for key in given(rule):
        if key not in (*COMMON_KEYS, *KEYS_OF[rule.kind]):
            kinds = " or ".join(kind for kind, keys in KEYS_OF.items() if key in keys)
            raise BadRule(key, f"{key} has no effect in a rule of the kind {rule.kind}. It is for the kind {kinds}.")
        if key in APPROVAL_KEYS and rule.action is not RuleAction.APPROVE:
            raise BadRule(key, f"{key} has no effect unless the action is approve.")
    if rule.under.partition(".")[0] != ROOT or not all(rule.under.split(".")) or "*" in rule.under:
        raise BadRule("under", f"“{rule.under}” is not a full path. Write one such as root or root.etl.")
    if not 1 <= rule.approvals <= MAX_APPROVALS:
        raise BadRule("approvals", f"A rule can ask for 1 to {MAX_APPROVALS} more approvals.")
    if rule.approvers and not rule.approver_groups and len(set(rule.approvers)) < rule.approvals:
        raise BadRule("approvers", f"Name at least {rule.approvals} approvers, or ask for fewer approvals.")
    if rule.kind is RuleKind.BOUND:
        _check_bound(rule, schedulers)
    elif rule.kind is RuleKind.MAX_LOSS:
        loss_bound(rule)
    elif rule.kind is RuleKind.WAITS:
        wait_factor(rule)
    elif rule.kind in (RuleKind.NAME, RuleKind.TICKET):
        rule = msgspec.structs.replace(rule, pattern=rule.pattern or (TICKET if rule.kind is RuleKind.TICKET else ""))
        _check_pattern(rule)
    return rule


def read_exception(table: Mapping[str, Any], rules: Sequence[Rule]) -> RuleException:
    """A date means the end of that day, and a time without an offset is in UTC. Raises BadRule."""
    if type(day := table.get("expires")) is date:
        table = {**table, "expires": datetime.combine(min(day, date(9000, 1, 1)), time()) + timedelta(days=1)}
    found = _converted(table, RuleException)
    rule = next((each for each in rules if each.name == found.rule), None)
    if rule is None:
        raise BadRule("rule", f"There is no rule “{found.rule}”.{hint(found.rule, (each.name for each in rules))}")
    if found.queue and (rule.kind is RuleKind.TICKET or found.queue.partition(".")[0] != ROOT):
        why = (
            "This rule is about a change, not a queue" if rule.kind is RuleKind.TICKET else "Give the queue's full path"
        )
        raise BadRule("queue", f"The exception cannot be for “{found.queue}”. {why}.")
    if not 2000 <= found.expires.year <= 9000:
        raise BadRule("expires", f"expires must be {_EXPECTED['expires']}.")
    expires = found.expires.astimezone(UTC) if found.expires.tzinfo else found.expires.replace(tzinfo=UTC)
    return msgspec.structs.replace(found, expires=expires)


def _converted(table: Mapping[str, Any], shape: type[S]) -> S:
    fields, values = {field.name: field for field in msgspec.structs.fields(shape)}, {}
    for key, value in table.items():
        if key not in fields:
            advice = hint(key, fields) or f" The keys are {', '.join(fields)}."
            raise BadRule(key, f"There is no key “{key[:MAX_TEXT]}”.{advice}")
        try:
            values[key] = _plain(key, msgspec.convert(value, fields[key].type))
        except msgspec.ValidationError:
            raise BadRule(key, f"{key} must be {_EXPECTED.get(key, 'text in quotes')}.") from None
    for name, field in fields.items():
        if field.required and not values.get(name):
            raise BadRule(name, f"{name} is missing or empty.")
    return shape(**values)


def _plain(key: str, value: Any) -> Any:
    if isinstance(value, tuple):
        if len(value) > MAX_ITEMS:
            raise BadRule(key, f"{key} has more than {MAX_ITEMS} items.")
        return tuple(_plain(key, each) for each in value)
    if type(value) is str:
        text = value if key == "pattern" else " ".join(value.split())
        if len(text) > MAX_TEXT or any(category(each) in ("Cc", "Cs") for each in text):
            raise BadRule(key, f"{key} must be plain text of at most {MAX_TEXT} characters.")
        return text
    if isinstance(value, int | float) and not abs(value) < 2**63:
        raise BadRule(key, f"{key} must be an ordinary number. For no bound, leave it out.")
    return value


def _check_pattern(rule: Rule) -> None:
    if not rule.pattern:
        raise BadRule("pattern", "Give the pattern that names must match, such as [a-z][a-z0-9_-]*.")
    try:
        expression = compiled(rule.pattern)
    except ValueError as cause:
        raise BadRule("pattern", f"The pattern is not a regular expression that RE2 reads: {cause}.") from None
    if rule.kind is RuleKind.TICKET and expression.search(""):
        raise BadRule("pattern", "The pattern matches an empty reason, so every change would pass.")


def measure_of(rule: Rule, scheduler: ValuesInForce[Any]) -> Measure | None:
    if rule.setting:
        return scheduler.setting(rule.setting)
    return next((each for each in scheduler.effective if each.key == rule.effective), None)


def _check_bound(rule: Rule, schedulers: Sequence[ValuesInForce[Any]]) -> None:
    if bool(rule.setting) == bool(rule.effective):
        raise BadRule("setting", "Give either a setting or an effective value, or give the rule another kind.")
    for scheduler in schedulers:
        if measure := measure_of(rule, scheduler):
            bounds(rule, measure, scheduler)
            return
    if rule.effective:
        known = dict.fromkeys(each.key for scheduler in schedulers for each in scheduler.effective)
        raise BadRule("effective", f"There is no effective value “{rule.effective}”. Choose from {', '.join(known)}.")
    if any(spec.key == rule.setting for each in schedulers for spec in each.scheduler.catalogue()):
        why = "it is not a single value of a queue. For an ACL, use the kind no-open-acl"
        raise BadRule("setting", f"A rule cannot put a bound on {rule.setting}: {why}.")
    keys = (each.key for scheduler in schedulers for each in scheduler.settings())
    raise BadRule("setting", f"A queue has no setting “{rule.setting}”.{hint(rule.setting, keys)}")


def bounds(rule: Rule, measure: Measure, scheduler: ValuesInForce[Any]) -> tuple[float, float]:
    """The lowest and the highest value that the rule allows, in the measure's unit. Raises BadRule."""
    if rule.label and not measure.by_label:
        raise BadRule("label", f"{measure.key} does not differ by node label. Leave the label out.")
    if measure.unit is Unit.WORD:
        choices = f" Its values are {', '.join(measure.choices)}." if measure.choices else ""
        if not rule.allowed or rule.min is not None or rule.max is not None:
            raise BadRule("allowed", f"{measure.key} is not a number. List the allowed values instead.{choices}")
        for word in rule.allowed if measure.choices else ():
            if word.lower() not in map(str.lower, measure.choices):
                raise BadRule("allowed", f"{measure.key} is never “{word}”.{choices}")
        return -math.inf, math.inf
    if rule.allowed or (rule.min is None and rule.max is None):
        raise BadRule("allowed", f"{measure.key} is a number. Give min, max or both, and no list of allowed values.")
    found = {"min": -math.inf, "max": math.inf}
    for key in (key for key in found if getattr(rule, key) is not None):
        try:
            found[key] = scheduler.bound(measure, getattr(rule, key))
        except BadEdit as problem:
            raise BadRule(key, str(problem)) from None
        if measure.whole and not 0 <= found[key] <= measure.whole:
            raise BadRule(key, f"{measure.key} is between 0 and {measure.whole}, so {key} must be too.")
    if found["min"] > found["max"]:
        raise BadRule("min", "min is above max, so no value could pass.")
    return found["min"], found["max"]


def wait_factor(rule: Rule) -> float:
    """Raises BadRule."""
    if not isinstance(rule.max, int | float) or rule.max <= 1:
        raise BadRule("max", "max must be a plain number above 1. With 2, waits must not double.")
    if rule.ignore_seconds < 0:
        raise BadRule("ignore_seconds", "ignore_seconds must be 0 or more.")
    return rule.max


def loss_bound(rule: Rule) -> tuple[float, Unit]:
    """Raises BadRule."""
    units = {"": Unit.PERCENT, "%": Unit.PERCENT, "bytes": Unit.BYTES, "cores": Unit.CORES}
    try:
        number, unit = read_amount(str(rule.max))
    except BadEdit:
        unit = "unreadable"
    if unit not in units or (units[unit] is Unit.PERCENT and number >= 100):
        raise BadRule("max", "max must be a percentage below 100, or an amount such as “500 GB” or “40 cores”.")
    return float(number), units[unit]
