"""List settings whose items have fields, such as YuniKorn's placement rules, so that a form can show each field."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from queueadmin.core.catalogue import Spec


@dataclass(frozen=True)
class Member:
    path: str
    """Its keys in the item, joined by dots."""
    label: str
    kind: Literal["text", "integer", "flag", "names", "amounts", "item"] = "text"
    """`names` is a list, `amounts` a map, and `item` another item of the same kind."""
    hint: str = ""
    choices: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class RecordsSpec(Spec):
    """An item may be given as one line of JSON."""

    members: tuple[Member, ...]
    read: Callable[[str], dict[str, Any] | None]
    """An item as plain data. None where that would not hold all of it, so that it must be edited as text."""
