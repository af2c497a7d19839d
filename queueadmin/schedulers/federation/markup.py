"""An XML file as elements that know where they stand, and splices into it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from xml.parsers import expat

from queueadmin.core.findings import Unreadable
from queueadmin.core.limits import MAX_ITEMS, too_many
from queueadmin.schedulers.yarn.text import content, faults
from queueadmin.schedulers.yarn.text.xmlfile import MAX_NESTING, Splice, XmlFile, too_deep

_INDENT = re.compile(rb"[\r\n]([ \t]+)<")

Fresh = tuple[str, "str | Sequence[Fresh]"]
"""An element to write: its tag, and its text or its children."""


@dataclass(slots=True, eq=False)
class Element:
    """Offsets are into `Markup.body`. `close` is where the end tag starts."""

    tag: str
    start: int
    line: int
    parent: "Element | None"
    first_text: int
    last_text: int = 0
    close: int = 0
    children: list["Element"] = field(default_factory=list)

    def all(self, tag: str) -> Iterator["Element"]:
        """The topmost of this tag, at any depth, as the Router's client looks for them."""
        for child in self.children:
            yield from (child,) if child.tag == tag else child.all(tag)

    def first(self, tag: str) -> "Element | None":
        return next(self.all(tag), None)


class Markup(XmlFile):
    """A parsed file. Raises Unreadable."""

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        if not self.body.strip():
            raise Unreadable("empty-file", "The file is empty. For no policies, write <federationWeights/>.")
        self.top = Element("", 0, 1, None, 0)
        self.comments: list[tuple[int, str]] = []
        self._texts: list[str] = []
        self._parse()

    def text(self, element: Element) -> str:
        return "".join(self._texts[element.first_text : element.last_text])

    def _parse(self) -> None:
        parser, stack = expat.ParserCreate("utf-8"), [self.top]
        numbers = count(1)

        def tally() -> None:
            if next(numbers) > MAX_ITEMS:
                raise too_many("elements and comments", parser.CurrentLineNumber)

        def comment(text: str) -> None:
            tally()
            self.comments.append((parser.CurrentByteIndex, f"<!--{text}-->"))

        def start(tag: str, _attributes: dict[str, str]) -> None:
            tally()
            if len(stack) > MAX_NESTING:
                raise too_deep(parser.CurrentLineNumber)
            element = Element(tag, parser.CurrentByteIndex, parser.CurrentLineNumber, stack[-1], len(self._texts))
            stack[-1].children.append(element)
            stack.append(element)

        def end(_tag: str) -> None:
            element = stack.pop()
            element.close, element.last_text = parser.CurrentByteIndex, len(self._texts)

        def doctype(*_: object) -> None:
            message = "Not checked: the file has a DOCTYPE, which queueadmin does not follow. Remove it."
            raise Unreadable("not-checked", message, parser.CurrentLineNumber, refused=None)

        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = start, end
        parser.CharacterDataHandler = self._texts.append
        parser.CommentHandler = comment
        parser.StartDoctypeDeclHandler = doctype
        try:
            parser.Parse(self.body, True)
        except expat.ExpatError as error:
            found = faults.explain(error, self.body, parser.ErrorByteIndex, [each.tag for each in stack[1:]]).finding
            raise Unreadable(
                found.code, found.message.replace("configuration", "federationWeights"), found.line
            ) from None


class Splicer:
    """Collects changes to a file and makes them in one pass, in the layout that the file has."""

    def __init__(self, markup: Markup) -> None:
        self._markup, self._newline = markup, markup.newline()
        indent = _INDENT.search(markup.body, markup.top.children[0].start)
        self._step = indent[1].decode() if indent else "    "
        self._splices: list[Splice] = []
        self._appended: dict[Element, list[str]] = {}

    def set_text(self, element: Element, text: str) -> None:
        if self._markup.is_empty(element.start):
            self._splices.append(self._markup.filling(element.start, content.in_element(text)))
            return
        start = self._markup.tag(element.start).end()
        source, old = self._markup.body[start : element.close].decode(), self._markup.text(element)
        written = content.in_element(text) if element.children else content.rewritten(source, old, text, self._newline)
        self._splices.append((start, element.close, written))

    def remove(self, element: Element) -> None:
        self._splices.append(
            (self._markup.space_start(element.start), self._markup.end(element.start, element.close), "")
        )

    def append(self, parent: Element, fresh: Fresh) -> None:
        line = self._child_line(parent)
        self._appended.setdefault(parent, []).append(line + self._written(fresh, line))

    def comment(self, text: str, before: Element | None, within: Element) -> None:
        content.require_comment(text)
        text = text.replace("\r\n", "\n").replace("\n", self._newline)
        if before:
            self._splices.append((before.start, before.start, text + self._line(before)))
        else:
            self._appended.setdefault(within, []).append(self._child_line(within) + text)

    def result(self) -> bytes:
        for parent, texts in self._appended.items():
            closing = self._line(parent) or (self._newline if self._child_line(parent) else "")
            if self._markup.is_empty(parent.start):
                self._splices.append(self._markup.filling(parent.start, "".join(texts) + closing))
            else:
                at = self._markup.space_start(parent.close)
                bare = at == parent.close and not parent.children
                self._splices.append((at, at, "".join(texts) + (closing if bare else "")))
        return self._markup.spliced(self._splices)

    def _written(self, fresh: Fresh, line: str) -> str:
        tag, inside = fresh
        if isinstance(inside, str):
            return f"<{tag}>{content.in_element(inside)}</{tag}>"
        deeper = line and line + self._step
        return f"<{tag}>{''.join(deeper + self._written(each, deeper) for each in inside)}{line}</{tag}>"

    def _line(self, element: Element) -> str:
        """The line end and indent before an element. Empty when it follows something on its line."""
        _, broken, indent = self._markup.space_before(element.start).rpartition(self._newline)
        return broken and broken + indent

    def _child_line(self, parent: Element) -> str:
        if parent.children:
            return self._line(parent.children[-1])
        own = self._newline if parent.parent is self._markup.top else self._line(parent)
        return own and own + self._step
