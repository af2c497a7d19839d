"""All that differs between the versions of YuniKorn. No other module compares version numbers."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Version:
    number: str
    quota_delay: str
    """The name of the property that holds the quota preemption delay."""
    updates_inherit: bool
    """Whether a live update gives an existing queue its parent's properties. A start always does."""
    nested_root_hides_limits: bool
    """Whether validation forgets the limits of root once it has met a lower queue that is named root."""
    evicts_only_while_pending: bool
    """Whether quota preemption is part of scheduling a queue's pending pods, and has no loop of its own."""
    evicts_after_restart: bool
    """Whether a start begins the quota delay of each queue that it finds above its max."""
    preempts_within_max: bool
    """Whether a pod that would exceed a queue's max preempts only below that queue."""
    reads_placeholder_ids: bool
    """Whether the shim parses service.placeholderRunAsUser, placeholderRunAsGroup and placeholderFsGroup."""


VERSIONS = {
    version.number: version
    for version in (
        Version(
            "1.8.0",
            quota_delay="preemption.quota.delay",
            updates_inherit=False,
            nested_root_hides_limits=True,
            evicts_only_while_pending=True,
            evicts_after_restart=False,
            preempts_within_max=False,
            reads_placeholder_ids=False,
        ),
        Version(
            "1.9.0",
            quota_delay="quota.preemption.delay",
            updates_inherit=True,
            nested_root_hides_limits=False,
            evicts_only_while_pending=False,
            evicts_after_restart=True,
            preempts_within_max=True,
            reads_placeholder_ids=True,
        ),
    )
}
"""Oldest first."""

QUOTA_DELAYS = {version.quota_delay: version.number for version in VERSIONS.values()}
"""Each name of the quota delay, with the newest version that reads it."""


def too_old_to_observe(reported: str) -> str:
    """Why a scheduler that reports this version cannot be observed. Empty if it can, or if that is no version."""
    found = re.match(r"v?([0-9]{1,4})\.([0-9]{1,4})", reported)
    if not found or (int(found[1]), int(found[2])) >= (1, 5):
        return ""
    return (
        f"The scheduler is YuniKorn {found[1]}.{found[2]}, and queueadmin can observe only 1.5 and later. Older "
        "versions cannot list their active applications. Upgrade it, or manage this cluster without a connector."
    )
