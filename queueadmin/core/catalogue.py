"""How a scheduler describes its settings. Forms, spelling hints and the reference docs come from these."""

from dataclasses import dataclass
from enum import StrEnum


class Scope(StrEnum):
    PARTITION = "partition"
    QUEUE = "queue"
    LEAF = "leaf"
    PARENT = "parent"


class Type(StrEnum):
    TEXT = "text"
    INTEGER = "integer"
    NUMBER = "number"
    BOOLEAN = "boolean"
    CHOICE = "choice"
    CAPACITY = "capacity"
    QUANTITY = "quantity"
    ACL = "acl"
    LIST = "list"


@dataclass(frozen=True)
class Spec:
    key: str
    """As in an Address. `*` stands for a name that the operator chooses, such as a node label."""
    label: str
    help: str
    type: Type = Type.TEXT
    scope: Scope = Scope.QUEUE
    group: str = ""
    """The heading that a form shows it under. The first group is open; the others are folded until used."""
    default: str = ""
    choices: tuple[str, ...] = ()
    inherited: bool = False
    since: str = ""
    needs_restart: bool = False
    per_label: bool = False
    """Whether the `*` in the key is a node label, so that forms offer it for each known label."""
    onboarding: bool = False
    """Whether the form that adds a queue asks for it."""
    whole: int = 0
    """Of a number that is a part of something, the value for all of it: 1 for a fraction, 100 for a percentage."""
