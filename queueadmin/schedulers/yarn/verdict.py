"""Would the scheduler start on a config, and what is there to say about it?"""

from collections.abc import Iterable, Iterator

from queueadmin.core.findings import NOT_CHECKED, Finding, Severity, in_reading_order, of_severity
from queueadmin.core.scheduler import Verdict
from queueadmin.core.snapshot import Snapshot
from queueadmin.schedulers.yarn import effective, placement
from queueadmin.schedulers.yarn.conf import as_warning
from queueadmin.schedulers.yarn.model import Tree
from queueadmin.schedulers.yarn.per_user import full
from queueadmin.schedulers.yarn.per_user import warnings as user_warnings
from queueadmin.schedulers.yarn.per_user.listing import Listing
from queueadmin.schedulers.yarn.per_user.master_size import usual_master
from queueadmin.schedulers.yarn.placement import lockouts
from queueadmin.schedulers.yarn.rules import (
    auto_creation,
    causes,
    cdata,
    closed_queues,
    hygiene,
    included,
    label_reach,
    labels,
    misleading_values,
    ordering,
    preemption,
    resource_names,
    short_names,
    site_conflicts,
    start,
    wrong_file,
)
from queueadmin.schedulers.yarn.rules.refresh import refresh
from queueadmin.schedulers.yarn.rules.running_queues import Memory


def check(tree: Tree, live: Snapshot | None = None) -> Verdict:
    findings, master = faults(tree), usual_master(tree, live)
    accepted = outcome(tree, findings)
    if accepted is not False and _has_all_values(tree):
        # These depend on effective values, which mean little while the file has errors.
        findings += [
            *misleading_values.findings(tree),
            *user_warnings.findings(tree, master),
            *full.findings(tree, live, master),
            *label_reach.findings(tree),
            *site_conflicts.findings(tree),
            *closed_queues.findings(tree),
            *lockouts.findings(tree),
            *ordering.findings(tree),
            *preemption.findings(tree),
            *resource_names.findings(tree),
            *short_names.second_roots(tree),
            *auto_creation.parents_can_create(tree),
            *_can_be_refreshed(tree),
        ]
    findings += [*hygiene.findings(tree.document, tree.version), *labels.named_labels_have_nodes(tree)]
    findings += [*cdata.warnings(tree), *wrong_file.site_keys(tree)]
    return Verdict(
        accepted,
        in_reading_order(causes.merged(included.certain(tree, findings))),
        effective.Shares(tree, Listing(tree, master).limits),
        frozenset(queue.id for queue in tree.queues.values() if not queue.running),
        {"queues": effective.as_json(tree)},
    )


def faults(tree: Tree) -> list[Finding]:
    return [*at_any_load(tree), *start.only_at_start(tree)]


def at_any_load(tree: Tree) -> Iterator[Finding]:
    yield from tree.document.unchecked
    yield from start.at_any_load(tree)
    yield from placement.findings(tree)


def outcome(tree: Tree, findings: Iterable[Finding]) -> bool | None:
    """What the file leaves to another, as by XInclude, might also fix its errors."""
    found = list(findings)
    if tree.document.unchecked:
        return None
    if of_severity(found, Severity.ERROR):
        return False
    return None if any(finding.code == NOT_CHECKED for finding in found) else True


def _has_all_values(tree: Tree) -> bool:
    """A value that only the ResourceManager knows counts as unset here, which would look like a harmful setting."""
    unread = (tree.get(".".join(filter(None, (fault.queue, fault.setting)))) for fault in tree.faults)
    return not tree.document.unchecked and not any("${" in (text or "") for text in unread)


def _can_be_refreshed(tree: Tree) -> Iterator[Finding]:
    for fault in of_severity(refresh(Memory.of(tree), tree).faults, Severity.ERROR):
        message = f"YARN starts on this file, but then refuses to refresh it. {fault.message}"
        yield as_warning(fault, message, code="never-refreshes")
