"""Text to nodes, from libyaml's events. PyYAML's own trees lose aliases and refuse an anchor that is redefined.

No message quotes a value, since the file around a config may hold secrets.
"""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from queueadmin.core.document import MAX_BYTES, MAX_DEPTH
from queueadmin.core.findings import Unreadable
from queueadmin.core.limits import MAX_ITEMS, refuse_large, too_many
from queueadmin.schedulers.yunikorn.syntax.nodes import ALIAS, CORE_TAG, FLOW, LIST, MAP, SCALAR, Anchor, Node
from queueadmin.schedulers.yunikorn.syntax.scalars import resolve

BOM = "\ufeff"
LINE_BREAK = re.compile("\r\n|[\n\r\x85\u2028\u2029]")
MAX_NESTING = 2 * MAX_DEPTH + 16
"""A level of queues is a list and a map, and settings nest a little further."""

_TEMPLATE = re.compile(r"(?:^|\s)\{\{")
_STRAY_BOM = re.compile(f"(?:{LINE_BREAK.pattern}|^{BOM}){BOM}")
_HINTS = {
    "\t": "YAML does not indent with tabs; use spaces.",
    "*": 'A lone * starts an alias; write "*" in quotes.',
    "```": "The file still has its Markdown fence; delete those lines.",
}


def text_of(data: bytes) -> str:
    refuse_large(data)
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        message = "The file is not UTF-8, which is all that a ConfigMap holds. Save it as UTF-8."
        # The core itself would read UTF-16, if that could reach it.
        refused = None if data.startswith((b"\xff\xfe", b"\xfe\xff")) else True
        raise Unreadable("not-utf8", message, data.count(b"\n", 0, error.start) + 1, refused=refused) from None


def documents(text: str) -> Iterator[Node]:
    """Each document's top node. A later document is not read until it is asked for."""
    if text.find(BOM, 1) > 0 and (stray := _STRAY_BOM.search(text)):
        message = "An invisible byte-order mark starts this line, as after joining two files. Delete it."
        raise Unreadable("yaml-syntax", message, text.count("\n", 0, stray.end()) + 1, refused=None)
    try:
        yield from _Parser(text).documents()
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(text, error) from None
    except yaml.reader.ReaderError as error:
        line = text.removeprefix(BOM).encode().count(b"\n", 0, error.position) + 1
        message = f"The control character U+{error.character:04X} is not allowed in YAML. Delete it."
        raise Unreadable("yaml-syntax", message, line) from None


def first_document(text: str) -> Node | None:
    return next(documents(text), None)


def _unrendered(line: int) -> Unreadable:
    message = "This is a Helm template that has not been rendered. Give the output of `helm template` instead."
    return Unreadable("unrendered-template", message, line)


def _too_deep(line: int) -> Unreadable:
    return Unreadable("too-deep", f"The file nests deeper than {MAX_DEPTH} levels of queues.", line, refused=None)


def _syntax_error(text: str, error: yaml.MarkedYAMLError) -> Unreadable:
    # libyaml has a limit of its own, which its scanner can reach before any event comes out.
    if "nesting depth" in f"{error.problem}" and error.problem_mark:
        return _too_deep(error.problem_mark.line + 1)
    lines = LINE_BREAK.split(text)
    for number, each in enumerate(lines, 1):
        if _TEMPLATE.search(each.partition("#")[0]):
            return _unrendered(number)
    mark = error.problem_mark
    # An unclosed quote or bracket is noticed only at the end of the text, far from its cause.
    if error.context_mark and (not mark or mark.index >= len(text.rstrip()) - 1 or "simple key" in f"{error.context}"):
        mark = error.context_mark
    number = min(mark.line + 1 if mark else 1, len(lines))
    line = lines[number - 1]
    hint = next((hint for sign, hint in _HINTS.items() if sign in line), "Check the indentation, quotes and brackets.")
    if any("\xa0" in each for each in lines[max(0, number - 2) : number]):
        hint = "This line, or the one above, holds a no-break space; type an ordinary one."
    cause = ", ".join(filter(None, (error.context, error.problem)))
    # Go's parser is more lenient than libyaml in these three places.
    lenient = (
        error.problem == "found unexpected ':'"
        or (error.problem == "found unknown escape character" and "\\'" in line)
        or ("\t" in line and not line.partition("#")[0].strip())
    )
    return Unreadable(
        "yaml-syntax", f"This is not valid YAML: {cause}. {hint}", number, refused=None if lenient else True
    )


def _require_known_tag(node: Node) -> None:
    tag = f"{node.tag}".replace(CORE_TAG, "!!")
    if tag in ("!!binary", "!!timestamp") or (tag == "!!null" and node.kind != SCALAR):
        message = f"The effect of the YAML tag {tag} was not checked. Write the value without it."
        raise Unreadable("not-checked", message, node.line, refused=None)
    try:
        if node.kind == SCALAR:
            resolve(node)
    except ValueError:
        message = f"A value is not what its tag {tag} says. Remove the tag."
        raise Unreadable("yaml-syntax", message, node.line) from None


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.offset = int(text.startswith(BOM))
        self.next_event: Any = yaml.CSafeLoader(text[self.offset :]).get_event
        self.anchors: dict[str, Anchor] = {}
        self.written = 0
        self.aliased = 0
        self.deepest = 0
        self.characters = 0
        """Of all values so far, with aliases expanded."""

    def documents(self) -> Iterator[Node]:
        self.next_event()
        while isinstance(start := self.next_event(), yaml.DocumentStartEvent):
            if start.version not in (None, (1, 1)):
                raise Unreadable("yaml-syntax", "YuniKorn reads only YAML 1.1. Delete the %YAML line.", 1)
            top = self.node(self.next_event(), 1, in_flow=False)
            self.next_event()
            yield top

    def node(self, event: Any, depth: int, in_flow: bool) -> Node:
        mark, kind = event.start_mark, type(event)
        node = Node(SCALAR, "", "", mark.index + self.offset, event.end_mark.index + self.offset, mark.line + 1)
        self.written += 1
        if self.written > MAX_ITEMS:
            raise too_many("keys and values", node.line)
        if kind is yaml.AliasEvent:
            self.alias(node, event.anchor, depth)
        elif event.anchor is None:
            self.fill(node, event, depth, in_flow)
        else:
            anchor = node.anchor = self.anchors[event.anchor] = Anchor(event.anchor, node)
            before, deepest, self.deepest = self.written + self.aliased, self.deepest, depth
            characters = self.characters
            self.fill(node, event, depth, in_flow)
            anchor.characters = self.characters - characters
            anchor.size, anchor.height = self.written + self.aliased - before + 1, self.deepest - depth
            self.deepest = max(deepest, self.deepest)
        return node

    def fill(self, node: Node, event: Any, depth: int, in_flow: bool) -> None:
        if hasattr(event, "value"):
            self.scalar(node, event, in_flow)
        else:
            self.collection(node, event, depth)
        if event.tag:
            node.tag = event.tag
            _require_known_tag(node)

    def scalar(self, node: Node, event: Any, in_flow: bool) -> None:
        """Go's parser refuses two things that libyaml takes."""
        node.value, node.style = event.value, event.style
        self.characters += len(node.value)
        if in_flow and not node.style and "?" in node.value:
            message = "Between brackets, YuniKorn refuses a ? that is not in quotes. Quote that value."
            raise Unreadable("yaml-syntax", message, node.line)
        if node.style == '"' and "\\/" in self.text[node.start : node.end].replace("\\\\", ""):
            raise Unreadable("yaml-syntax", "YuniKorn refuses the escape \\/. Write / alone.", node.line)
        if node.style in ("|", ">"):
            node.end = node.start + len(self.text[node.start : node.end].rstrip(" \t\r\n"))

    def collection(self, node: Node, event: Any, depth: int) -> None:
        self.reach(depth, node.line)
        is_map, flow = type(event) is yaml.MappingStartEvent, bool(event.flow_style)
        node.kind, node.style = MAP if is_map else LIST, FLOW if flow else ""
        if flow and self.text.startswith("{{", node.start):
            raise _unrendered(node.line)
        closing = yaml.MappingEndEvent if is_map else yaml.SequenceEndEvent
        while not isinstance(event := self.next_event(), closing):
            first = self.node(event, depth + 1, flow)
            node.entries.append((first, self.node(self.next_event(), depth + 1, flow) if is_map else first))
        self.close(node, event)

    def close(self, node: Node, event: Any) -> None:
        """libyaml ends a collection without a bracket where the next thing begins, which is past any comments."""
        bracketed = node.style == FLOW and event.end_mark.index > event.start_mark.index
        node.end = event.end_mark.index + self.offset if bracketed else node.entries[-1][1].end

    def reach(self, depth: int, line: int) -> None:
        if depth > self.deepest:
            self.deepest = depth
        if depth > MAX_NESTING:
            raise _too_deep(line)

    def alias(self, node: Node, name: str, depth: int) -> None:
        anchor = self.anchors.get(name)
        if anchor is None:
            message = "An alias (*) here uses an anchor that is not defined above it. If it is text, put it in quotes."
            raise Unreadable("yaml-syntax", message, node.line)
        if not anchor.size:
            raise Unreadable("alias-bomb", f"The anchor &{name} contains itself, so it never ends.", node.line)
        node.kind, node.anchor = ALIAS, anchor
        anchor.users[node.start] = node
        self.reach(depth + anchor.height, node.line)
        self.aliased += anchor.size
        total = self.written + self.aliased
        # Go allows aliases 99% of a small document, and ever less of one above 400,000 nodes.
        excess = self.aliased / total - (0.99 - 0.89 * max(0, total - 400_000) / 3_600_000)
        if total > MAX_ITEMS or (total > 1000 and excess > 0):
            message = f"With *{name}, aliases expand to {self.aliased:,} values, too many to load. Use fewer."
            raise Unreadable("alias-bomb", message, node.line, refused=True if excess > 0 else None)
        self.characters += anchor.characters
        if self.characters > MAX_BYTES:
            message = f"With *{name}, aliases expand to more than {MAX_BYTES >> 20} MiB of text. Use fewer."
            raise Unreadable("alias-bomb", message, node.line, refused=None)
