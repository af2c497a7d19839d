"""The scheduler-conf routes.

Two are never called: `format` wipes the store, and `validate` makes the mapping rules that it is shown go live.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import httpx2
import msgspec
from lxml import etree

from queueadmin.connectors.base import Refused, Unreachable
from queueadmin.connectors.transport.deadline import Deadline
from queueadmin.connectors.transport.http import BadStatus
from queueadmin.connectors.yarn_rest import responses
from queueadmin.connectors.yarn_rest.managers import NOT_MUTABLE
from queueadmin.connectors.yarn_rest.options import BE_AN_ADMIN
from queueadmin.connectors.yarn_rest.reader import API, WRAPPERS, Reader
from queueadmin.core.document import BadEdit
from queueadmin.schedulers.xml import content, properties
from queueadmin.schedulers.yarn.workloads.apps_answer import many

PATH = f"{API}/scheduler-conf"
READS = 3
NO_SUCH_METHOD = (httpx2.codes.METHOD_NOT_ALLOWED, httpx2.codes.INTERNAL_SERVER_ERROR)
"""Hadoop turns the first into the second."""
WRITE_ONLY = (
    "Some versions, such as Apache Hadoop 3.1.1, cannot show what their store holds. There, keep the queues in a file "
    "and use the yarn-file connector."
)


class _Version(msgspec.Struct):
    number: int | None = msgspec.field(default=None, name="versionID")
    configversion: "_Version | None" = None
    """3.5 wraps the answer."""


@dataclass(frozen=True)
class Contents:
    version: int | None
    """None before 3.2, where the store does not tell it."""
    values: Mapping[str, str]

    @property
    def token(self) -> str:
        return "" if self.version is None else str(self.version)

    @property
    def xml(self) -> bytes:
        try:
            for name, value in self.values.items():
                content.require_writable(name + value, f"The store's setting {name}")
        except BadEdit as error:
            raise Unreachable(str(error)) from None
        return properties.write(sorted(self.values.items()))


def read(reader: Reader, deadline: Deadline) -> Contents:
    """The keys and the version come from two routes, so the version is read on both sides of the keys."""
    version: int | None = 0
    try:
        version = _version(reader, deadline)
        for _ in range(READS):
            listed = many(reader.get(PATH, responses.Properties, deadline).property)
            before, version = version, None if version is None else _version(reader, deadline)
            if before == version:
                # As in a file, an empty value counts as none.
                return Contents(version, {each.name: each.value for each in listed if each.value})
    except BadStatus as error:
        if error.status == httpx2.codes.BAD_REQUEST:
            raise Unreachable(NOT_MUTABLE) from error
        if error.status == httpx2.codes.FORBIDDEN:
            raise Unreachable(f"{error} {BE_AN_ADMIN}") from error
        if version is None and error.status in NO_SUCH_METHOD:
            raise Unreachable(f"{error} {WRITE_ONLY}") from error
        raise
    raise Unreachable(f"The store of {reader.name} kept changing while it was read.")


def update(reader: Reader, changes: Mapping[str, str | None], deadline: Deadline) -> None:
    """Store and load in one call. None removes a key. With no changes, it loads what is stored."""
    # In JSON, a shape that it does not expect is answered with 200 and ignored.
    body = etree.Element("sched-conf")
    updates = etree.SubElement(body, "global-updates")
    for key, value in changes.items():
        entry = etree.SubElement(updates, "entry")
        etree.SubElement(entry, "key").text = key
        if value:
            etree.SubElement(entry, "value").text = value
    answer = reader.send(
        "PUT", PATH, etree.tostring(body, encoding="utf-8"), deadline, "application/xml; charset=UTF-8"
    )
    if answer.status != httpx2.codes.OK:
        error = reader.failure(answer, PATH)
        raise Refused(WRAPPERS.sub("", str(error)) or str(error)) if isinstance(error, Refused) else error


def _version(reader: Reader, deadline: Deadline) -> int | None:
    try:
        answer = reader.get(f"{PATH}/version", _Version, deadline)
    except BadStatus as error:
        if error.status == httpx2.codes.NOT_FOUND:
            return None
        raise
    if (number := (answer.configversion or answer).number) is None:
        raise Unreachable(f"{reader.name} gave no version for its store. Check url.")
    return number
