from collections.abc import Collection
from typing import Any

from queueadmin import clock
from queueadmin.accounts.models import User
from queueadmin.actions import action
from queueadmin.changes.house_rules.judging import by_rule
from queueadmin.changes.precompute import precompute_checks
from queueadmin.changes.review.checklist import Check, confirmation, prediction, readiness
from queueadmin.changes.review.report import ChangeReport, config_report
from queueadmin.changes.timing.windows import why_closed
from queueadmin.clusters.analysis.checks import loaded_checksum
from queueadmin.clusters.history.queries import live_revision
from queueadmin.clusters.models import Cluster, Origin, Role
from queueadmin.clusters.permissions import lock_cluster, require_role
from queueadmin.clusters.precompute import precomputed_by, read_cluster
from queueadmin.core.house_rules.judge import HOUSE_RULE
from queueadmin.core.house_rules.rule import RuleAction
from queueadmin.core.plan import LOSES_APPLICATIONS
from queueadmin.refusals import Outdated, Refusal
from queueadmin.rollouts.models import Rollout
from queueadmin.rollouts.start import require_met, start_rollout


def _prepare(cluster_id: int, *, restart: bool = False, **_: Any) -> Cluster:
    cluster = read_cluster(cluster_id)
    precompute_checks(reload_report(cluster, restart=restart))
    return cluster


@precomputed_by(_prepare)
@action
def reload_cluster(
    cluster_id: int,
    *,
    by: User,
    restart: bool = False,
    reason: str = "",
    confirm: Collection[str] = (),
    revision: int | None = None,
) -> Rollout:
    """Refresh or restart on the live revision, with no edit. That also writes it to every host.

    A restart is confirmed with the cluster's name, and a host that disagrees with its own.
    """
    cluster = lock_cluster(cluster_id)
    require_role(by, Role.OPERATOR, cluster)
    if cluster.offline:
        raise Refusal(f"{cluster} is offline, so there is no scheduler to refresh or restart.")
    live = live_revision(cluster)
    if revision not in (None, live.number):
        raise Outdated(f"The live revision is now {live}. Check it first.")
    report = reload_report(cluster, restart=restart)
    needed = [*([cluster.name] if restart else []), *cluster.observed.odd_copies]
    require_met([*reload_checklist(report), *confirmation(cluster, needed, confirm)])
    title = f"{'Restart on' if restart else 'Refresh of'} {live}"
    return start_rollout(cluster, report, by=by, title=f"{title}: {reason}" if reason else title, confirm=confirm)


def reload_report(cluster: Cluster, *, restart: bool) -> ChangeReport:
    live = live_revision(cluster)
    # A scheduler that is down or hung has nothing to drain, and any start would load the stored file.
    loaded = live.checksum if restart and cluster.observed.error else loaded_checksum(cluster)
    return config_report(cluster, loaded, live.checksum, restart=restart, waivers={})


def reload_checklist(report: ChangeReport) -> list[Check]:
    checks = [prediction(report), *readiness(report.cluster, report)]
    if any(each.code != LOSES_APPLICATIONS for each in report.destructive):
        checks.append(Check("destructive", False, "Loading the stored file is destructive: submit it as a change"))
    if report.comparison and report.comparison.plan.restarts and not report.comparison.restart:
        checks.append(Check("restart", False, "A refresh cannot load the stored file: it needs a restart"))
    if _loads_outside_edit(report.cluster):
        broken = (each for each in report.house_rules.new if each.counts and each.rule.action is not RuleAction.WARN)
        for phrase in by_rule(broken):
            checks.append(Check(HOUSE_RULE, False, f"The stored file breaks the house rule {phrase}. Fix or undo it"))
    if not _restores(report.cluster) and (why := why_closed(report.cluster, clock.now())):
        checks.append(Check("closed", False, why))
    return checks


def _loads_outside_edit(cluster: Cluster) -> bool:
    """What a rollout has stored was judged then. To load it is a repair, which no rule blocks."""
    unloaded = cluster.revisions.filter(number__gt=cluster.verified.number if cluster.verified else 0)
    return cluster.live != cluster.verified and unloaded.filter(origin=Origin.OUTSIDE).exists()


def _restores(cluster: Cluster) -> bool:
    """Would loading it restore the last good config? A restore is never blocked."""
    observed = cluster.observed
    astray = observed.error or observed.mismatches or observed.odd_copies or cluster.stale_standbys
    return bool(cluster.hold or (astray and cluster.live == cluster.verified))
