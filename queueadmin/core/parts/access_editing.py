"""Adding names to a config's lists of users and groups, and taking them out."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import ClassVar, NamedTuple

from queueadmin.core.document import Address, BadEdit, Put
from queueadmin.core.parts.acls import Principals
from queueadmin.core.scheduler import D, SchedulerPart
from queueadmin.core.snapshot import Environment

_ITEM = re.compile(r"([^,\n]*)([,\n]|\Z)")


class Kept(NamedTuple):
    """A place that still names a user, and why. With no address, it is outside the config."""

    address: Address | None
    why: str


class AccessEditing(SchedulerPart[D], ABC):
    when_missing = "names no users or groups."
    nobody: ClassVar[str | None]
    """The value of an ACL that allows nobody."""

    @abstractmethod
    def parse(self, text: str) -> Principals: ...

    @abstractmethod
    def listed(self, document: D, address: Address) -> Principals:
        """Those whom this one ACL of a queue allows. If it is not set, its default."""

    @abstractmethod
    def without_user(self, document: D, environment: Environment, user: str) -> Iterable[Put | Kept]:
        """Edits that take the name out of every setting, unless that would allow anyone more than before."""

    def with_names(self, text: str, who: Principals) -> str:
        """Raises BadEdit."""
        had = self._plain(text)
        users, _, groups = text.partition(" ")
        missing = who.without(had)
        users, groups = (
            ",".join(filter(None, (listed.rstrip(", \t\r\n"), *sorted(more)))) if more else listed
            for listed, more in ((users, missing.users), (groups, missing.groups))
        )
        new = f"{users} {groups}" if groups else users
        if self.parse(new) != Principals(had.users | who.users, had.groups | who.groups):
            raise BadEdit("Another name would change what the rest of the ACL means. Correct its text first.")
        return new

    def without_names(self, text: str, who: Principals) -> str | None:
        """Raises BadEdit."""
        had = self._plain(text)
        users, _, groups = text.partition(" ")
        users, groups = _without(users, who.users), _without(groups, who.groups)
        new = f"{users} {groups}" if groups.strip() else users
        if self.parse(new) != had.without(who):
            raise BadEdit("Without the name, the rest of the ACL would mean something else. Correct its text first.")
        return new if new.strip() else self.nobody

    def _plain(self, text: str) -> Principals:
        if "${" in text:
            raise BadEdit("The ACL contains a variable. Edit its text, or the variable.")
        return self.parse(text)


def _without(listed: str, names: frozenset[str]) -> str:
    kept = "".join(name + end for name, end in _ITEM.findall(listed) if name.strip() not in names)
    return listed if kept == listed else kept.rstrip(", \t\r\n")
