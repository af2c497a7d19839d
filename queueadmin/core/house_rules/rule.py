"""A house rule and an exception to one, as the rules file, the database and the API have them."""

from datetime import datetime
from enum import StrEnum
from functools import lru_cache
from typing import Any

import msgspec

from queueadmin.core.document import QueueId
from queueadmin.core.wording import counted, listing

ROOT = "root"
TICKET = "[A-Z][A-Z0-9]+-[0-9]+"


class RuleKind(StrEnum):
    BOUND = "bound"
    NO_OPEN_ACL = "no-open-acl"
    OWNER = "owner"
    NAME = "name"
    TICKET = "ticket"
    MAX_LOSS = "max-loss"
    WAITS = "waits"


TITLES = {
    RuleKind.BOUND: "Bounds on a value",
    RuleKind.NO_OPEN_ACL: "No open ACL",
    RuleKind.OWNER: "Every leaf has an owner",
    RuleKind.NAME: "A pattern for names",
    RuleKind.TICKET: "A ticket in every reason",
    RuleKind.MAX_LOSS: "The most that one change may take",
    RuleKind.WAITS: "A bound on waits, from the replay",
}
ABOUT_CHANGES = frozenset({RuleKind.TICKET, RuleKind.MAX_LOSS, RuleKind.WAITS})
"""No config breaks these by itself."""


class RuleAction(StrEnum):
    BLOCK = "block"
    APPROVE = "approve"
    WARN = "warn"


class Rights(StrEnum):
    BOTH = "both"
    SUBMIT = "submit"
    ADMINISTER = "administer"


class Rule(msgspec.Struct, frozen=True, kw_only=True):
    """It covers the queues below `under`. Which other fields apply depends on `kind`."""

    name: str
    kind: RuleKind = RuleKind.BOUND
    under: str
    partition: str = ""
    itself: bool = False
    leaves_only: bool = False
    setting: str = ""
    effective: str = ""
    label: str = ""
    min: int | float | str | None = None
    max: int | float | str | None = None
    ignore_seconds: int = 60
    allowed: tuple[str, ...] = ()
    pattern: str = ""
    rights: Rights = Rights.BOTH
    action: RuleAction = RuleAction.BLOCK
    approvals: int = 1
    approvers: tuple[str, ...] = ()
    approver_groups: tuple[str, ...] = ()
    advice: str = ""
    enabled: bool = True

    @property
    def scope(self) -> str:
        """For people: which queues it covers."""
        top = f"{self.under} in {self.partition}" if self.partition else self.under
        if self.kind is RuleKind.TICKET:
            return "Every change" if top == ROOT else f"Every change of {top} or a queue below it"
        if self.kind is RuleKind.WAITS:
            return "Every queue" if top == ROOT else f"{top} and every queue below it"
        below = "every leaf" if self.leaves_only or self.kind is RuleKind.OWNER else "every queue"
        return f"{top} and {below} below it" if self.itself else f"{below.capitalize()} below {top}"

    @property
    def consequence(self) -> str:
        if self.action is not RuleAction.APPROVE:
            return "Blocks" if self.action is RuleAction.BLOCK else "Warns"
        return f"Needs {counted(self.approvals, 'more approval')}{f', from {self.named}' if self.named else ''}"

    @property
    def named(self) -> str:
        """Who must give the further approvals, if not just any approver."""
        names = [*self.approvers, *(f"group {group}" for group in self.approver_groups)]
        return " or ".join(names) if len(names) < 4 else f"among {listing(names)}"


class RuleException(msgspec.Struct, frozen=True, kw_only=True):
    """Until it expires, the rule does not apply to `queue` and `change`. One that is left out stands for all."""

    rule: str
    queue: str = ""
    partition: str = ""
    change: int | None = None
    reason: str
    expires: datetime
    by: str = ""

    @property
    def key(self) -> tuple[str, str, str, int | None]:
        return self.rule, self.queue, self.partition, self.change

    @property
    def scope(self) -> str:
        queues = f"the queues below {self.queue[:-2]}" if self.queue.endswith(".*") else self.queue
        parts = (queues, self.partition and f"partition {self.partition}", self.change and f"change {self.change}")
        return " in ".join(part for part in parts if part) or "every queue and change"

    def covers(self, queue: QueueId, change: int | None, at: datetime) -> bool:
        """A `queue` with no path stands for a change as a whole."""
        if at >= self.expires or self.change not in (None, change):
            return False
        is_below = self.queue.endswith(".*") and queue.path.startswith(self.queue[:-1])
        return self.partition in ("", queue.partition) and (is_below or self.queue in ("", queue.path))


class RuleSet(msgspec.Struct, frozen=True, kw_only=True):
    rules: tuple[Rule, ...] = ()
    exceptions: tuple[RuleException, ...] = ()

    @property
    def enabled(self) -> tuple[Rule, ...]:
        return tuple(rule for rule in self.rules if rule.enabled)

    @property
    def judge_waits(self) -> bool:
        return any(rule.kind is RuleKind.WAITS for rule in self.enabled)


def given(table: Rule | RuleException) -> dict[str, Any]:
    """The fields that do not have their default value."""
    values = ((field, getattr(table, field.name)) for field in msgspec.structs.fields(table))
    return {field.name: value for field, value in values if value != field.default}


STARTERS = (
    Rule(name="Leave room for others", under=ROOT, effective="ceiling-percent", max=80, enabled=False),
    Rule(name="No open ACL", kind=RuleKind.NO_OPEN_ACL, under=ROOT, action=RuleAction.WARN, enabled=False),
    Rule(name="Every leaf has an owner", kind=RuleKind.OWNER, under=ROOT, action=RuleAction.WARN, enabled=False),
    Rule(name="Plain names", kind=RuleKind.NAME, under=ROOT, pattern="[a-z][a-z0-9_-]*", enabled=False),
    Rule(name="Name a ticket", kind=RuleKind.TICKET, under=ROOT, pattern=TICKET, enabled=False),
    Rule(
        name="Large cuts need care",
        kind=RuleKind.MAX_LOSS,
        under=ROOT,
        max=50,
        action=RuleAction.APPROVE,
        enabled=False,
    ),
    Rule(
        name="Waits must not double", kind=RuleKind.WAITS, under=ROOT, max=2, action=RuleAction.APPROVE, enabled=False
    ),
)


@lru_cache(maxsize=256)
def compiled(pattern: str) -> Any:
    """RE2 takes linear time on any pattern. Raises ValueError with the cause."""
    import re2  # Slow to load, and few rules have a pattern.

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        cause = error.args[0]
        raise ValueError(cause.decode(errors="replace") if isinstance(cause, bytes) else cause) from None
