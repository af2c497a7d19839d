"""An XML file as elements that know where they stand, and splices into it."""

import codecs
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from xml.parsers import expat

from queueadmin.core.findings import Unreadable
from queueadmin.schedulers.yarn.text import charset, content, faults
from queueadmin.schedulers.yarn.text.reader import MAX_NESTING, refuse_large, too_deep

_TAG = re.compile(rb"""<(?:[^>"']|"[^"]*"|'[^']*')*>""")
_NEWLINE = re.compile(rb"\r\n|\n|\r")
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


class Markup:
    """`body` is the file's text as UTF-8 without a byte-order mark, whatever encoding the file has."""

    def __init__(self, data: bytes) -> None:
        refuse_large(data)
        self.encoding = charset.encoding_of(data)
        self.mark = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
        self.body = charset.strict(data[len(self.mark) :], self.encoding).encode()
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

        def start(tag: str, _attributes: dict[str, str]) -> None:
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
        parser.CommentHandler = lambda text: self.comments.append((parser.CurrentByteIndex, f"<!--{text}-->"))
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
        self._markup, self._body = markup, markup.body
        root = markup.top.children[0]
        newline, indent = _NEWLINE.search(self._body), _INDENT.search(self._body, root.start)
        self._newline, self._step = newline[0].decode() if newline else "\n", indent[1].decode() if indent else "    "
        self._splices: list[tuple[int, int, str]] = []
        self._appended: dict[Element, list[str]] = {}

    def set_text(self, element: Element, text: str) -> None:
        if self._is_empty(element):
            self._fill(element, content.in_element(text))
            return
        start = self._after_tag(element.start)
        source, old = self._body[start : element.close].decode(), self._markup.text(element)
        written = content.in_element(text) if element.children else content.rewritten(source, old, text, self._newline)
        self._splices.append((start, element.close, written))

    def remove(self, element: Element) -> None:
        self._splices.append((self._space_start(element.start), self._end(element), ""))

    def append(self, parent: Element, fresh: Fresh) -> None:
        line = self._child_line(parent)
        self._appended.setdefault(parent, []).append(line + self._written(fresh, line))

    def comment(self, text: str, before: Element | None, within: Element) -> None:
        text = text.replace("\r\n", "\n").replace("\n", self._newline)
        if before:
            self._splices.append((before.start, before.start, text + self._line(before)))
        else:
            self._appended.setdefault(within, []).append(self._child_line(within) + text)

    def result(self) -> bytes:
        for parent, texts in self._appended.items():
            closing = self._line(parent) or (self._newline if self._child_line(parent) else "")
            if self._is_empty(parent):
                self._fill(parent, "".join(texts) + closing)
            else:
                at = self._space_start(parent.close)
                bare = at == parent.close and not parent.children
                self._splices.append((at, at, "".join(texts) + (closing if bare else "")))
        parts, done = [], 0
        for start, end, text in sorted(self._splices, key=lambda splice: splice[:2]):
            parts += [self._body[done:start], text.encode()]
            done = max(done, end)
        body = b"".join([*parts, self._body[done:]])
        return self._markup.mark + body.decode().encode(self._markup.encoding, "xmlcharrefreplace")

    def _written(self, fresh: Fresh, line: str) -> str:
        tag, inside = fresh
        if isinstance(inside, str):
            return f"<{tag}>{content.in_element(inside)}</{tag}>"
        deeper = line and line + self._step
        return f"<{tag}>{''.join(deeper + self._written(each, deeper) for each in inside)}{line}</{tag}>"

    def _line(self, element: Element) -> str:
        """The line end and indent before an element. Empty when it follows something on its line."""
        gap = self._body[self._space_start(element.start) : element.start].decode()
        _, broken, indent = gap.rpartition(self._newline)
        return broken and broken + indent

    def _child_line(self, parent: Element) -> str:
        if parent.children:
            return self._line(parent.children[-1])
        own = self._newline if parent.parent is self._markup.top else self._line(parent)
        return own and own + self._step

    def _fill(self, empty: Element, text: str) -> None:
        end = self._after_tag(empty.start)
        self._splices.append((end - 2, end, f">{text}</{empty.tag}>"))

    def _is_empty(self, element: Element) -> bool:
        return self._body.endswith(b"/>", 0, self._after_tag(element.start))

    def _end(self, element: Element) -> int:
        return self._after_tag(element.start if self._is_empty(element) else element.close)

    def _after_tag(self, start: int) -> int:
        found = _TAG.match(self._body, start)
        assert found
        return found.end()

    def _space_start(self, end: int) -> int:
        while end and self._body[end - 1] in b" \t\r\n":
            end -= 1
        return end
