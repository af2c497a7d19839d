"""The bytes of an XML file: where its tags and gaps are, and how to write it back."""

import codecs
import re
from collections.abc import Iterable

from queueadmin.core.document import BadEdit
from queueadmin.core.findings import Unreadable
from queueadmin.core.limits import refuse_large, too_large
from queueadmin.core.splices import spliced
from queueadmin.schedulers.yarn.text import charset

MAX_NESTING = 100

_TAG = re.compile(rb"""<(/?[^\s/>]++)(?:[^>"']++|"[^"]*+"|'[^']*+')*>""")
_NEWLINE = re.compile(rb"\r\n|\n|\r")

Splice = tuple[int, int, str]


class XmlFile:
    """`body` is the file's text as UTF-8 without a byte-order mark, whatever encoding the file has."""

    def __init__(self, data: bytes) -> None:
        """Raises Unreadable."""
        refuse_large(data)
        self._data, self.encoding = data, charset.encoding_of(data)
        self._mark = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
        self.body = charset.strict(data[len(self._mark) :], self.encoding).encode()

    def file_with(self, body: bytes) -> bytes:
        """The bytes of a file like this one that has another body."""
        if self.encoding == "utf-8":
            return self._mark + body
        return self._mark + body.decode().encode(self.encoding, "xmlcharrefreplace")

    def spliced(self, splices: Iterable[Splice]) -> bytes:
        if self.file_with(self.body) != self._data:
            raise BadEdit(f"Writing this file as {self.encoding} would change other bytes. Save it as UTF-8 first.")
        return self.file_with(spliced(self.body, ((start, end, text.encode()) for start, end, text in splices)))

    def newline(self, start: int = 0) -> str:
        """The first line end from this offset on, or else in the file."""
        found = _NEWLINE.search(self.body, start) or _NEWLINE.search(self.body)
        return found[0].decode() if found else "\n"

    def tag(self, start: int) -> re.Match[bytes]:
        if found := _TAG.match(self.body, start):
            return found
        raise BadEdit("An entity supplies a property that this edit concerns. Write the property out, then edit it.")

    def is_empty(self, start: int) -> bool:
        """Is the element that starts here written as one tag?"""
        return self.tag(start)[0].endswith(b"/>")

    def filling(self, start: int, text: str) -> Splice:
        """Gives content to an element that is written as one tag."""
        tag = self.tag(start)
        return tag.end() - 2, tag.end(), f">{text}</{tag[1].decode()}>"

    def end(self, start: int, close: int) -> int:
        """The offset after an element, given those of its start tag and its end tag."""
        return self.tag(start if self.is_empty(start) else close).end()

    def space_start(self, end: int) -> int:
        while end and self.body[end - 1] in b" \t\r\n":
            end -= 1
        return end

    def space_before(self, end: int) -> str:
        return self.body[self.space_start(end) : end].decode()


def too_deep(line: int | None = None) -> Unreadable:
    return too_large(f"nests more than {MAX_NESTING} levels deep", line)
