"""The places in which YuniKorn names users and groups."""

from collections.abc import Iterator

from queueadmin.core.document import Address, BadEdit, Put
from queueadmin.core.parts.access_editing import AccessEditing, Kept
from queueadmin.core.parts.acls import Principals
from queueadmin.core.snapshot import Environment
from queueadmin.schedulers.yunikorn import acl
from queueadmin.schedulers.yunikorn.config import Plain
from queueadmin.schedulers.yunikorn.document import YuniKornDocument
from queueadmin.schedulers.yunikorn.guided import RULES
from queueadmin.schedulers.yunikorn.items import item_data, item_text
from queueadmin.schedulers.yunikorn.placement_rules import chain, passes_filter, pattern_in
from queueadmin.schedulers.yunikorn.schema import LIMIT, RULE


class YuniKornAccessEditing(AccessEditing[YuniKornDocument]):
    nobody = None

    def parse(self, text: str) -> Principals:
        return acl.parse(text).allowed

    def listed(self, document: YuniKornDocument, address: Address) -> Principals:
        return self.parse(str(document.value(address) or ""))

    def without_user(self, document: YuniKornDocument, environment: Environment, user: str) -> Iterator[Put | Kept]:
        for at, (value, _) in document.settings.items():
            if isinstance(value, tuple) and at.key == RULES:
                yield from _rules_without(at, value, user)
            elif isinstance(value, tuple) and at.key == "limits":
                if (limits := tuple(filter(None, (_limit_without(text, user) for text in value)))) != value:
                    yield Put(at, limits or None)
            elif isinstance(value, str) and at.key in acl.KEYS and user in value.partition(" ")[0].split(","):
                try:
                    yield Put(at, self.without_names(value, Principals(frozenset({user}))))
                except BadEdit as cause:
                    yield Kept(at, str(cause))


def _limit_without(text: str, user: str) -> str | None:
    limit = item_data(text, LIMIT) if user in text else None
    if limit is None or user not in limit.get("users", ()):
        return text
    return item_text(limit, LIMIT) if _take_out(limit, user) else None


def _take_out(lists: Plain, user: str) -> bool:
    """Returns whether a user or a group is left."""
    lists["users"] = [name for name in lists["users"] if name != user]
    if not lists["users"]:
        del lists["users"]
    return bool(lists.get("users") or lists.get("groups"))


def _rules_without(at: Address, texts: tuple[str, ...], user: str) -> Iterator[Put | Kept]:
    rules = []
    for number, text in enumerate(texts, 1):
        try:
            rules.append(_rule_without(text, user))
        except BadEdit as cause:
            rules.append(text)
            yield Kept(at, f"Rule {number} stays. {cause}")
    if texts and not any(rules):
        yield Kept(at, "Every rule is for them alone. With no rules, everyone could ask for any queue by name.")
    elif tuple(rules) != texts:
        yield Put(at, tuple(filter(None, rules)))


def _rule_without(text: str, user: str) -> str | None:
    """An empty filter matches everyone, so a rule that was for this user alone goes. Raises BadEdit."""
    rule, edited = item_data(text, RULE), False
    for link in chain(rule or {}):
        given = link.get("filter", {})
        users = given.get("users", [])
        if pattern_in(users) is not None:
            if passes_filter({"filter": {"users": users}}, user, ()):
                raise BadEdit(f"Its filter has the pattern {users[0]}, which matches them.")
        elif user in users:
            if given.get("type") == "deny":
                raise BadEdit("Its filter denies them. Without the name, they could use the rule.")
            if not _take_out(given, user):
                return None
            if (pattern := pattern_in(given.get("users", []))) is not None:
                raise BadEdit(f"Alone in the filter, {pattern} would be read as a pattern, and could match others.")
            edited = True
    return item_text(rule, RULE) if edited else text
