"""Adding mapping rules, and pointing them at other queues."""

import json
from collections.abc import Callable
from typing import Any

from queueadmin.core.document import Address, BadEdit, Edit, Put, QueueId
from queueadmin.core.scheduler import Principals
from queueadmin.schedulers.yarn.document import YarnDocument
from queueadmin.schedulers.yarn.placement.rules import FORMAT, JSON_RULES, MAPPINGS, USER

LEGACY, JSON = Address("", "", MAPPINGS), Address("", "", JSON_RULES)
_TARGET_FIELDS = ("customPlacement", "value", "parentQueue")

Redirect = Callable[[str], str | None]


def route(document: YarnDocument, who: Principals, queue: QueueId, *, json_known: bool) -> list[Edit]:
    """The first match wins, so these go after the rules for single users and before all others."""
    wanted = [*(("user", name) for name in sorted(who.users)), *(("group", name) for name in sorted(who.groups))]
    if bad := [name for _, name in wanted if name == "*" or {":", "%"} & set(name)]:
        raise BadEdit(f"A mapping rule cannot name “{bad[0]}”. Add the queue without a placement rule.")
    in_json = json_known and document.get(FORMAT) == "json"
    address, subject = (JSON, _json_subject) if in_json else (LEGACY, _legacy_subject)
    kept = [rule for rule in _items(document, address) if subject(rule) not in wanted]
    single = (subject(rule)[0] == "user" and subject(rule)[1] not in (USER, "*") for rule in kept)
    at = next((position for position, narrow in enumerate(single) if not narrow), len(kept))
    added = [
        json.dumps({"type": kind, "matches": name, "policy": "custom", "customPlacement": queue.path})
        if in_json
        else f"{kind[0]}:{name}:{queue.path}"
        for kind, name in wanted
    ]
    return [Put(address, (*kept[:at], *added, *kept[at:]))]


def retarget(document: YarnDocument, old: QueueId, new: QueueId | None) -> list[Edit]:
    redirect = _redirection(document, old, new)
    edits: list[Edit] = []
    for address, rewrite in ((LEGACY, _legacy_rewritten), (JSON, _json_rewritten)):
        rules = document.value(address)
        if isinstance(rules, tuple):
            changed = tuple(filter(None, (rewrite(rule, redirect) for rule in rules)))
            edits += [Put(address, changed)] if changed != rules else []
    return edits


def _redirection(document: YarnDocument, old: QueueId, new: QueueId | None) -> Redirect:
    """A target may start with a full path or with a queue's short name, and go on with variables."""
    gone = {document.queues[queue].name: queue.path for queue in document.subtree(old)}
    staying = {
        place.name
        for queue, place in document.queues.items()
        if not any(top and f"{queue.path}.".startswith(f"{top.path}.") for top in (old, new))
    }

    def redirect(target: str) -> str | None:
        first, dot, rest = target.partition(".")
        path = f"{gone[first]}{dot}{rest}" if first in gone and first not in staying else target
        if not f"{path}.".startswith(f"{old.path}."):
            return target
        if new is None:
            return None
        moved = new.path + path.removeprefix(old.path)
        fixed, variable, _ = moved.partition(".%")
        place = document.queues.get(QueueId("", fixed))
        creates = any(at.owner.path == fixed and at.key.startswith("auto-") for at in document.settings)
        return moved if place and (not variable or place.children or creates) else new.path

    return redirect


def _items(document: YarnDocument, address: Address) -> tuple[str, ...]:
    rules = document.value(address) or ()
    if isinstance(rules, str):
        raise BadEdit(f"{address.key} is not a plain list of rules, so none can be added to it. Edit its text.")
    return rules


def _legacy_subject(rule: str) -> tuple[str, str]:
    kind, name, *_ = (*(part.strip() for part in rule.split(":")), "")
    return {"u": "user", "g": "group"}.get(kind, ""), name


def _json_subject(rule: str) -> tuple[str, str]:
    fields = _fields(rule)
    return str(fields.get("type")), str(fields.get("matches"))


def _fields(rule: str) -> dict[str, Any]:
    fields = json.loads(rule)
    return fields if isinstance(fields, dict) else {}


def _legacy_rewritten(rule: str, redirect: Redirect) -> str | None:
    head, colon, target = rule.rpartition(":")
    new = redirect(target.strip())
    return rule if new == target.strip() else new and f"{head}{colon}{new}"


def _json_rewritten(rule: str, redirect: Redirect) -> str | None:
    fields = _fields(rule)
    targets = {name: redirect(fields[name]) for name in _TARGET_FIELDS if isinstance(fields.get(name), str)}
    if None in targets.values():
        return None
    return rule if targets.items() <= fields.items() else json.dumps(fields | targets, ensure_ascii=False)
