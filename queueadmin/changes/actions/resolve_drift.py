from typing import Any

from queueadmin.accounts.models import User
from queueadmin.actions import action
from queueadmin.audit.models import Act
from queueadmin.audit.record import record
from queueadmin.changes.actions.open import open_change
from queueadmin.changes.house_rules.judging import by_rule, drift_breaches
from queueadmin.changes.merge.rebase import merge_if_clean
from queueadmin.changes.merge.with_live import readable_ancestor
from queueadmin.changes.models import Change
from queueadmin.changes.precompute import precompute_draft
from queueadmin.changes.queries import proposed_undo, undecided_drift
from queueadmin.changes.versions import add_version
from queueadmin.clusters.analysis.checks import stored_config_error
from queueadmin.clusters.history.queries import live_revision
from queueadmin.clusters.models import Cluster, Drift, Role
from queueadmin.clusters.permissions import lock_cluster, require_role
from queueadmin.clusters.precompute import precomputed_by, read_cluster
from queueadmin.refusals import Invalid, Outdated


def _prepare_keeping(cluster_id: int, drift_id: int, **_: Any) -> Cluster:
    stored_config_error(cluster := read_cluster(cluster_id))
    drift_breaches(cluster, _undecided(cluster, drift_id, None))
    return cluster


@precomputed_by(_prepare_keeping)
@action
def keep_drift(cluster_id: int, drift_id: int, *, by: User, revision: int | None = None, reason: str = "") -> Drift:
    """Accept outside edits as they are. `revision` is the last of them that the person saw."""
    cluster = lock_cluster(cluster_id)
    require_role(by, Role.OPERATOR, cluster)
    drift = _undecided(cluster, drift_id, revision)
    if live_revision(cluster).checksum == drift.after.checksum and (fault := stored_config_error(cluster)):
        raise Invalid(f"The next restart is predicted to fail because of {drift.after}. Fix or undo that edit. {fault}")
    if blocking := [each for each in drift_breaches(cluster, drift) if each.blocks]:
        raise Invalid(
            f"The edit breaks the house rule {by_rule(blocking)[0]}. Fix or undo it, or ask an admin for an exception.",
            findings=[each.finding.as_json() for each in blocking],
        )
    drift.state = Drift.State.KEPT
    drift.save()
    summary = f"Kept the outside edits from {drift} ({drift.summary})"
    run = cluster.revisions.filter(number__gt=drift.before.number, number__lte=drift.after.number)
    queues = run.values_list("touches__queue", flat=True)
    record(Act.DRIFT_KEPT, summary, by=by, cluster=cluster, queues=queues, revision=drift.after.number, reason=reason)
    return drift


def _prepare_undo(cluster_id: int, drift_id: int, **_: Any) -> Cluster:
    cluster = read_cluster(cluster_id)
    drift = _undecided(cluster, drift_id, None)
    if earlier := readable_ancestor(cluster, drift.before):
        precompute_draft(cluster, drift.after, earlier)
    return cluster


@precomputed_by(_prepare_undo)
@action
def undo_drift(cluster_id: int, drift_id: int, *, by: User, revision: int | None = None) -> Change:
    """A draft that undoes them and keeps all later changes. It is stale if that conflicts."""
    change = open_change(cluster_id, by=by)
    cluster = change.cluster
    drift = _undecided(cluster, drift_id, revision)
    if proposal := proposed_undo(drift):
        raise Outdated(
            f"Change {proposal.pk} already proposes to undo this edit. Continue with that change, or withdraw it first."
        )
    earlier = readable_ancestor(cluster, drift.before)
    if earlier is None:
        raise Invalid(f"There is no readable revision before {drift.after} to roll back to.")
    change.title = f"Undo the outside edits from {drift}"
    add_version(change, earlier.data, by=by, note=f"Copied the file of {drift.before}", base=drift.after)
    merge_if_clean(change, by=by)
    drift.state, drift.change = Drift.State.UNDOING, change
    drift.save()
    return change


def _undecided(cluster: Cluster, drift_id: int, revision: int | None) -> Drift:
    drift = undecided_drift().filter(cluster=cluster, pk=drift_id).first()
    if drift is None:
        raise Outdated("This drift is already resolved.")
    if revision not in (None, drift.after.number):
        raise Outdated(f"The cluster was edited again, and is now {drift.after}. Check that revision first.")
    return drift
