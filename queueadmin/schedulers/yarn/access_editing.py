"""The places in which the Capacity Scheduler names users and groups."""

import json
import re
from collections.abc import Iterator

from queueadmin.core.document import Address, BadEdit, Put
from queueadmin.core.parts.access_editing import AccessEditing, Kept
from queueadmin.core.parts.acls import Principals
from queueadmin.core.snapshot import Environment
from queueadmin.schedulers.yarn import acl
from queueadmin.schedulers.yarn.document import PREFIX, ROOT, YarnDocument
from queueadmin.schedulers.yarn.placement.editing import JSON, LEGACY
from queueadmin.schedulers.yarn.placement.permissions import ADMINS
from queueadmin.schedulers.yarn.placement.rules import JSON_FILE
from queueadmin.schedulers.yarn.text.keys import name_of

_ACLS = (*acl.KEYS, "acl_submit_reservations", "acl_list_reservations", "acl_administer_reservations")
_PRIORITY_ENTRY = re.compile(r"\[[^\]]+\]\s*")
_FIRST_LIST = re.compile(r"(?i)(?<=[\[ ])(?:user|group)=([^ \]]+)")


class YarnAccessEditing(AccessEditing[YarnDocument]):
    nobody = acl.NOBODY
    """An empty value counts as unset, which on root and for reservations means everyone."""

    def parse(self, text: str) -> Principals:
        return acl.parse(text)

    def listed(self, document: YarnDocument, address: Address) -> Principals:
        default = acl.EVERYONE if address.owner == ROOT else acl.NOBODY
        return acl.parse(document.get(f"{address.queue}.{address.key}") or default)

    def without_user(self, document: YarnDocument, environment: Environment, user: str) -> Iterator[Put | Kept]:
        for at, (value, _) in document.settings.items():
            try:
                if isinstance(value, tuple):
                    yield from _rules_without(at, value, user)
                elif name_of(at).startswith(PREFIX):
                    yield from self._setting_without(document, at, value, user)
            except BadEdit as cause:
                yield Kept(at, str(cause))
        if file := document.get(JSON_FILE):
            yield Kept(Address("", "", JSON_FILE), f"The rules in {file} cannot be read from here. Check that file.")
        if user in acl.parse((environment.site or {}).get(ADMINS) or "").users:
            yield Kept(None, f"{ADMINS} in yarn-site.xml names them. Remove them there.")

    def _setting_without(self, document: YarnDocument, at: Address, text: str, user: str) -> Iterator[Put]:
        """Templates and queues that are not listed have the same endings as a queue's own settings."""
        key, last = name_of(at).removeprefix(PREFIX), at.key.rpartition(".")[2]
        if last in _ACLS:
            if user in acl.parse(document.get(key) or "").users or user in acl.items(text.partition(" ")[0]):
                yield Put(at, self.without_names(text, Principals(frozenset({user}))))
        elif last == acl.MAX_PRIORITY:
            if (new := _PRIORITY_ENTRY.sub(lambda entry: _entry_without(entry[0], user), text)) != text:
                if not _PRIORITY_ENTRY.search(new):
                    raise BadEdit("Theirs is the only entry. With none, everyone could use every priority.")
                yield Put(at, new.strip())
        elif key.endswith(f".user-settings.{user}.weight") or key == f"user.{user}.max-parallel-apps":
            if re.fullmatch(r"\s*0+(\.0*)?\s*", text):
                raise BadEdit("It is 0, which holds their applications back. Removing it would let them run.")
            yield Put(at, None)


def _entry_without(entry: str, user: str) -> str:
    """Hadoop takes an entry's first list for users and its second for groups, whatever they are called."""
    lists = list(_FIRST_LIST.finditer(entry))
    users = lists[0][1].split(",") if lists else []
    if user not in users:
        return entry
    rest = ",".join(name for name in users if name and name != user)
    if rest == acl.EVERYONE or (not rest and lists[1:]):
        raise BadEdit(f"Without the name, YARN would read the rest of {entry.strip()} differently. Edit it by hand.")
    return entry[: lists[0].start(1)] + rest + entry[lists[0].end(1) :] if rest else ""


def _rules_without(at: Address, rules: tuple[str, ...], user: str) -> Iterator[Put | Kept]:
    kept = []
    for rule in rules:
        if at == LEGACY and [part.strip() for part in rule.split(":")[:2]] == ["u", user]:
            continue
        fields = json.loads(rule) if at == JSON else None
        if isinstance(fields, dict) and (fields.get("type"), str(fields.get("matches"))) == ("user", user):
            if fields.get("policy") != "reject":
                continue
            yield Kept(at, "A rule rejects their applications. Removing it would let them in.")
        kept.append(rule)
    if len(kept) < len(rules):
        yield Put(at, tuple(kept))
