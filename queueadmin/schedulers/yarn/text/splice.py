"""Changes to properties as replacements of byte ranges."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from queueadmin.core.document import BadEdit
from queueadmin.schedulers.yarn.text import content
from queueadmin.schedulers.yarn.text.reader import Entry, Markup

_TAG = re.compile(rb"""<(/?[^\s/>]+)(?:[^>"']|"[^"]*"|'[^']*')*>""")
_ATTRIBUTE = re.compile(rb"""\s(?:[^\s=:]+:)?([^\s=:]+)\s*=\s*("[^"]*"|'[^']*')""")
_SPACE = re.compile(rb"\s*")
_NEWLINE = re.compile(rb"\r\n|\n|\r")
_TRAILING_COMMENT = re.compile(rb"([ \t]*)<!--(?:(?!-->).)*-->(?=[ \t]*[\r\n])")


class Splice(NamedTuple):
    start: int
    end: int
    text: str


class Splicer:
    """Collects changes to a file and makes them in one pass."""

    def __init__(self, markup: Markup) -> None:
        self.markup = markup
        self.body = markup.body
        found = _NEWLINE.search(self.body, markup.root_start) or _NEWLINE.search(self.body)
        self.newline = found[0].decode() if found else "\n"
        self._splices: list[Splice] = []
        self._at_end: list[str] = []

    def set_value(self, entry: Entry, value: str) -> None:
        if not entry.value_start:
            self._set_without_element(entry, value)
            return
        tag = self._tag(entry.value_start)
        if tag[0].endswith(b"/>"):
            self._fill(tag, content.in_element(value, self.newline))
            return
        source = self.body[tag.end() : entry.value_close].decode()
        text = content.rewritten(source, entry.value or "", value, self.newline)
        self._splices.append(Splice(tag.end(), entry.value_close, text))

    def remove(self, entry: Entry) -> None:
        end = self._end(entry)
        if comment := _TRAILING_COMMENT.match(self.body, end):
            self._splices.append(Splice(entry.start, comment.end(1), ""))
        else:
            self._splices.append(Splice(self._space_start(entry.start), end, ""))

    def add_after(self, anchor: Entry | None, properties: Iterable[tuple[str, str, list[str]]]) -> None:
        """Write each name, value and its comments in the anchor's layout. With no anchor they go at the end."""
        model = anchor or next(reversed(self.markup.entries), None)
        gap, line, layout = self._gap(model), self._line(model), self._layout(model)
        text = "".join(
            gap + "".join(self._comment(each) + line for each in comments) + self._element(layout, name, value)
            for name, value, comments in properties
        )
        if anchor is None:
            self._at_end.append(text)
            return
        end = self._end(anchor)
        if comment := _TRAILING_COMMENT.match(self.body, end):
            end = comment.end()
        self._splices.append(Splice(end, end, text))

    def comment_before(self, entry: Entry | None, comment: str) -> None:
        if entry:
            self._splices.append(Splice(entry.start, entry.start, self._comment(comment) + self._line(entry)))
        else:
            self._at_end.append(self._line(next(reversed(self.markup.entries), None)) + self._comment(comment))

    def result(self) -> bytes:
        if self._at_end:
            self._close_with("".join(self._at_end))
        parts, done = [], 0
        for start, end, text in sorted(self._splices, key=lambda splice: splice[:2]):
            parts += [self.body[done:start], text.encode()]
            done = max(done, end)
        return self.markup.file_with(b"".join([*parts, self.body[done:]]))

    def _close_with(self, text: str) -> None:
        root = self._tag(self.markup.root_start)
        if root[0].endswith(b"/>"):
            self._fill(root, text + self.newline)
        else:
            end = self._space_start(self.markup.root_close)
            self._splices.append(Splice(end, end, text))

    def _set_without_element(self, entry: Entry, value: str) -> None:
        tag = self._tag(entry.start)
        for attribute in _ATTRIBUTE.finditer(self.body, *tag.span()):
            if attribute[1] == b"value":
                self._splices.append(Splice(attribute.start(2) + 1, attribute.end(2) - 1, content.in_attribute(value)))
                return
        element = f"<value>{content.in_element(value, self.newline)}</value>"
        if tag[0].endswith(b"/>"):
            self._fill(tag, element)
        else:
            end = self._space_start(entry.close)
            self._splices.append(Splice(end, end, self._space_from(tag.end()) + element))

    def _fill(self, empty: re.Match[bytes], text: str) -> None:
        self._splices.append(Splice(empty.end() - 2, empty.end(), f">{text}</{empty[1].decode()}>"))

    def _layout(self, model: Entry | None) -> tuple[str, str] | None:
        """The space before a property's children and before its end tag. None for the form with attributes."""
        if model is None:
            return f"{self.newline}    ", f"{self.newline}  "
        tag = self._tag(model.start)
        if tag[0].endswith(b"/>"):
            return None
        return self._space_from(tag.end()), self.body[self._space_start(model.close) : model.close].decode()

    def _element(self, layout: tuple[str, str] | None, name: str, value: str) -> str:
        if layout is None:
            return f'<property name="{content.in_attribute(name)}" value="{content.in_attribute(value)}"/>'
        inner, outer = layout
        name, value = content.in_element(name), content.in_element(value, self.newline)
        return f"<property>{inner}<name>{name}</name>{inner}<value>{value}</value>{outer}</property>"

    def _comment(self, comment: str) -> str:
        return comment.replace("\r\n", "\n").replace("\n", self.newline)

    def _gap(self, entry: Entry | None) -> str:
        return self.body[self._space_start(entry.start) : entry.start].decode() if entry else f"{self.newline}  "

    def _line(self, entry: Entry | None) -> str:
        """The gap before a property, without blank lines."""
        _, broken, indent = self._gap(entry).rpartition(self.newline)
        return broken + indent

    def _space_from(self, start: int) -> str:
        found = _SPACE.match(self.body, start)
        return found[0].decode() if found else ""

    def _space_start(self, end: int) -> int:
        while end and self.body[end - 1] in b" \t\r\n":
            end -= 1
        return end

    def _end(self, entry: Entry) -> int:
        tag = self._tag(entry.start)
        return tag.end() if tag[0].endswith(b"/>") else self._tag(entry.close).end()

    def _tag(self, start: int) -> re.Match[bytes]:
        if found := _TAG.match(self.body, start):
            return found
        raise BadEdit("An entity supplies a property that this edit concerns. Write the property out, then edit it.")
