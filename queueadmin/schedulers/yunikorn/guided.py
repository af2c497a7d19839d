"""What the guided edits need to know: siblings' guarantees, and the rules that lead to a queue."""

from decimal import Decimal

from queueadmin.core.document import Address, BadEdit, Edit, Put, QueueId
from queueadmin.core.impact.placement import GROUP_MEMBER
from queueadmin.core.parts.acls import Principals
from queueadmin.core.paths import is_within
from queueadmin.core.pool import Pool
from queueadmin.core.units import GB, MEMORY, VCORE, is_size
from queueadmin.schedulers.yaml.nodes import MAP, fields
from queueadmin.schedulers.yunikorn import placement_rules
from queueadmin.schedulers.yunikorn.config import ROOT, Item, PartitionConfig, Plain, QueueConfig
from queueadmin.schedulers.yunikorn.document import YuniKornDocument
from queueadmin.schedulers.yunikorn.items import item_text
from queueadmin.schedulers.yunikorn.placement_rules import RuleKind
from queueadmin.schedulers.yunikorn.quantities import spell, spell_typed
from queueadmin.schedulers.yunikorn.resources import other_resources
from queueadmin.schedulers.yunikorn.schema import RULE
from queueadmin.schedulers.yunikorn.syntax.parser import first_document
from queueadmin.schedulers.yunikorn.syntax.scalars import text_node
from queueadmin.schedulers.yunikorn.syntax.splicer import Splice, Text
from queueadmin.schedulers.yunikorn.syntax.writer import inline

RULES = "placementrules"


def pools(document: YuniKornDocument, others: tuple[str, ...]) -> tuple[Pool, ...]:
    return document.derived(_pools, others)


def _pools(document: YuniKornDocument, others: tuple[str, ...]) -> tuple[Pool, ...]:
    """Guarantees need not add up to anything, so these have no total."""
    resources = dict.fromkeys((MEMORY, VCORE, *others, *other_resources(document, None)))
    parents = (queue for partition in document.partitions for queue in partition.by_path.values() if queue.children)
    return tuple(_pool(parent, resource) for parent in parents for resource in resources)


def _pool(parent: QueueConfig, resource: str) -> Pool:
    unit, scale = ("GB", GB) if is_size(resource) else ("cores", 1000) if resource == VCORE else (resource, 1)
    return Pool(
        parent.id,
        f"resources.guaranteed.{resource}",
        {child.id: Decimal(child.guaranteed.get(resource, 0)) / scale for child in parent.children},
        unit,
        places=0,
        spell=lambda amount: spell_typed(resource, round(amount * scale)),
        spell_exactly=lambda amount: spell(resource, round(amount * scale)),
        grain=Decimal(1) if scale == 1 else None,
        resource=resource,
    )


def route(document: YuniKornDocument, who: Principals, queue: QueueId) -> list[Edit]:
    """The rule goes before the first that could take these applications, other than by the queue they ask for."""
    given = {"users": sorted(who.users), "groups": sorted(who.groups)}
    for key, names in given.items():
        if bad := [
            name
            for name in names
            if not placement_rules.NAMES[key].fullmatch(name) or placement_rules.pattern_in([name])
        ]:
            raise BadEdit(f"A placement rule's filter cannot contain “{bad[0]}”. Add the queue without a rule.")
    only = {"type": "allow", **{key: names for key, names in given.items() if names}}
    # Writing any rule ends the one that is implied when there are none.
    rules: list[Plain] = [rule.data for rule in _partition(document, queue).rules] or [{"name": "provided"}]
    senders = [*((user, [user]) for user in who.users), *((GROUP_MEMBER, [group]) for group in who.groups)]
    at = next((position for position, rule in enumerate(rules) if _could_take(rule, senders)), len(rules))
    address = Address(queue.partition, "", RULES)
    texts = _texts(document, queue) or (item_text(rules[0], RULE),)
    added = item_text({"name": "fixed", "value": queue.path, "filter": only}, RULE)
    return [Put(address, (*texts[:at], added, *texts[at:]))]


def retarget(document: YuniKornDocument, old: QueueId, new: QueueId | None) -> list[Edit]:
    address = Address(old.partition, "", RULES)
    texts = _texts(document, old)
    rules = zip(_partition(document, old).rules, texts, strict=True)
    changed = tuple(filter(None, (_rewritten(document, rule, text, old, new) for rule, text in rules)))
    return [Put(address, changed or None)] if changed != texts else []


def renamed(document: YuniKornDocument, queue: QueueId, name: str) -> YuniKornDocument:
    """The text with the queue's name replaced where it is."""
    top, old = first_document(document.source), document.queues[queue]
    # One line of flow style may hold several queues of one name. The text has them in the document's order.
    alike = [each for each, place in document.queues.items() if (place.name, place.line) == (old.name, old.line)]
    earlier = alike.index(queue)
    maps = (fields(node) for node in (top.walk() if top else ()) if node.kind == MAP and node.line == old.line)
    names = [entries["name"][1] for entries in maps if "name" in entries and entries["name"][1].value == old.name]
    if not names[earlier:]:
        return document
    node = names[earlier]
    splice = Splice(node.start, node.end, inline(text_node(name, node.style)))
    return YuniKornDocument(Text(document.source).spliced([splice]).encode(), document.version)


def _could_take(rule: Plain, senders: list[tuple[str, list[str]]]) -> bool:
    # A user's groups are unknown here, so any rule for groups might take them.
    by_group = rule.get("filter", {}).get("groups") and any(user != GROUP_MEMBER for user, _ in senders)
    return placement_rules.kind(rule) != RuleKind.PROVIDED and (
        by_group or any(placement_rules.passes_filter(rule, *each) for each in senders)
    )


def _texts(document: YuniKornDocument, queue: QueueId) -> tuple[str, ...]:
    texts = document.value(Address(queue.partition, "", RULES)) or ()
    if isinstance(texts, str) or len(texts) != len(_partition(document, queue).rules):
        raise BadEdit(f"{RULES} is not a list of maps, so its rules cannot be changed. Correct it in the text first.")
    return texts


def _partition(document: YuniKornDocument, queue: QueueId) -> PartitionConfig:
    return next(partition for partition in document.partitions if partition.id.partition == queue.partition)


def _rewritten(document: YuniKornDocument, rule: Item, text: str, old: QueueId, new: QueueId | None) -> str | None:
    """The fixed rules at the top of a chain spell out a path. They become one rule with the new path."""
    links, path = list(placement_rules.chain(rule.data)), ROOT
    fixed: list[Plain] = []
    while links and placement_rules.kind(links[-1]) == RuleKind.FIXED:
        fixed.append(links.pop())
        value = str(fixed[-1].get("value", "")).lower()
        path = value if value.startswith(ROOT) else f"{path}.{value}"
    if not fixed or old == new or not is_within(path, old.path):
        return text
    if new is None:
        return None
    moved, queues = new.path + path.removeprefix(old.path), _partition(document, new).by_path
    if moved not in queues and (queues[new.path].leaf or not fixed[-1].get("create")):
        moved = new.path
    result = {key: value for key, value in fixed[-1].items() if key != "parent"} | {"value": moved}
    if links and moved in queues and queues[moved].leaf:
        if any(placement_rules.kind(link) != RuleKind.USER for link in links):
            raise BadEdit(f"The rule {text} places applications below {path}, and {moved} is a leaf. Choose a parent.")
        links, fixed = [], [*fixed, *links]
    filters = [link["filter"] for link in fixed if link.get("filter")]
    if filters[1:]:
        raise BadEdit(
            f"The rule {text} has several filters, so it cannot be redirected to {moved}. Edit the rule first."
        )
    result |= {"filter": filters[0]} if filters else {}
    for link in reversed(links):
        result = {**link, "parent": result}
    return item_text(result, RULE)
