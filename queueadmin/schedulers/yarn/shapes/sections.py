"""Finding the queue section in JSON and YAML files."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from queueadmin.core.document import MAX_BYTES
from queueadmin.core.findings import Unreadable
from queueadmin.schedulers.yarn.shapes import scalars
from queueadmin.schedulers.yarn.shapes.scalars import quoted
from queueadmin.schedulers.yarn.shapes.section import Pair, Section, Style, line_at
from queueadmin.schedulers.yarn.shapes.tree import Node
from queueadmin.schedulers.yarn.text import keys

TYPE = "capacity-scheduler"
_TDP_VARIABLES = {
    "yarn_capacity_scheduler": "tdp",
    "capacity_scheduler": "tdp-old",
    "default_capacity_scheduler": "tdp",
}
"""The one that overrides the others comes first."""
_LAID_OVER = {"emr": "EMR", "blueprint": "Ambari"}


class Found(NamedTuple):
    shape: str
    properties: Node
    attributes: Node | None = None


def find(text: str, root: Node, *, is_json: bool) -> Section | None:
    maps = list(root.maps())
    found = list(_tdp(maps)) or [*_typed(maps), *_blueprints(maps)] or list(_untyped(root, maps))
    found = list({each.properties: each for each in found}.values())
    if len(found) > 1:
        lines = " and ".join(str(line_at(text, each.properties.start)) for each in found[:2])
        message = f"The file holds {len(found)} queue configs, the first two on lines {lines}. Keep the one you mean."
        raise Unreadable("several-configs", message, refused=None)
    return _section(text, found[0], is_json) if found else None


def _tdp(maps: list[Node]) -> Iterator[Found]:
    for variable, shape in _TDP_VARIABLES.items():
        values = [value for node in maps if (value := node.get(variable))]
        values = [each for each in values if each.text.replace(" ", "") != "{{default_capacity_scheduler}}"]
        if values:
            yield from (Found(shape, value) for value in values)
            return


def _typed(maps: list[Node]) -> Iterator[Found]:
    """Sections that are marked as the capacity-scheduler's."""
    for node in maps:
        properties = node.get("properties", "configurationproperties")
        for key, shape in (("type", "ambari"), ("classification", "emr")):
            if properties and (kind := node.get(key)) and kind.text == TYPE:
                yield Found(shape, properties, node.get("properties_attributes"))


def _blueprints(maps: list[Node]) -> Iterator[Found]:
    for node in dict.fromkeys(each.get(TYPE) for each in maps):
        if node and (node.get("properties") or _has_settings(node)):
            yield Found("blueprint", node.get("properties") or node, node.get("properties_attributes"))


def _untyped(root: Node, maps: list[Node]) -> Iterator[Found]:
    """What the ResourceManager answers, and what Ambari's configs.py saves."""
    for node in maps[:2]:
        if (listed := node.get("property")) and listed.kind == "list":
            yield Found("scheduler-conf", listed)
    if _has_settings(properties := root.get("properties") or root):
        yield Found("ambari", properties, root.get("properties_attributes"))


def _has_settings(node: Node) -> bool:
    return any(key.text.startswith(keys.PREFIX) for key, _ in node.items())


def _section(text: str, found: Found, is_json: bool) -> Section:
    shape, node = found.shape, found.properties
    read, write = (scalars.as_tdp_renders, scalars.quoted_for_tdp) if "tdp" in shape else (scalars.as_written, quoted)
    commas = is_json or not node.plain
    _refuse_repetition(node)
    if shape == "scheduler-conf":
        pairs = [_listed_pair(text, item) for item in node.children]
        style = Style(quoted, lambda name, value: f'{{"name": {quoted(name)}, "value": {quoted(value)}}}', commas)
    else:
        pairs = [_pair(text, key, value, read) for key, value in _items(text, node)]
        style = Style(write, lambda name, value: f"{write(name)}: {write(value)}", commas)
    shared = any(each.anchored or each.text == "<<" for each in [node, *node.children])
    final = found.attributes and found.attributes.get("final")
    finals = frozenset(key.text for key, value in (final.items() if final else ()) if value.text == "true")
    # As in any map, a repeated key replaces the earlier one even when it is empty.
    emptied = {name for name, value in {pair.name: pair.value for pair in pairs}.items() if not value}
    pairs = [pair._replace(value="") if pair.name in emptied else pair for pair in pairs]
    return Section(text, shape, pairs, None if shared else style, finals, laid_over=_LAID_OVER.get(shape, ""))


def _refuse_repetition(section: Node) -> None:
    """Aliases could repeat a long value or a large map until the section outgrows any file."""
    waiting, size = [section], 0
    while waiting:
        node = waiting.pop()
        size += len(node.text) + 16 * len(node.children)
        if size > 2 * MAX_BYTES:
            raise Unreadable("too-large", "The queue section expands to more than 16 MiB.", refused=None)
        waiting += node.children


def _items(text: str, node: Node) -> list[tuple[Node, Node]]:
    """A map's keys and values, with those that YAML's `<<` merges in."""
    items: list[tuple[Node, Node]] = []
    waiting, seen = [node], set[Node]()
    while waiting:
        current = waiting.pop()
        if current.kind != "map":
            message = "The queue section is not a map of keys to values. Write it out, or check the XML file."
            raise Unreadable("bad-value", message, line_at(text, current.start), refused=None)
        if current not in seen:
            seen.add(current)
            for key, value in current.items():
                if key.text == "<<":
                    waiting += reversed(value.children) if value.kind == "list" else [value]
            items += [item for item in current.items() if item[0].text != "<<"]
    merged = {key.text: (key, value) for key, value in reversed(items)}
    own = [item for item in node.items() if item[0].text != "<<"]
    names = {key.text for key, _ in own}
    return [item for name, item in reversed(merged.items()) if name not in names] + own


def _pair(text: str, key: Node, value: Node, read: Callable[[Node], str]) -> Pair:
    try:
        name, content = read(key).strip(), read(value)
    except scalars.BadScalar as error:
        message = f"The value of {key.text} {error}."
        raise Unreadable("bad-value", message, line_at(text, key.start), refused=error.refused) from None
    # A block scalar's span takes in the line break that ends it.
    end = value.start + len(text[value.start : value.end].rstrip())
    return Pair(name, content, key.start, value.start, end, end)


def _listed_pair(text: str, item: Node) -> Pair:
    name, value = item.get("name"), item.get("value")
    if name is None or value is None:
        raise Unreadable("bad-value", "A property needs a name and a value.", line_at(text, item.start), refused=None)
    return _pair(text, name, value, scalars.as_written)._replace(start=item.start, end=item.end, name_start=name.start)
