"""The causes of waiting, grouped and worded for people."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from math import isclose
from typing import Any, TypedDict

from queueadmin.core.parts.waiting import WaitingCauses
from queueadmin.core.wording import listing
from queueadmin.core.workloads.causes import UNSAMPLED, Cause, CauseCode

MOST_NAMED = 4
_OF_NO_SCHEDULER = {
    UNSAMPLED: "Applications waited to start, and the recording does not show what else ran at that moment.",
    Cause(CauseCode.UNKNOWN): "The config of that time could not be judged.",
}
TITLES = {
    CauseCode.USER_LIMIT: "User limit",
    CauseCode.MASTER_LIMIT: "Room for masters",
    CauseCode.PARALLEL_LIMIT: "Limit on running applications",
    CauseCode.CEILING: "Ceiling",
    CauseCode.CLUSTER_FULL: "Full cluster",
    CauseCode.LABEL: "Node label",
    CauseCode.TOO_LARGE: "Fits no node",
    CauseCode.GANG: "Gang",
    CauseCode.UNEXPLAINED: "No limit reached",
    CauseCode.UNKNOWN: "Unknown cause",
}


class CauseJson(TypedDict):
    """`queue` has the `setting`, and `value` is what that was. `holders` held more than their guarantee."""

    code: CauseCode
    share: float
    seconds: float
    message: str
    partition: str
    queue: str | None
    setting: str | None
    value: str | None
    label: str
    users: list[str]
    holders: list[str]


@dataclass(frozen=True)
class Reason:
    """One limit, with all the users and holders that it concerned."""

    cause: Cause
    seconds: float
    share: float
    message: str
    users: tuple[str, ...]
    """The one who waited most comes first."""
    holders: tuple[str, ...]

    @property
    def title(self) -> str:
        return TITLES[self.cause.code]

    def as_json(self) -> CauseJson:
        cause = self.cause
        return {
            "code": cause.code,
            "share": round(self.share, 4),
            "seconds": round(self.seconds, 1),
            "message": self.message,
            "partition": cause.partition,
            "queue": cause.queue or None,
            "setting": cause.setting or None,
            "value": cause.value or None,
            "label": cause.label,
            "users": list(self.users),
            "holders": list(self.holders),
        }


@dataclass(frozen=True)
class Explanation:
    seconds: float
    reasons: tuple[Reason, ...]
    """The largest first."""

    def main(self, most: int = 5, least_share: float = 0.01) -> tuple[Reason, ...]:
        """Those worth a person's time."""
        return tuple(reason for reason in self.reasons[:most] if reason.share >= least_share) or self.reasons[:1]


def explain(part: WaitingCauses[Any], causes: Mapping[Cause, float]) -> Explanation:
    grouped: defaultdict[Cause, dict[Cause, float]] = defaultdict(dict)
    for cause, seconds in causes.items():
        if seconds > 0:
            grouped[cause.general][cause] = seconds
    total = sum(sum(each.values()) for each in grouped.values())
    reasons = _with_equal_ceilings([_reason(part, general, each, total) for general, each in grouped.items()])
    return Explanation(total, tuple(sorted(reasons, key=lambda reason: (-reason.seconds, reason.message))))


def _reason(part: WaitingCauses[Any], general: Cause, causes: Mapping[Cause, float], total: float) -> Reason:
    users = _by_seconds([(cause.user, seconds) for cause, seconds in causes.items()])
    holders = _by_seconds([(cause.holder, seconds) for cause, seconds in causes.items()])
    message = _OF_NO_SCHEDULER.get(general) or part.describe(general)
    if users:
        message += f" This held back {'user' if len(users) == 1 else 'users'} {listing(users, MOST_NAMED)}."
    if holders:
        own = "its guarantee" if len(holders) == 1 else "their guarantees"
        message += f" {listing(holders, MOST_NAMED)} held more than {own}."
    if gangs := _by_seconds([(cause.gang, seconds) for cause, seconds in causes.items()]):
        message += f" Members of waiting gangs that were placed: {listing(gangs, MOST_NAMED)}."
    seconds = sum(causes.values())
    return Reason(general, seconds, seconds / total, message, users, holders)


def _with_equal_ceilings(reasons: list[Reason]) -> Iterator[Reason]:
    """A queue's ceilings for several resources share the blame when they are reached together."""
    ceilings: defaultdict[tuple[str, str, str], list[Reason]] = defaultdict(list)
    for reason in reasons:
        if reason.cause.code is CauseCode.CEILING and reason.cause.setting:
            ceilings[reason.cause.partition, reason.cause.queue, reason.cause.label].append(reason)
        else:
            yield reason
    for of_queue in ceilings.values():
        for reason in of_queue:
            equal = {each.cause.setting for each in of_queue if isclose(each.seconds, reason.seconds, rel_tol=1e-4)}
            others = listing(sorted(equal - {reason.cause.setting}))
            yield replace(reason, message=f"{reason.message} Raise it together with {others}.") if others else reason


def _by_seconds(named: list[tuple[str, float]]) -> tuple[str, ...]:
    sums: defaultdict[str, float] = defaultdict(float)
    for name, seconds in named:
        sums[name] += seconds
    return tuple(sorted(filter(None, sums), key=lambda name: (-sums[name], name)))
