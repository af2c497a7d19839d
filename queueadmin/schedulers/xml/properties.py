"""Hadoop configuration files as names and values, read and written by lxml."""

from collections.abc import Container, Iterable, Mapping

from lxml import etree

from queueadmin.core.document import BadEdit, Setting
from queueadmin.core.findings import Unreadable
from queueadmin.schedulers.xml import variables
from queueadmin.schedulers.xml.hadoop import JAVA_SPACE, TEXT_TAGS, HadoopFile
from queueadmin.schedulers.xml.safe_lxml import local_name, root_of

_DECLARATION = b'<?xml version="1.0" encoding="UTF-8"?>\n'
_TEXTS_AND_ELEMENTS = etree.XPath(".//node()", smart_strings=False)


def read(file: HadoopFile) -> dict[str, str] | None:
    """The values in effect, as the second reader finds them. None if it finds the XML broken."""
    if file.has_dtd:
        # Values may come from entities, which lxml is not allowed to resolve. Only the span reader has them.
        return file.values
    root = root_of(file)
    return None if root is None else _values(root)


def read_site(data: bytes) -> dict[str, str]:
    """The values of a file such as yarn-site.xml, with variables expanded. Raises Unreadable."""
    file = HadoopFile(data)
    for finding in file.unchecked.values():
        raise Unreadable(finding.code, finding.message, finding.line, refused=None)
    if (values := read(file)) != file.values:
        raise Unreadable("not-checked", "Not checked: two XML parsers read the file differently.", refused=None)
    settings = {name: Setting(values[name], entry.line) for name, entry in file.in_force.items()}
    return values | variables.expand_all(settings)[0]


def write_site(settings: Mapping[str, str]) -> bytes:
    """Raises BadEdit."""
    try:
        return write(sorted(settings.items()))
    except ValueError:
        raise BadEdit("A site setting has a character that XML cannot hold.") from None


def write(properties: Iterable[tuple[str, str]], finals: Container[str] = ()) -> bytes:
    """A new file, with each element on a line of its own. Raises ValueError for a character that XML cannot hold."""
    root = etree.Element("configuration")
    root.text = "\n"
    for name, value in properties:
        element = etree.SubElement(root, "property")
        etree.SubElement(element, "name").text = name
        etree.SubElement(element, "value").text = value
        if name in finals:
            etree.SubElement(element, "final").text = "true"
    etree.indent(root)
    return _DECLARATION + etree.tostring(root, encoding="utf-8") + b"\n"


def _values(root: etree._Element) -> dict[str, str]:
    """Hadoop's rules, written apart from the span reader's so that the two readers share no mistake."""
    values: dict[str, str] = {}
    finals: set[str] = set()
    for element in root.iter("{*}property"):
        attributes = element.items()
        fields = {local_name(name): text for name, text in attributes} if attributes else {}
        if _read_fields(element, fields) and (name := fields.get("name")) and name not in finals:
            if "value" in fields:
                values[name] = fields["value"]
            if fields.get("final") == "true":
                finals.add(name)
    return values


def _read_fields(element: etree._Element, fields: dict[str, str]) -> bool:
    """False for a property that holds another one, which makes Hadoop forget it."""
    for child in element:
        tag, nested = local_name(child.tag), len(child)
        if tag == "property" or (nested and not _read_fields(child, fields)):
            return False
        if tag in TEXT_TAGS and ((text := _text(child) if nested else child.text or "") or tag == "final"):
            fields[tag] = text.strip(JAVA_SPACE) if tag == "name" else text
    return True


def _text(element: etree._Element) -> str:
    pieces: list[str] = []
    for node in _TEXTS_AND_ELEMENTS(element):
        if isinstance(node, str):
            pieces.append(node)
        elif local_name(node.tag) in TEXT_TAGS:
            pieces.clear()
    return "".join(pieces)
