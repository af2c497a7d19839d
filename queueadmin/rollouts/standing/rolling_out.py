"""A run or a reversal is an ordinary change with an ordinary rollout. The caller holds the cluster's lock."""

from queueadmin import clock
from queueadmin.audit.models import Act
from queueadmin.changes.actions.withdraw import close_change
from queueadmin.changes.models import MAX_DELAY, Change
from queueadmin.changes.permissions import may_roll_out
from queueadmin.changes.review.checklist import busy, checklist
from queueadmin.changes.review.report import change_report, unloaded_edit
from queueadmin.changes.standing.edits import edit_of
from queueadmin.changes.standing.models import Run
from queueadmin.changes.timing.windows import local_time
from queueadmin.changes.versions import add_version
from queueadmin.clusters.models import Cluster
from queueadmin.clusters.polling.host_files import odd_hosts
from queueadmin.core.document import Document
from queueadmin.refusals import Refusal
from queueadmin.rollouts.engine.state import may_be_in_force
from queueadmin.rollouts.models import Rollout
from queueadmin.rollouts.start import require_met, start_change_rollout


def not_yet(why: str) -> Refusal:
    """It usually passes within moments, so a run waits for it and nobody is told at once."""
    return Refusal(why, blockers=[{"code": "busy", "message": why}])


def require_settled(cluster: Cluster) -> str:
    """The live checksum, if that is what the scheduler runs and nobody has to confirm anything first."""
    require_met(busy(cluster))
    if why := unloaded_edit(cluster) or ". ".join(odd_hosts(cluster).values()):
        raise Refusal(f"{why}.")
    assert cluster.live
    return cluster.live.checksum


def roll_out(run: Run, document: Document, *, reversal: bool) -> None:
    """Raises Refusal, after which the caller must roll back."""
    standing, cluster = run.standing, run.standing.cluster
    title = f"{'Reversal' if reversal else 'Run'} of “{standing.title[:180]}”"
    change = cluster.changes.create(
        author=standing.author, title=title, reason=standing.reason, requested=standing.requested, run_of=standing
    )
    note = f"{title}, for the time from {local_time(cluster, run.starts)} to {local_time(cluster, run.ends)}"
    add_version(change, cluster.remember(document), by=None, note=note, base=cluster.live, act=Act.CHANGE_OPENED)
    change.state = Change.State.APPROVED  # The checklist counts the approvals of the standing change.
    if reversal:
        run.state, run.reversal = Run.State.REVERSING, change
    else:
        run.state, run.change = Run.State.STARTING, change
    run.save()
    report = change_report(change)
    checks = checklist(change, report)
    require_met(checks)
    if not reversal and not may_roll_out(run.by, change, report):
        raise Refusal(f"{run.by} may no longer roll it out. An operator must pause and resume the standing change.")
    rollout = start_change_rollout(change, report, checks, by=run.by, confirm=())
    rollout.say(f"It belongs to the standing change {standing.pk}, and everything was checked again.")


def took_effect(run: Run, change: Change) -> tuple[bool, str]:
    """Whether its rollout changed the cluster, and how that ended. Raises Refusal while this is not known."""
    cluster, rollout = run.standing.cluster, change.rollouts.get()
    if not rollout.finished:
        raise (not_yet if clock.within(MAX_DELAY, rollout.started) else Refusal)(f"{rollout} has not finished.")
    done = rollout.state == Rollout.State.LIVE
    if rollout.state == Rollout.State.HELD and may_be_in_force(rollout):
        done = _seen_in_live(run, change, rollout)
    if change.editable:
        change.cluster = cluster
        close_change(change, by=None, reason="Its standing change goes on from here")
    return done, ending(rollout)


def ending(rollout: Rollout) -> str:
    """A failed rollout's outcome may quote text that is hidden later, so it is not copied."""
    return (
        rollout.outcome if rollout.state == Rollout.State.CANCELLED else f"{rollout} did not go live. Its log says why."
    )


def _seen_in_live(run: Run, change: Change, rollout: Rollout) -> bool:
    cluster, seen = run.standing.cluster, run.standing.cluster.observed
    assert rollout.finished
    if cluster.hold or cluster.live != cluster.verified or seen.error or not seen.at or seen.at < rollout.finished:
        raise Refusal(f"{rollout} was put on hold, and it is not known yet what {cluster} runs.")
    edit, live = edit_of(cluster, change.version), cluster.readable(require_settled(cluster))
    for done, side in ((True, edit.after), (False, edit.before)):
        if live and all(live.meaning(at) == side.meaning(at) for at in edit.addresses):
            return done
    if not run.keep_edits:
        raise Refusal(f"{rollout} was put on hold, and its settings were edited since. It is not known what it did.")
    return change == run.reversal  # Either way, nothing more is written for this run.
