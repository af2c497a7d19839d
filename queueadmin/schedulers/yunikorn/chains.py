"""Placement rules as YuniKorn builds them: each with its chain of parent rules, and its filter."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from queueadmin.schedulers.yunikorn.config import ROOT, Plain

QUEUE_NAME = re.compile(r"[a-zA-Z0-9_:#/@-]{1,64}")
NAMES = {
    "users": re.compile(r"[_a-zA-Z][a-zA-Z0-9:#/_.@-]*\$?"),
    "groups": re.compile(r"[_a-zA-Z][a-zA-Z0-9:_.-]*"),
}
"""The names that limits and filters take."""
RULE_NAMES = ("provided", "user", "tag", "fixed")
TEST_RULE = "test"
"""The core's own tests use this rule, and a config may name it."""

_SPECIAL = re.compile(r"[\^$*+?()\[{}|]")
_ESCAPE = re.compile(r"\\Q.*?(?:\\E|\Z)|\\.", re.DOTALL)


class TooLarge(Exception):
    """RE2 has no room for a pattern that Go might compile."""


def chain(rule: Plain) -> Iterator[Plain]:
    """The rule, then its parent rule, and so on."""
    yield rule
    while "parent" in rule:
        rule = rule["parent"]
        yield rule


def kind(rule: Plain) -> str:
    return str(rule.get("name", "")).lower()


def pattern_in(entries: list[str]) -> str | None:
    """A list of one entry with a special character is a regular expression."""
    return entries[0] if len(entries) == 1 and _SPECIAL.search(entries[0]) else None


@lru_cache(maxsize=256)
def compiled(pattern: str) -> Any:
    """The pattern as Go's regexp package reads it, or None if that refuses it. Raises TooLarge."""
    # Imported here because it is slow to load, and few configs have a pattern.
    import re2

    if r"\C" in _ESCAPE.findall(pattern):
        return None
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        if "too large" in str(error):
            raise TooLarge from None
        return None


def _matches(entries: list[str], key: str, names: Iterable[str]) -> bool:
    if (pattern := pattern_in(entries)) is not None:
        expression = compiled(pattern)
        return bool(expression) and any(expression.search(name.encode(errors="replace").decode()) for name in names)
    return any(name in entries and NAMES[key].fullmatch(name) for name in names)


def passes_filter(rule: Plain, user: str, groups: Iterable[str]) -> bool:
    given = rule.get("filter", {})
    users, listed_groups = given.get("users", []), given.get("groups", [])
    matched = (
        not (users or listed_groups) or _matches(users, "users", [user]) or _matches(listed_groups, "groups", groups)
    )
    return not matched if given.get("type") == "deny" else matched


def build_failure(rule: Plain) -> str | None:
    """Why the scheduler cannot build a rule that its validation passes."""
    for link in chain(rule):
        name, value = kind(link), link.get("value", "").lower()
        if name not in (*RULE_NAMES, TEST_RULE):
            return f"is named “{link.get('name')}”, but the rules are {', '.join(RULE_NAMES)}"
        if name in ("tag", "fixed") and not value:
            return f"is a {name} rule with no value"
        if name == "fixed" and not all(map(QUEUE_NAME.fullmatch, value.split("."))):
            return f"names “{value}”, which is not a valid queue name"
        if name == "fixed" and value.startswith(ROOT) and "parent" in link:
            return f"has a parent rule, though “{value}” starts with root and so is a full path"
    return None
