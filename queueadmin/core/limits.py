"""What is known about a queue's limits besides their values, and which of them are worth showing."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple


class Prominence(StrEnum):
    """Where a limit is shown. Any limit shows in a comparison that edits its own setting."""

    HIDDEN = "hidden"
    """Another limit is reached long before it."""
    DETAIL = "detail"
    """With its queue, but not in comparisons."""
    USUAL = "usual"
    TIGHT = "tight"
    """So low that `check` mentions it without being asked."""


@dataclass(frozen=True, slots=True)
class LimitNote:
    """What is known about one of a share's `limits`."""

    amount: float | None = None
    """The value as a number that can be compared: bytes, a count or a fraction of the cluster."""
    reason: str = ""
    """Names the setting that binds, for people: "limited by user-limit-factor"."""
    prominence: Prominence = Prominence.USUAL
    written: str = ""
    """The values of its own settings. Where they differ between two configs, the limit was edited."""
    per_user: bool = False
    """Whether it limits a user or a group, who may then gain nothing from a higher ceiling."""
    otherwise: str = ""
    """The name of the limit that applies in a config that lacks this one, such as that for any user."""
    absent: str = "none"
    """What a comparison says of a config that lacks both."""
    resources: Mapping[str, int] = field(default_factory=dict, hash=False)
    """Each resource that it limits. Empty for a count, and for a part of a cluster whose size is unknown."""


class Limit(NamedTuple):
    name: str
    value: str
    note: LimitNote = LimitNote()


class LimitChange(NamedTuple):
    name: str
    old: str
    new: str
    reason: str = ""
    rises: bool | None = None
    """None where the two cannot be compared."""

    @property
    def text(self) -> str:
        return f"stays at {self.new}" if self.old == self.new else f"{self.old} → {self.new}"


Limits = Mapping[str, Limit]


def changes(old: Limits, new: Limits) -> list[LimitChange]:
    """Every limit that moves."""
    return [_change(name, *sides) for name, sides in _paired(old, new) if sides[0].value != sides[1].value]


def shown_changes(old: Limits, new: Limits, *, ceiling_rises: bool) -> list[LimitChange]:
    """Those that matter or were edited. Under a rising ceiling, also the users' limits that stay where they are."""
    found = []
    for name, (was, will) in _paired(old, new):
        matters = not {was.note.prominence, will.note.prominence}.isdisjoint((Prominence.USUAL, Prominence.TIGHT))
        if was.value != will.value:
            is_shown = matters or was.note.written != will.note.written
        else:
            is_shown = matters and ceiling_rises and will.note.per_user
        if is_shown:
            found.append(_change(name, was, will))
    return found


def _paired(old: Limits, new: Limits) -> Iterator[tuple[str, tuple[Limit, Limit]]]:
    for name, limit in {**new, **old}.items():
        absent = Limit(name, limit.note.absent, LimitNote(prominence=Prominence.HIDDEN))
        was, will = (side.get(name) or side.get(limit.note.otherwise, absent) for side in (old, new))
        yield name, (was, will)


def _change(name: str, was: Limit, will: Limit) -> LimitChange:
    before, after = was.note.amount, will.note.amount
    rises = None if before is None or after is None else after > before
    return LimitChange(name, was.value or "none", will.value or "none", will.note.reason, rises)
