"""What a poll's answer means for a cluster. This can take seconds, so nothing here runs under a lock."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace

from queueadmin.clusters.analysis.checks import check_config, compare_configs, disproved
from queueadmin.clusters.drift import difference
from queueadmin.clusters.history.revisions import precompute_revision
from queueadmin.clusters.models import Blob, Cluster, Observation, Origin
from queueadmin.clusters.polling.host_files import keep_live_if_active_unread, odd_copies
from queueadmin.clusters.polling.namespaces import affected_queues, with_last_read
from queueadmin.clusters.polling.read import Reading
from queueadmin.clusters.polling.refresh_count import LoadCheck, LoadRecord, check_loads
from queueadmin.connectors.base import Stored
from queueadmin.core.document import QueueId, checksum
from queueadmin.core.findings import Severity, Unreadable, of_severity
from queueadmin.core.process_marks import is_among
from queueadmin.core.snapshot import Snapshot


@dataclass(frozen=True)
class StoredSnapshot:
    """A snapshot, ready to be stored."""

    snapshot: Snapshot
    packed: Observation
    mismatches: list[str]
    """Where it differs from the config that will be live by then."""
    annotated: Mapping[str, list[QueueId]]
    """The queues of each namespace whose annotations have changed."""


@dataclass(frozen=True)
class Evaluation:
    stored: Stored
    odd_copies: dict[str, dict[str, str]]
    report: StoredSnapshot | None = None
    loaded: bool = False
    """Whether the stored config is, or means the same as, the one that was last proven to be loaded."""
    record: LoadRecord | None = None
    doubt: str = ""
    unverify: bool = False
    """Whether the verified revision has turned out to have no proof."""


def evaluate(cluster: Cluster, reading: Reading) -> Evaluation:
    stored = keep_live_if_active_unread(cluster, reading.stored, reading.snapshot)
    config = checksum(stored.content)
    if not (cluster.live and cluster.live.checksum == config):
        Blob.keep(stored.content)
    precompute_revision(cluster, config)
    evaluation = Evaluation(stored, odd_copies(cluster, stored))
    if reading.snapshot is None:
        return evaluation
    report, earlier = stored_snapshot(cluster, config, reading.snapshot), cluster.observed
    now, unverify = as_reported(cluster, report), _verified_on_trust(cluster, reading.snapshot)
    if unverify:
        now.verified = None
    matches = not report.mismatches
    same = now.verified is not None and not difference(cluster, now.verified.checksum, config)
    shown = matches and _tree_changed(cluster, config)
    loads = _check_loads(cluster, reading._replace(stored=stored), config, shown=shown, same=same)
    counted = bool(loads and loads.proven)
    if not matches:
        proven = loaded = False
    elif stored.loaded or reading.snapshot.checksum:
        proven = loaded = True
    else:
        # A refused refresh can leave its queues in place, and so look like a load. It is never counted.
        first = earlier.at is None
        proven = counted or ((shown or first) and not has_new_errors(now, config))
        proven = proven and (same or not _awaits_restart(now, config, earlier, reading.snapshot))
        loaded = proven or same
    doubt = (loads.doubt if loads else "") or ("" if proven else earlier.doubt)
    record = loads.record if loads else None
    return replace(evaluation, report=report, loaded=loaded, record=record, doubt=doubt, unverify=unverify)


def stored_snapshot(
    cluster: Cluster, config: str, snapshot: Snapshot, differences: list[str] | None = None
) -> StoredSnapshot:
    """`differences` are the mismatches, if the caller has them already."""
    differences = mismatches(cluster, config, snapshot) if differences is None else differences
    snapshot = with_last_read(cluster, snapshot)
    annotated = affected_queues(cluster, config, snapshot)
    return StoredSnapshot(snapshot, packed(snapshot), differences, annotated)


def packed(snapshot: Snapshot) -> Observation:
    observation = Observation()
    observation.take(snapshot)
    return observation


def as_reported(cluster: Cluster, report: StoredSnapshot) -> Cluster:
    """The cluster as it will be judged once the report is stored. It is not for saving."""
    preview = copy(cluster)
    preview.observed = report.packed
    return preview


def mismatches(cluster: Cluster, config: str, snapshot: Snapshot) -> list[str]:
    try:
        return list(cluster.scheduler.read_back(cluster.document(config), snapshot).mismatches)
    except Unreadable as error:
        return [f"The stored file cannot be read: {error}"]


def _check_loads(cluster: Cluster, reading: Reading, config: str, *, shown: bool, same: bool) -> LoadCheck | None:
    if reading.snapshot is None or reading.snapshot.loads is None:
        return None
    record, live = LoadRecord.of(cluster.observed.loads), cluster.live
    # An edit that was reverted also means the same, but the load that comes with it may be that of the edit.
    reworded = same and live is not None and live == cluster.verified and live.checksum != config
    explained = shown or (reworded and record is not None and record.trusted)
    return check_loads(record, reading.snapshot.loads, reading.stored.stamps, reading.asked, explained=explained)


def _tree_changed(cluster: Cluster, config: str) -> bool:
    """The scheduler matches this config now. Did it differ at the last poll?"""
    live, earlier = cluster.live, cluster.observed
    if live and live == cluster.verified and (live.checksum == config) != bool(earlier.mismatches):
        # Either nothing has changed, or the last poll saw an edit's load before it saw the edit.
        return bool(earlier.mismatches)
    return earlier.snapshot is not None and bool(mismatches(cluster, config, earlier.snapshot))


def has_new_errors(cluster: Cluster, config: str) -> bool:
    errors = of_severity(check_config(cluster, config).verdict.findings, Severity.ERROR)
    return bool(errors) and not {error.fingerprint for error in errors} <= disproved(cluster)


def _awaits_restart(cluster: Cluster, config: str, earlier: Observation, snapshot: Snapshot) -> bool:
    """A refresh succeeds without loading the settings that only a start reads."""
    if cluster.verified is None or not cluster.readable(cluster.verified.checksum) or earlier.snapshot is None:
        return False
    if not is_among(snapshot.started, [earlier.snapshot.started, *(host.started for host in earlier.snapshot.hosts)]):
        return False
    return compare_configs(cluster, cluster.verified.checksum, config, now=False).plan.restarts


def _verified_on_trust(cluster: Cluster, snapshot: Snapshot) -> bool:
    """Before its loads were on record, only a rollout could show that a predicted error was none."""
    if snapshot.loads is None or cluster.observed.loads is not None or not disproved(cluster):
        return False
    return not cluster.revisions.filter(origin=Origin.ROLLOUT).exists()
