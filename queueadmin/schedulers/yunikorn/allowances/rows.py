"""The user and group limits in force on each queue, as they are shown."""

from collections.abc import Iterator, Mapping
from itertools import chain, islice

from queueadmin.core import units
from queueadmin.core.limits import Limit, LimitNote, Prominence
from queueadmin.core.paths import above, upwards
from queueadmin.core.wording import listing
from queueadmin.schedulers.yunikorn.allowances.caps import (
    APPLICATIONS,
    GROUPS,
    USERS,
    Cap,
    Caps,
    Subject,
    binding,
    whom,
)
from queueadmin.schedulers.yunikorn.config import QueueConfig
from queueadmin.schedulers.yunikorn.resource_names import is_never_requested
from queueadmin.schedulers.yunikorn.rules.limits import EVERYONE

MAX_INHERITED = 10
"""The names from ancestors that a queue repeats. Each ancestor shows all of its own."""
ANY_USER: Subject = (USERS, EVERYONE)


class Rows:
    def __init__(self, caps: Caps, groups: Mapping[str, tuple[str, ...]]) -> None:
        self.caps, self.groups = caps, groups
        self.with_groups = {path for path, own in caps.entries.items() if any(key == GROUPS for key, _ in own)}

    def of(self, queue: QueueConfig) -> Iterator[Limit]:
        path, entries = queue.id.path, self.caps.entries
        holders = [each for each in upwards(above(path)) if each in entries] if entries else []
        own = entries.get(path, {})
        if not (own or holders):
            return
        names = (subject for each in holders for subject in entries[each] if subject not in own and subject != ANY_USER)
        inherited = list(islice(names, MAX_INHERITED + 1))
        for subject in dict.fromkeys(chain([ANY_USER], own, inherited[:MAX_INHERITED])):
            is_usual = subject in own or (subject == ANY_USER and queue.leaf)
            yield from self._rows(path, subject, Prominence.USUAL if is_usual else Prominence.DETAIL)
        if inherited[MAX_INHERITED:]:
            yield Limit("More users and groups", f"see {listing(holders)}", LimitNote(prominence=Prominence.DETAIL))

    def _rows(self, path: str, subject: Subject, prominence: Prominence) -> Iterator[Limit]:
        (key, name), caveat = subject, ""
        if key == USERS:
            theirs = self.caps.of_user(path, name, self.groups.get(name))
            if name not in self.groups and not self.with_groups.isdisjoint(upwards(path)):
                caveat = "; a group limit may be lower"
        else:
            theirs = self.caps.of(path, subject) if self.caps.tracked_group(path, [name]) == name else []
        caps, is_named_user = [*theirs, *self.caps.of_queue(path)], key == USERS and name != EVERYONE
        # A user who is free of the limit for `*` needs a row that says so.
        usual = self.caps.of(path, ANY_USER) if is_named_user else []
        for suffix, of_count in (("", False), (", applications", True)):
            if measures := _measures(theirs, of_count=of_count) or _measures(usual, of_count=of_count):
                binders = {measure: cap for measure in measures if (cap := binding(caps, measure))}
                reasons = dict.fromkeys(_reason(cap, measure) for measure, cap in binders.items())
                reason = "; ".join(reasons) or "the limit for each user does not apply"
                most = {measure: cap.most[measure] for measure, cap in binders.items()}
                text, amount = _value(most)
                otherwise = _label(ANY_USER) + suffix if is_named_user else ""
                absent = "no limit" if key == USERS else "not set"
                note = LimitNote(
                    amount,
                    reason + caveat,
                    prominence,
                    per_user=True,
                    otherwise=otherwise,
                    absent=absent,
                    resources={} if of_count else most,
                )
                yield Limit(_label(subject) + suffix, text, note)


def _measures(caps: list[Cap], *, of_count: bool) -> list[str]:
    found = {measure for cap in caps for measure in cap.most}
    if of_count:
        return [*found & {APPLICATIONS}]
    return units.in_order(each for each in found - {APPLICATIONS} if not is_never_requested(each))


def _reason(cap: Cap, measure: str) -> str:
    return f"set for {whom(cap.subject)} on {cap.queue}" if cap.item else f"limited by {cap.title(measure)}"


def _value(most: Mapping[str, int]) -> tuple[str, int | None]:
    text = f"{most[APPLICATIONS]:,}" if APPLICATIONS in most else units.resources(most)
    return text or "no limit", sum(most.values()) if len(most) == 1 else None


def _label(subject: Subject) -> str:
    key, name = subject
    if key == USERS:
        return "One user" if name == EVERYONE else f"User {name}"
    return "All other groups together" if name == EVERYONE else f"Group {name}"
